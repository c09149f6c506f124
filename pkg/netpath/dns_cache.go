package netpath

import (
	"context"
	"errors"
	"net/netip"
	"slices"
	"sync"
	"sync/atomic"
	"time"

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
func (c *dnsCache) lookup(ctx context.Context, name string, timeout time.Duration) ([]netip.Addr, error) {
	a, fresh := c.entry(name)
	if fresh {
		// The answer is shared, so the one who asked first must not be able to cancel it.
		go c.fill(context.WithoutCancel(ctx), a, name, timeout)
	}
	select {
	case <-a.done:
		return a.addrs, a.err
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

func (c *dnsCache) entry(name string) (a *answer, fresh bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	a = c.recent[name]
	if a != nil {
		return a, false
	}
	a = c.old[name]
	if a == nil {
		a, fresh = &answer{done: make(chan struct{})}, true
	}
	if len(c.recent) >= cacheGeneration {
		c.old, c.recent = c.recent, map[string]*answer{}
	}
	c.recent[name] = a
	return a, fresh
}

// retry asks again for a name whose lookup failed. It does so once, or a silent server would cost
// a timeout for each URL of the host.
func (c *dnsCache) retry(ctx context.Context, name string, timeout time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	a := c.recent[name]
	if a == nil || a.again {
		return
	}
	select {
	case <-a.done:
		if a.err != nil {
			c.recent[name] = &answer{done: make(chan struct{}), again: true}
			go c.fill(context.WithoutCancel(ctx), c.recent[name], name, timeout)
		}
	default:
	}
}

// failure returns the finished lookup of name if it failed, or nil.
func (c *dnsCache) failure(name string) *answer {
	c.mu.Lock()
	defer c.mu.Unlock()
	a := c.recent[name]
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
func (c *dnsCache) forgetFailure(name string) {
	if c.failure(name) == nil {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.recent, name)
	delete(c.old, name)
}

// answered reports whether a lookup's result came from a resolver that works.
func answered(addrs []netip.Addr, err error) bool {
	failure, ofHost := errors.AsType[*Error](err)
	// The one NXDOMAIN that has a detail is for a name that could not be sent.
	return err == nil || len(addrs) > 0 || ofHost && !failure.Unanswered() && failure.Detail == ""
}

func (c *dnsCache) fill(ctx context.Context, a *answer, name string, timeout time.Duration) {
	defer close(a.done)
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	a.addrs, a.err = c.ask(ctx, name+".") // the dot keeps search domains out
	if answered(a.addrs, a.err) {
		c.noteSuccess(name)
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
