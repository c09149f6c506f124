package netpath

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/netip"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"pure.example/pure/pkg/platform"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/verbose"
)

// cacheGeneration is how many names the cache takes in before it drops the older half.
const cacheGeneration = 8192

// lookupFunc may return addresses together with an error, where one of A and AAAA failed.
type lookupFunc func(ctx context.Context, name string) ([]netip.Addr, error)

// dnsCache resolves each name once, however many ask for it at the same time.
type dnsCache struct {
	ask lookupFunc
	health

	mu          sync.Mutex
	recent, old map[string]*answer
}

type answer struct {
	done  chan struct{}
	addrs []netip.Addr
	err   error
	again bool // the lookup is a second try

	nameAtFault atomic.Bool // the lookup failed, and the resolver was then seen to work
}

func newDNSCache(ask lookupFunc) *dnsCache { return &dnsCache{ask: ask, recent: map[string]*answer{}} }

// lookup returns the addresses of name, IPv4 first.
func (n *dnsCache) lookup(ctx context.Context, name string, timeout time.Duration) ([]netip.Addr, error) {
	a, fresh := n.entry(name)
	if fresh {
		// The answer is shared, so the one who asked first must not be able to cancel it.
		go n.fill(context.WithoutCancel(ctx), a, name, timeout)
	}
	select {
	case <-a.done:
		return a.addrs, a.err
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

func (n *dnsCache) entry(name string) (a *answer, fresh bool) {
	n.mu.Lock()
	defer n.mu.Unlock()
	a = n.recent[name]
	if a != nil {
		return a, false
	}
	a = n.old[name]
	if a == nil {
		a, fresh = &answer{done: make(chan struct{})}, true
	}
	if len(n.recent) >= cacheGeneration {
		n.old, n.recent = n.recent, map[string]*answer{}
	}
	n.recent[name] = a
	return a, fresh
}

// retry asks again for a name whose lookup failed. It does so once, or a silent server would cost
// a timeout for each URL of the host.
func (n *dnsCache) retry(ctx context.Context, name string, timeout time.Duration) {
	n.mu.Lock()
	defer n.mu.Unlock()
	a := n.recent[name]
	if a == nil || a.again {
		return
	}
	select {
	case <-a.done:
		if a.err != nil {
			n.recent[name] = &answer{done: make(chan struct{}), again: true}
			go n.fill(context.WithoutCancel(ctx), n.recent[name], name, timeout)
		}
	default:
	}
}

// failure returns the finished lookup of name if it failed, or nil.
func (n *dnsCache) failure(name string) *answer {
	n.mu.Lock()
	defer n.mu.Unlock()
	a := n.recent[name]
	if a == nil {
		return nil
	}
	select {
	case <-a.done:
		if a.err != nil {
			return a
		}
	default:
	}
	return nil
}

// forgetFailure drops a failed lookup that was no fault of the name.
func (n *dnsCache) forgetFailure(name string) {
	if n.failure(name) == nil {
		return
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	delete(n.recent, name)
	delete(n.old, name)
}

// answered reports whether a lookup's result came from a resolver that works.
func answered(addrs []netip.Addr, err error) bool {
	failure, ofHost := errors.AsType[*Error](err)
	// The one NXDOMAIN that has a detail is for a name that could not be sent.
	return err == nil || len(addrs) > 0 || ofHost && !failure.Unanswered() && failure.Detail == ""
}

func (n *dnsCache) fill(ctx context.Context, a *answer, name string, timeout time.Duration) {
	defer close(a.done)
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	a.addrs, a.err = n.ask(ctx, name+".") // the dot keeps search domains out
	if answered(a.addrs, a.err) {
		n.noteSuccess(name)
	}
	for i, addr := range a.addrs {
		a.addrs[i] = addr.Unmap()
	}
	slices.SortStableFunc(a.addrs, func(x, y netip.Addr) int { return x.BitLen() - y.BitLen() })
	if len(a.addrs) == 0 && a.err == nil {
		a.err = &Error{Kind: record.KindNoAddress, Phase: record.PhaseDNS}
	}
	if verbose.On() {
		verbose.Log("lookup", "host", name, "addresses", a.addrs, "failure", KindOf(a.err))
	}
}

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
