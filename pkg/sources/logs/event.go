package logs

import (
	"bytes"
	"cmp"
	"math"

	"pure.example/pure/pkg/harm"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/sources"
)

// event is what a format finds in one record, in the log's own words.
type event struct {
	url       []byte // absolute, or without a scheme, or a bare path
	urlCut    bool
	host      []byte // may have a port; never cut off
	hostPort  []byte // where the log has cut it from host
	question  bool   // host was only looked up in DNS
	scheme    string // where a field other than url tells it
	port      []byte // the connection's
	decrypted bool   // the firewall saw inside TLS
	handshake sources.Handshake
	firewall  sources.Firewall

	user, address  []byte
	method         []byte
	category       []byte
	action         sources.Action
	strangeVerdict []byte    // the word for action, if it is not known
	threat         bool      // by a field other than a category
	harm           harm.Kind // by its categories
	at             int64
	assumed        int64 // the last time that was read, if it had no year
	hits           int64
	source         record.Source // if not syslog
}

const (
	schemeHTTP  = "http://"
	schemeHTTPS = "https://"
)

var connect = []byte("CONNECT")

// takeURL stores value if it is the URL. It reports whether the caller may use it instead: it is neither that nor cut.
func (e *event) takeURL(isURL bool, value []byte, whole bool) bool {
	if isURL {
		e.url, e.urlCut = value, !whole
	}
	return whole && !isURL
}

// addSighting adds the event to the batch as a sighting, if it names a site.
func (p *parser) addSighting() outcome {
	scheme, host, path := p.target()
	name, port, ok := splitHost(host)
	if !ok || p.question && !sources.WebName(name) {
		return noURL
	}
	absolute, method := scheme != "", methodOf(p.method)
	if len(p.hostPort) > 0 {
		p.port = p.hostPort
	}
	tunnel := bytes.EqualFold(p.method, connect)
	if tunnel { // the connection's port and protocol are the proxy's
		p.port, p.scheme, path = port, "", nil
		if len(port) == 0 {
			p.port = p.hostPort
		}
	}
	if !absolute {
		scheme = p.scheme
	}
	guessed := scheme == ""
	if guessed {
		scheme = p.guessScheme(port, path)
	}

	// Over HTTPS, a logged "host/" does not show that the home page was asked for.
	onlyOrigin := scheme == schemeHTTPS && len(path) <= 1 && !p.decrypted && method == sources.MethodUnknown
	evidence := record.EvidenceURL
	switch {
	case p.question:
		evidence = record.EvidenceDNS
	case p.urlCut, tunnel, len(p.url) == 0, onlyOrigin:
		evidence = record.EvidenceSNI
	}
	if evidence == record.EvidenceSNI && sources.OtherPort(int(number(p.port))) {
		return noURL
	}

	start := len(p.arena)
	p.arena = append(append(p.arena, scheme...), host...)
	// A request's own absolute URL is complete. Elsewhere only the connection may show the port.
	incomplete := !absolute || evidence == record.EvidenceSNI && scheme == schemeHTTPS
	if len(port) == 0 && !p.question && incomplete && (sitePort(p.port) || number(p.hostPort) > 0) {
		p.arena = append(append(p.arena, ':'), p.port...)
	}
	p.arena = append(p.arena, path...)

	if len(p.category) <= len("unknown") && isPlaceholder(p.category) {
		p.category = nil
	}
	p.addCategory(p.category)
	if p.strangeVerdict != nil {
		p.settleVerdict()
	}
	if p.harm == harm.ChildAbuse {
		p.action = sources.ActionChildAbuse
	} else if p.threat || p.harm == harm.Threat {
		p.action = sources.ActionThreat
	}
	if scheme != schemeHTTPS {
		p.handshake = sources.NotLogged
	}
	p.batch = append(p.batch, sources.Sighting{
		URL: p.arena[start:], Client: p.client(), Category: p.category, At: cmp.Or(p.at, p.undated),
		Hits: int32(min(p.hits, math.MaxInt32)), Source: cmp.Or(p.source, record.SourceSyslog), Evidence: evidence,
		Action: p.action, Method: method, SchemeGuessed: guessed, Handshake: p.handshake, Firewall: p.firewall,
	})
	p.noteSighting(&p.batch[len(p.batch)-1])
	if p.at != p.assumed {
		p.years.newestDated = max(p.years.newestDated, p.at)
	} else if p.at != 0 {
		p.years.addYearless(p.at)
		p.batch[len(p.batch)-1].Yearless = p.number
	}
	if p.urlCut {
		return hostOnly
	}
	return sighted
}

// target splits the event's URL. A cut-off URL gives its host at most, and a cut-off host
// nothing, since a shortened name can be somebody else's.
func (e *event) target() (scheme string, host, path []byte) {
	rest := e.url
	if len(rest) <= len("unknown") && isPlaceholder(rest) {
		e.url, rest = nil, nil
	}
	end := authorityEnd(rest)
	if end == len("https:") && hasPrefix(rest, schemeHTTPS) { // the commonest needs no folding
		scheme, rest = schemeHTTPS, rest[len(schemeHTTPS):]
		end = authorityEnd(rest)
	} else if end > 0 && hasPrefix(rest[end-1:], "://") {
		var w word
		switch string(w.lower(rest[:end+2])) {
		case schemeHTTP:
			scheme = schemeHTTP
		case schemeHTTPS:
			scheme = schemeHTTPS
		case "tunnel://", "tcp://", "ssl://": // proxies' words for a CONNECT
			e.method = connect
		default:
			return "", nil, nil
		}
		rest = rest[end+2:]
		end = authorityEnd(rest)
	}
	host, path = rest[:end], rest[end:]
	if scheme == "" && find(host, 0, '@') < len(host) { // mail or SIP
		return "", nil, nil
	}
	if len(host) == 0 || e.urlCut && len(path) == 0 {
		host = bytes.TrimSuffix(e.host, []byte("."))
	}
	if e.urlCut {
		path = nil
	}
	return scheme, host, path
}

func authorityEnd(b []byte) int {
	at := 0
	for ; at+8 <= len(b); at += 8 {
		eight := b[at : at+8 : at+8]
		if n := min(firstIn(eight, '/'), firstIn(eight, '?'), firstIn(eight, '#')); n < 8 {
			return at + n
		}
	}
	for at < len(b) && b[at] != '/' && b[at] != '?' && b[at] != '#' {
		at++
	}
	return at
}

// splitHost splits off the port, and reports whether the rest can be a host. Logs also put
// wildcards, certificate names and placeholders there.
func splitHost(host []byte) (name, port []byte, ok bool) {
	name = host
	if hostBytes.hasAll(name) { // nearly every host
		return name, nil, isHostName(name)
	}
	// Credentials stay in the URL, where the secrets rule sees them.
	if at := find(host, 0, '@'); at < len(host) {
		name = host[at+1:]
	}
	if colon := wordBefore(name, len(name)) - 1; colon >= 0 && name[colon] == ':' {
		name, port = name[:colon], name[colon+1:]
		if n := number(port); n < 1 || n > math.MaxUint16 {
			return nil, nil, false
		}
	}
	if hasPrefix(name, "[") && hasSuffix(name, "]") {
		return name, port, true
	}
	return name, port, hostBytes.hasAll(name) && isHostName(name)
}

func isHostName(name []byte) bool {
	return len(name) > 0 && name[0] != '.' && (find(name, 0, '.') < len(name) || !isPlaceholder(name))
}

// isWebQuery reports whether browsers ask for this type of DNS record.
func isWebQuery(recordType []byte) bool {
	switch string(recordType) {
	case "A", "AAAA", "HTTPS", "a host address", "IP6 Address", "65":
		return true
	}
	return false
}

func (e *event) guessScheme(port, path []byte) string {
	if len(port) == 0 {
		port = e.port
	}
	switch {
	case e.question, hasSuffix(port, "443"), len(port) == 0, string(port) != "80" && len(path) == 0:
		return schemeHTTPS
	}
	return schemeHTTP
}

// sitePort reports whether a connection's port belongs in the URL: it is neither a default nor
// the usual port of an explicit proxy.
func sitePort(port []byte) bool {
	n := number(port)
	return n > 0 && n <= math.MaxUint16 && n != 80 && n != 443 && n != 3128 && n != 8080
}

// schemeOf returns the scheme that the name of a protocol or application implies, if any.
func schemeOf(protocol []byte) string {
	var w word
	switch string(bytes.TrimPrefix(w.lower(protocol), []byte("tcp/"))) {
	case "http":
		return schemeHTTP
	case "https", "ssl", "tls", "quic", "http3", "http/3":
		return schemeHTTPS
	}
	return ""
}

// isPlaceholder reports whether a value is empty or a placeholder.
func isPlaceholder(value []byte) bool {
	if len(value) == 0 || isDigit(value[0]) {
		return len(value) == 0
	}
	var w word
	switch string(w.lower(value)) {
	case "-", "none", "n/a", "na", "null", "(null)", "unknown", "any", "not found", "no authentication required",
		"failed authentication", "pending user", "anonymous", "guest", "pre-logon":
		return true
	}
	return false
}

// client returns the user, else the address. A placeholder may have a realm in front.
func (e *event) client() []byte {
	switch {
	case hasPrefix(e.user, "noauth-") && !isPlaceholder(e.address): // Zscaler's name for all who did not sign in
		return e.address
	case !isPlaceholder(e.user[bytes.LastIndexByte(e.user, '\\')+1:]):
		return e.user
	case !isPlaceholder(e.address):
		return e.address
	}
	return nil
}

func methodOf(method []byte) sources.Method {
	var w word
	switch string(w.lower(method)) {
	case "get", "head":
		return sources.MethodGet
	case "connect":
		return sources.MethodUnknown
	}
	if isPlaceholder(method) {
		return sources.MethodUnknown
	}
	return sources.MethodOther
}

// addCategory marks the event as harmful if the category, or one in a list of them, is.
func (p *parser) addCategory(category []byte) { p.harm = max(p.harm, p.categories.Of(category)) }
