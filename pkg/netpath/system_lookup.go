package netpath

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/netip"
	"sync"
	"syscall"

	"pure.example/pure/pkg/platform"
	"pure.example/pure/pkg/record"
)

// systemLookup asks the machine's resolver. It asks for A and AAAA apart, since one lookup of both
// can report a failed query as "no such host" where the other has no records.
func systemLookup(ctx context.Context, name string) ([]netip.Addr, error) {
	var v6 []netip.Addr
	var err6 error
	var group sync.WaitGroup
	group.Go(func() { v6, err6 = systemLookupFamily(ctx, "ip6", name) })
	v4, err4 := systemLookupFamily(ctx, "ip4", name)
	group.Wait()
	addrs, err := append(v4, v6...), cmp.Or(err4, err6)
	if len(addrs) == 0 && err == nil {
		err = &Error{Kind: record.KindNXDomain, Phase: record.PhaseDNS}
	}
	return addrs, err
}

// systemLookupFamily returns no error for a name that has no address of the family.
func systemLookupFamily(ctx context.Context, family, name string) ([]netip.Addr, error) {
	addrs, err := new(net.Resolver).LookupNetIP(ctx, family, name)
	dnsErr, _ := errors.AsType[*net.DNSError](err)
	_, otherFamily := errors.AsType[*net.AddrError](err) // as from the hosts file
	switch {
	case err == nil, otherFamily, dnsErr != nil && dnsErr.IsNotFound, platform.LookupFailedWith(err, syscall.ENODATA):
		return addrs, nil
	case dnsErr != nil && dnsErr.IsTimeout:
		return nil, &Error{Kind: record.KindTimeout, Phase: record.PhaseDNS}
	}
	return nil, cmp.Or[error](shortage(err), &Error{Kind: record.KindResolver, Phase: record.PhaseDNS})
}
