package record

import (
	"net/http"
	"slices"
	"strings"
)

// Pair is the two visits to one URL that checks and causes compare.
type Pair struct {
	Baseline *Visit // on the open internet; nil if there is none
	Firewall *PVP   // through the firewall, with its outcome
}

// Baseline returns the visit away from the firewall, or nil.
func (r *Record) Baseline() *Visit {
	if r.PVI == nil {
		return nil
	}
	return &r.PVI.Visit
}

// Answered reports whether there is a visit, and it went as far as HTTP.
func (v *Visit) Answered() bool { return v != nil && v.Status != 0 }

// HopTo returns the visit's hop to host, the first with TLS if there is one. The visit may be nil.
func (v *Visit) HopTo(host string) (found *Hop) {
	for i := 0; v != nil && i < len(v.Hops); i++ {
		if hop := &v.Hops[i]; hop.Host == host && (found == nil || found.TLS == nil) {
			found = hop
		}
	}
	return found
}

// LastVia returns the last entry of the Via header, in lower case. It names the nearest proxy.
func (v *Visit) LastVia() string {
	return strings.ToLower(strings.TrimSpace(v.Via[strings.LastIndexByte(v.Via, ',')+1:]))
}

// ProxyAnswered reports whether the answer is known to be a firewall's or a proxy's own page.
func (v *Visit) ProxyAnswered() bool {
	return v.ProxyError != "" || v.Page.Kind == PageFilterBlock || v.Page.Kind == PageProxyError
}

// BadCertificate reports whether the visit ended at a certificate that does not verify. The visit may be nil.
func (v *Visit) BadCertificate() bool {
	return v != nil && v.Failure != nil &&
		slices.Contains([]string{KindCertExpired, KindCertName, KindCertInvalid, KindCertUntrusted}, v.Failure.Kind)
}

// DemandsClientCert reports whether the site asked for a client certificate, and refused to go on without one.
// nginx does so with the status 400, and others with 403. The visit may be nil.
func (v *Visit) DemandsClientCert() bool {
	if v == nil || v.LastHop().TLS == nil || !v.LastHop().TLS.ClientCert || v.BadCertificate() {
		return false
	}
	return v.Failure != nil || v.Page.Kind == "" && (v.Status == http.StatusBadRequest || v.Status == http.StatusForbidden)
}

// WorksOverQUIC reports whether an HTTP/3 handshake succeeded. The visit may be nil.
func (v *Visit) WorksOverQUIC() bool {
	return v != nil && v.HTTP3 != nil && v.HTTP3.State == HTTP3Works
}

// HostToExclude returns the host that the record shows to need a decryption exclusion, or "".
// A site that demands a client certificate needs one even if it has no visit through the firewall.
func (r *Record) HostToExclude() string {
	if r.PVP != nil && r.PVP.Exclude != "" {
		return r.PVP.Exclude
	}
	if r.PVI != nil && r.PVI.DemandsClientCert() && (r.PVI.Failure == nil || r.PVI.Failure.Kind == KindTLSAlert) {
		return r.PVI.LastHop().Host
	}
	return ""
}

// ThroughProxy reports whether the visit's first hop went to an explicit proxy.
func (v *Visit) ThroughProxy() bool {
	if len(v.Hops) > 0 && v.Hops[0].Route != "" {
		return v.Hops[0].Route != RouteDirect
	}
	return strings.HasPrefix(v.Path, "proxy ")
}
