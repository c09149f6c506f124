// Package normalize reads http, https, ws and wss URLs as browsers do, and gives their key, host and site.
package normalize

import (
	"net"
	"net/netip"
	"slices"
	"strings"

	"golang.org/x/net/publicsuffix"
)

// URL is a parsed http or https URL, without its fragment. All its parts are ASCII.
type URL struct {
	Scheme   string
	Userinfo string // as in the URL, without the @
	Host     string // lower case; IPv6 without brackets
	Port     string // empty if it is the scheme's default
	Path     string // starts with a slash
	Query    string // without the question mark

	HasQuery      bool // true for a bare question mark too
	SchemeGuessed bool
	Socket        bool // it is written with ws or wss, and Scheme is that of its opening request
}

// String returns what is requested: the URL without userinfo.
func (u URL) String() string {
	scheme := u.Scheme
	if u.Socket {
		scheme = "ws" + strings.TrimPrefix(scheme, "http")
	}
	if u.HasQuery {
		return scheme + "://" + u.Authority() + u.Path + "?" + u.Query
	}
	return scheme + "://" + u.Authority() + u.Path
}

// Key returns the URL's identity: no trailing slash but the root's, and the query sorted by name.
func (u URL) Key() string { return u.Canonical().String() }

// Canonical returns the URL in the form of its key.
func (u URL) Canonical() URL {
	u.Path = strings.TrimRight(u.Path, "/")
	if u.Path == "" {
		u.Path = "/"
	}
	u.HasQuery = u.Query != ""
	if strings.Contains(u.Query, "&") {
		// The pairs stay raw, and those of one name stay in order: both mean something to servers.
		var buf [16]string
		pairs := slices.AppendSeq(buf[:0], strings.SplitSeq(u.Query, "&"))
		if !slices.IsSortedFunc(pairs, byName) {
			slices.SortStableFunc(pairs, byName)
			u.Query = strings.Join(pairs, "&")
		}
	}
	return u
}

func byName(a, b string) int {
	a, _, _ = strings.Cut(a, "=")
	b, _, _ = strings.Cut(b, "=")
	return strings.Compare(a, b)
}

// Origin returns scheme://host[:port]/.
func (u URL) Origin() string { return u.Scheme + "://" + u.Authority() + "/" }

// WithoutQuery returns the URL with the same path and no query.
func (u URL) WithoutQuery() URL {
	u.Query, u.HasQuery = "", false
	return u
}

// Root returns the URL's origin as a URL.
func (u URL) Root() URL {
	u.Path, u.Socket = "/", false
	return u.WithoutQuery()
}

// Authority returns host[:port] as in a Host header.
func (u URL) Authority() string {
	switch {
	case u.Port != "":
		return net.JoinHostPort(u.Host, u.Port)
	case strings.Contains(u.Host, ":"):
		return "[" + u.Host + "]"
	}
	return u.Host
}

// HostPort returns the address to dial, always with a port.
func (u URL) HostPort() string {
	if u.Port == "" {
		return net.JoinHostPort(u.Host, defaultPort(u.Scheme))
	}
	return net.JoinHostPort(u.Host, u.Port)
}

func defaultPort(scheme string) string {
	if scheme == "http" {
		return "80"
	}
	return "443"
}

// RequestURI returns the path and query as they go on the wire.
func (u URL) RequestURI() string {
	if u.HasQuery {
		return u.Path + "?" + u.Query
	}
	return u.Path
}

// Site returns the registrable domain of the URL's host.
func (u URL) Site() string { return Site(u.Host) }

// Site returns the registrable domain of an ASCII host by the Public Suffix List. An address, a
// single label and a public suffix are their own site.
func Site(host string) string {
	host = strings.ToLower(strings.TrimSuffix(host, "."))
	if IsIP(host) {
		return host
	}
	site, err := publicsuffix.EffectiveTLDPlusOne(host)
	if err != nil {
		return host
	}
	return site
}

// IsIP reports whether host is an IPv4 or IPv6 address, the latter without brackets.
func IsIP(host string) bool {
	// A failed ParseAddr allocates, and nearly all hosts are names.
	if host == "" || !isDigit(host[len(host)-1]) && !strings.Contains(host, ":") {
		return false
	}
	_, err := netip.ParseAddr(host)
	return err == nil
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }
