package netpath

import (
	"net/netip"
	"slices"
	"sync"

	"code.dny.dev/ssrf"

	"pure.example/pure/pkg/record"
)

// AddressClass is what the address guard makes of an address.
type AddressClass int

// The address classes. Only Public and Allowed may be dialled.
const (
	NotPublic AddressClass = iota
	Public
	Allowed // not public, but inside AllowNets
	Persona // inside a persona prefix, which nothing allows
)

// Azure's metadata address lies in no special-purpose range.
const azureMetadata = "168.63.129.16/32"

var guardian = sync.OnceValue(func() *ssrf.Guardian {
	return ssrf.New(ssrf.WithDeniedV4Prefixes(netip.MustParsePrefix(azureMetadata)))
})

// NotPublicNets returns the networks that the address guard closes, for an engine that dials for
// itself. Of IPv6 outside 2000::/3 it leaves NAT64 open, which may lead to a public address.
func NotPublicNets() []netip.Prefix {
	nets := slices.Concat(ssrf.IPv4DeniedPrefixes, ssrf.IPv6DeniedPrefixes)
	for _, net := range []string{azureMetadata, "::/127", "4000::/2", "8000::/1"} {
		nets = append(nets, netip.MustParsePrefix(net))
	}
	return nets
}

// Judge applies the address guard to addr, in whichever IPv6 form it wraps an IPv4 address.
func (p Policy) Judge(addr netip.Addr) AddressClass {
	addr = addr.Unmap().WithZone("")
	if !addr.IsValid() {
		return NotPublic
	}
	inner := embedded(addr)
	if contains(p.PersonaPrefixes, addr) || contains(p.PersonaPrefixes, inner) {
		return Persona
	}
	target := addr
	if ssrf.IPv6NAT64Prefix.Contains(addr) {
		target = inner
	}
	switch {
	case guardian().SafeAddr(target) == nil:
		return Public
	case contains(p.AllowNets, addr) || contains(p.AllowNets, target):
		return Allowed
	}
	return NotPublic
}

// embedded returns the IPv4 address that a NAT64, 6to4 or IPv4-compatible address leads to.
func embedded(addr netip.Addr) netip.Addr {
	if addr.Is4() {
		return addr
	}
	b := addr.As16()
	switch {
	case [4]byte(b[:4]) == [4]byte{0, 0x64, 0xff, 0x9b}, [12]byte(b[:12]) == [12]byte{}:
		return netip.AddrFrom4([4]byte(b[12:]))
	case b[0] == 0x20 && b[1] == 0x02:
		return netip.AddrFrom4([4]byte(b[2:6]))
	}
	return addr
}

func contains(prefixes []netip.Prefix, addr netip.Addr) bool {
	return slices.ContainsFunc(prefixes, func(p netip.Prefix) bool { return Unmap(p).Contains(addr) })
}

// Unmap returns an IPv4-mapped network as the IPv4 one that it stands for.
func Unmap(p netip.Prefix) netip.Prefix {
	if p.Addr().Is4In6() && p.Bits() >= 96 {
		return netip.PrefixFrom(p.Addr().Unmap(), p.Bits()-96)
	}
	return p
}

// check refuses a host if any of its addresses is refused: a proxy or a load engine may pick any.
func (p Policy) check(addrs []netip.Addr) (netip.Addr, *Error) {
	var refused netip.Addr
	for _, addr := range addrs {
		class := p.Judge(addr)
		if class == Persona {
			return addr, &Error{record.KindPersona, record.PhaseGuard, addr.String() + " is inside a persona prefix"}
		}
		if class == NotPublic && !refused.IsValid() {
			refused = addr
		}
	}
	if refused.IsValid() {
		return refused, &Error{record.KindAddress, record.PhaseGuard, refused.String() + " is not a public address"}
	}
	return refused, nil
}
