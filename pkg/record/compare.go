package record

import "strings"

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

// ViaAdded reports whether a proxy that the baseline did not meet has signed the answer.
func (v *Visit) ViaAdded(base *Visit) bool {
	entries := func(via string) int { return strings.Count(via, ",") + min(len(via), 1) }
	if !base.Answered() {
		return strings.Contains(v.LastVia(), "(squid")
	}
	return entries(v.Via) > entries(base.Via)
}
