package waf

import (
	"net/netip"
	"slices"
)

// Sinkhole returns whose DNS filter answers with this address for a name that it blocks, or "".
func (t *Table) Sinkhole(address string) string {
	addr, err := netip.ParseAddr(address)
	if err != nil {
		return ""
	}
	addr = addr.Unmap()
	for _, v := range vendors() {
		if slices.Contains(v.Sinkholes, addr) {
			return v.name
		}
	}
	if slices.ContainsFunc(t.sinkholes, func(p netip.Prefix) bool { return p.Contains(addr) }) {
		return "waf.sinkholes"
	}
	return ""
}
