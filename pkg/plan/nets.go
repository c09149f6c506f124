package plan

import (
	"net/netip"
	"slices"
)

// subtractNets returns the parts of closed that lie outside every open network. An engine can only be
// told which networks to refuse.
func subtractNets(closed, open []netip.Prefix) []netip.Prefix {
	left := []netip.Prefix{}
	for _, net := range closed {
		inside := slices.DeleteFunc(slices.Clone(open), func(o netip.Prefix) bool { return !o.Overlaps(net) })
		if len(inside) == 0 {
			left = append(left, net)
		} else if !slices.ContainsFunc(inside, func(o netip.Prefix) bool { return o.Bits() <= net.Bits() }) {
			left = append(left, subtractNets(halves(net), inside)...)
		}
	}
	return left
}

func halves(net netip.Prefix) []netip.Prefix {
	bits := net.Bits()
	upper := net.Addr().AsSlice()
	upper[bits/8] |= 0x80 >> (bits % 8)
	addr, _ := netip.AddrFromSlice(upper)
	return []netip.Prefix{netip.PrefixFrom(net.Addr(), bits+1), netip.PrefixFrom(addr, bits+1)}
}
