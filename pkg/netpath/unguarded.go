package netpath

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"strings"
	"sync/atomic"
	"syscall"

	"pure.example/pure/pkg/record"
)

// Unguarded returns the path without the address guard, for targets that the operator named and never
// for a record. A proxy gets names unresolved. Without one, an internal name goes only to a resolver
// whose address is not public: the path's, which is given, or else the machine's.
func (p *Path) Unguarded(resolver string) *Path {
	q := *p
	q.policy = Policy{AllowNets: []netip.Prefix{netip.MustParsePrefix("0.0.0.0/0"), netip.MustParsePrefix("::/0")}}
	q.internal, q.names = func(string) bool { return false }, nil
	if p.proxy == nil && p.names != nil {
		q.names, q.lookupOptional = p.splitLookup(resolver), p.router != nil
	}
	return &q
}

// WithOwnHosts returns the path on which these hosts, which the operator typed, may be internal or on
// loopback, though never personas. All other hosts stay guarded.
func (p *Path) WithOwnHosts(resolver string, hosts []string) *Path {
	q := *p
	q.own, q.ownHosts = p.Unguarded(resolver), hosts
	q.own.policy.PersonaPrefixes = p.policy.PersonaPrefixes
	if p.proxy != nil && p.names != nil {
		q.own.names, q.own.lookupOptional = p.splitLookup(resolver), true
	}
	return &q
}

// splitLookup resolves internal names too, and keeps them from external resolvers.
func (p *Path) splitLookup(resolver string) *dnsCache {
	return newDNSCache(func(ctx context.Context, name string) ([]netip.Addr, error) {
		if p.internal(name) {
			return p.lookupInternal(ctx, name, resolver)
		}
		return p.names.ask(ctx, name)
	})
}

var errExternal = errors.New("an external resolver")

func (p *Path) lookupInternal(ctx context.Context, name, own string) ([]netip.Addr, error) {
	dialer := net.Dialer{Control: func(_, address string, _ syscall.RawConn) error {
		if server, err := netip.ParseAddrPort(address); err != nil || p.Judge(server.Addr()) == Public {
			return errExternal
		}
		return nil
	}}
	var withheld, asked atomic.Bool
	inside := net.Resolver{
		PreferGo: true,
		Dial: func(ctx context.Context, network, system string) (conn net.Conn, err error) {
			err = errExternal
			if server, wrong := resolverAddress(own); wrong == nil {
				conn, err = dialer.DialContext(ctx, network, string(server))
			}
			if errors.Is(err, errExternal) {
				conn, err = dialer.DialContext(ctx, network, system)
			}
			if errors.Is(err, errExternal) {
				withheld.Store(true)
			} else {
				asked.Store(true)
			}
			return conn, err
		},
	}
	if strings.Count(name, ".") == 1 { // one label needs the search domains
		name = strings.TrimSuffix(name, ".")
	}
	addrs, err := inside.LookupNetIP(ctx, "ip", name)
	dnsErr, _ := errors.AsType[*net.DNSError](err)
	switch {
	case err == nil:
		return addrs, nil
	case withheld.Load() && !asked.Load():
		return nil, &Error{
			record.KindInternal,
			record.PhaseDNS,
			"an internal name, and every resolver is external; set --resolver to one of your own",
		}
	case dnsErr != nil && dnsErr.IsNotFound:
		return nil, &Error{Kind: record.KindNXDomain, Phase: record.PhaseDNS}
	}
	return nil, &Error{Kind: record.KindResolver, Phase: record.PhaseDNS}
}
