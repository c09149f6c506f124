package record

import (
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

// Visit is what one fetch of a URL showed. Its own fields describe the last hop.
type Visit struct {
	At      time.Time `json:"at,omitzero"`
	Scope   string    `json:"scope,omitzero"`
	Path    string    `json:"path,omitzero"`  // "direct", "interface NAME" or "proxy URL", never with credentials
	Depth   string    `json:"depth,omitzero"` // how far the visit went: "tls", "head" or "fetch"
	Failure *Failure  `json:"failure,omitzero"`
	Tries   int       `json:"tries,omitzero"`   // set where this is not the first
	Browser *Browser  `json:"browser,omitzero"` // nil for a plain HTTP client

	Status      int     `json:"status,omitzero"`
	FinalURL    string  `json:"final_url,omitzero"`
	Protocol    string  `json:"protocol,omitzero"` // "http/1.1", "h2" or "h3"
	Title       string  `json:"title,omitzero"`
	Size        int64   `json:"size,omitzero"`
	Truncated   bool    `json:"truncated,omitzero"`   // the body is longer than Size
	ProxyError  string  `json:"proxy_error,omitzero"` // a proxy's own name for its error page
	ContentType string  `json:"content_type,omitzero"`
	MS          float64 `json:"ms,omitzero"` // all hops together
	Hops        []Hop   `json:"hops,omitempty"`

	RedirectHost string `json:"redirect_host,omitzero"` // where a redirect that was not followed leads

	Page        Page     `json:"page,omitzero"`         // zero for an ordinary answer
	ProxyDetail string   `json:"proxy_detail,omitzero"` // the TLS error that a proxy's error page names
	CSP         string   `json:"csp,omitzero"`
	Server      string   `json:"server,omitzero"`
	Via         string   `json:"via,omitzero"`
	Caches      []string `json:"caches,omitempty"` // "hit NAME" or "miss NAME", the nearest last
	Aged        bool     `json:"aged,omitzero"`    // it had an Age header
	HTTP3       *HTTP3   `json:"http3,omitzero"`

	Content *Content     `json:"content,omitzero"` // of a 200 to a GET
	Stream  *EventStream `json:"stream,omitzero"`  // in its place, for an event stream
	Pong    bool         `json:"pong,omitzero"`    // after a 101, the WebSocket answered a ping

	Checks map[string]jsontext.Value `json:"checks,omitempty"` // what each check observed, by its id
}

// PageKind says what stands in for a site's page.
type PageKind string

// The kinds of page.
const (
	PageChallenge   PageKind = "challenge"    // a bot defence that a script may pass
	PageCaptcha     PageKind = "captcha"      // one that needs a person
	PageWAFBlock    PageKind = "waf-block"    // one that refuses outright
	PageFilterBlock PageKind = "filter-block" // a firewall's or proxy's policy
	PageProxyError  PageKind = "proxy-error"  // a proxy could not get the page
	PageLogin       PageKind = "login"
	PageParked      PageKind = "parked"
	PageError       PageKind = "error" // an error or a server's default page, under a good status
)

// Page is the signature that a response matched.
type Page struct {
	Kind PageKind `json:"kind"`
	Name string   `json:"name"` // the vendor or the sign
}

// BotDefence reports whether the site turned the client away as a program.
func (p Page) BotDefence() bool {
	return p.Kind == PageChallenge || p.Kind == PageCaptcha || p.Kind == PageWAFBlock
}

// Reason returns the skip reason for a URL that leads to such a page.
func (p Page) Reason() string {
	switch p.Kind {
	case PageChallenge, PageCaptcha, PageWAFBlock:
		return ReasonWAF
	case PageFilterBlock:
		return ReasonBlocked
	case PageLogin:
		return ReasonLogin
	case PageParked:
		return ReasonParked
	case PageProxyError, PageError:
		return ReasonErrorPage
	}
	return ""
}

// Browser is what a visit in Chromium adds.
type Browser struct {
	Engine  Verdict  `json:"engine"`           // VerdictBrowser or VerdictStealth
	Version string   `json:"version,omitzero"` // Chromium's
	Hosts   []string `json:"hosts,omitempty"`  // all that it contacted, sorted

	Unknown jsontext.Value `json:",embed"`
}

// The states of HTTP/3.
const (
	HTTP3Advertised = "advertised" // not tried: QUIC does not go through a proxy
	HTTP3Works      = "ok"
	HTTP3Failed     = "failed"
)

// HTTP3 is what a QUIC handshake with the last hop's host showed.
type HTTP3 struct {
	State   string `json:"state"`
	Port    uint16 `json:"port"`
	Failure string `json:"failure,omitzero"`
	Issuer  string `json:"issuer,omitzero"`
	Decrypt Mode   `json:"decrypt,omitzero"`
	Basis   string `json:"basis,omitzero"`

	Unknown jsontext.Value `json:",embed"`
}

// LastHop returns the hop that the visit ended at, or the zero Hop.
func (v *Visit) LastHop() Hop {
	if len(v.Hops) == 0 {
		return Hop{}
	}
	return v.Hops[len(v.Hops)-1]
}

// RouteDirect is the route of a hop that a PAC file or the system's settings sent past the proxy.
const RouteDirect = "DIRECT"

// Hop is one request of a redirect chain.
type Hop struct {
	URL      string  `json:"url"` // after the secrets rule
	Host     string  `json:"host"`
	Address  string  `json:"address,omitzero"` // dialled or, behind a proxy, resolved
	Route    string  `json:"route,omitzero"`   // where it is chosen for each URL: a proxy's URL, or RouteDirect
	Status   int     `json:"status,omitzero"`
	Protocol string  `json:"protocol,omitzero"`
	TLS      *TLS    `json:"tls,omitzero"`
	Timing   *Timing `json:"timing,omitzero"`

	Unknown jsontext.Value `json:",embed"`
}

// TLS is what one handshake showed.
type TLS struct {
	Version     string    `json:"version,omitzero"`
	Cipher      string    `json:"cipher,omitzero"`
	KeyExchange string    `json:"key_exchange,omitzero"`
	ALPN        string    `json:"alpn,omitzero"` // the protocol that the server chose, if it chose one
	Issuer      string    `json:"issuer,omitzero"`
	LeafKey     string    `json:"leaf_key,omitzero"` // SHA-256 of the leaf's SubjectPublicKeyInfo, in hex
	KeyType     string    `json:"key_type,omitzero"` // of the leaf, such as rsa2048 or p256
	NotAfter    time.Time `json:"not_after,omitzero"`
	Decrypt     Mode      `json:"decrypt,omitzero"`
	Basis       string    `json:"basis,omitzero"` // what the decrypt mode rests on

	Chain      []string `json:"chain,omitempty"`      // the names of the certificates as sent, leaf first
	Incomplete bool     `json:"incomplete,omitzero"`  // the server left out an intermediate
	Fetched    bool     `json:"fetched,omitzero"`     // which had to be downloaded, as only browsers do
	ClientCert bool     `json:"client_cert,omitzero"` // the server asked for a client certificate

	// These are set only for a chain that the firewall forged.
	Flaws      []string  `json:"flaws,omitempty"`       // what clients object to
	CANotAfter time.Time `json:"ca_not_after,omitzero"` // when the first of its CAs expires

	Unknown jsontext.Value `json:",embed"`
}

// Timing is a hop's time by phase, in milliseconds.
type Timing struct {
	Reused    bool    `json:"reused,omitzero"` // an earlier request opened the connection, and paid Connect and TLS
	DNS       float64 `json:"dns,omitzero"`
	Auth      float64 `json:"auth,omitzero"` // signing in to the proxy, which is in no total
	Connect   float64 `json:"connect,omitzero"`
	TLS       float64 `json:"tls,omitzero"`
	FirstByte float64 `json:"first_byte,omitzero"`
	Body      float64 `json:"body,omitzero"`

	Unknown jsontext.Value `json:",embed"`
}

// Visits returns the visits that the record has: PVI's, then PVP's.
func (r *Record) Visits() []*Visit {
	visits := make([]*Visit, 0, 2)
	if r.PVI != nil {
		visits = append(visits, &r.PVI.Visit)
	}
	if r.PVP != nil {
		visits = append(visits, &r.PVP.Visit)
	}
	return visits
}

// Hosts returns the record's own host, those of its recorded redirects and those that a browser
// contacted for it, each once.
func (r *Record) Hosts() []string {
	hosts := []string{r.Host}
	add := func(host string) {
		if host != "" && !slices.Contains(hosts, host) {
			hosts = append(hosts, host)
		}
	}
	for _, v := range r.Visits() {
		for _, hop := range v.Hops {
			add(hop.Host)
		}
		if v.Browser != nil {
			for _, host := range v.Browser.Hosts {
				add(host)
			}
		}
	}
	return hosts
}

// Firewall names the visit's path as a result does.
func (v *Visit) Firewall() string { return FirewallName(v.Path) }

// FirewallName returns a path as a result names it: a proxy goes by its URL alone.
func FirewallName(path string) string { return strings.TrimPrefix(path, "proxy ") }
