package netpath

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"slices"
	"sync"
	"time"

	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/verbose"
)

const (
	// outageTimeouts is how many timeouts a path may stay down before the run fails.
	outageTimeouts = 3
	outagePause    = 200 * time.Millisecond
	// checkInterval keeps the checks few, and lets the run's own traffic answer most of them.
	checkInterval = 100 * time.Millisecond
	maxKnownGood  = 3
	// resolverCheckName is reserved, so a resolver that works says that it does not exist.
	resolverCheckName = "resolver-check.invalid"
)

// lostConnection holds the kinds of failure that a dead proxy or network can cause.
var lostConnection = []string{
	record.KindTimeout, record.KindRefused, record.KindNoRoute, record.KindReset, record.KindClosed, record.KindNetwork,
}

// health is what is known of one part of a path: its resolver, or its way to servers.
type health struct {
	checking sync.Mutex // held during a check, which all who wait for it share
	checked  time.Time  // when the last check ended
	lastErr  error      // what it found

	mu        sync.Mutex
	succeeded time.Time
	downSince time.Time
	knownGood []string // the latest names or addresses that worked, the newest first
}

// noteSuccess records that the part works, for target if that is not empty.
func (h *health) noteSuccess(target string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.succeeded, h.downSince = time.Now(), time.Time{}
	if target != "" && !slices.Contains(h.knownGood, target) {
		h.knownGood = append([]string{target}, h.knownGood[:min(len(h.knownGood), maxKnownGood-1)]...)
	}
}

func (h *health) state() (succeeded time.Time, knownGood []string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.succeeded, slices.Clone(h.knownGood)
}

// noteDown returns how long the part has been down.
func (h *health) noteDown() time.Duration {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.downSince.IsZero() {
		h.downSince = time.Now()
	}
	return time.Since(h.downSince)
}

// check returns nil if the part has worked since the call began, or if try succeeds for a target
// that worked before or for one of others. Else it returns the last error of try.
func (h *health) check(try func(target string) error, others ...string) error {
	began := time.Now()
	h.checking.Lock()
	defer h.checking.Unlock()
	if succeeded, _ := h.state(); succeeded.After(began) {
		return nil
	} else if h.lastErr != nil && h.checked.After(began) {
		return h.lastErr
	}
	time.Sleep(checkInterval - time.Since(h.checked))
	succeeded, knownGood := h.state()
	if succeeded.After(began) {
		return nil
	}
	for _, target := range append(knownGood, others...) {
		h.lastErr = try(target)
		h.checked = time.Now()
		if h.lastErr == nil {
			h.noteSuccess("")
			break
		}
	}
	return h.lastErr
}

// Recover looks into err, which ended a request to host at address. If the path works, it returns
// false and err. If the path itself is down, it pauses and returns true, for another try; and once
// the path has been down for three timeouts, it returns the error that ends the run.
func (p *Path) Recover(ctx context.Context, host, address string, err error) (again bool, _ error) {
	if err == nil || ctx.Err() != nil {
		return false, err
	}
	name := canonicalName(host)
	part, outage := p.diagnose(ctx, name, address, err)
	if outage == nil {
		return false, err
	}
	verbose.Log("path down", "path", p.name)
	if p.names != nil {
		p.names.forgetFailure(name)
	}
	downFor := part.noteDown()
	if downFor > outageTimeouts*p.timeout {
		return false, outage
	}
	select {
	case <-time.After(outagePause):
		return true, nil
	case <-ctx.Done():
		return false, context.Cause(ctx)
	}
}

// diagnose returns the part of the path that is down and why, or no error if the path works.
func (p *Path) diagnose(ctx context.Context, name, address string, err error) (*health, error) {
	failure, ofHost := errors.AsType[*Error](err)
	switch {
	case errors.Is(err, ErrExhausted):
		return p.link, err
	case !ofHost:
		return nil, nil
	case failure.Phase == record.PhaseDNS && failure.Unanswered():
		return &p.names.health, p.checkResolver(ctx, name)
	case !slices.Contains(lostConnection, failure.Kind):
		return nil, nil
	case p.proxy != nil:
		return p.link, p.checkProxyAnswers(ctx)
	case failure.Phase == record.PhaseConnect && failure.Kind != record.KindRefused:
		return p.link, p.checkRoute(ctx, address, failure)
	}
	return nil, nil
}

// checkTimeout is shorter than a visit's, as a check asks only for what is known to answer.
func (p *Path) checkTimeout() time.Duration { return max(p.timeout/4, time.Second) }

// checkResolver tells a name that fails from a resolver that does.
func (p *Path) checkResolver(ctx context.Context, name string) error {
	failed := p.names.failure(name)
	if failed != nil && failed.nameAtFault.Load() {
		return nil
	}
	err := p.names.check(func(target string) error {
		ctx, cancel := context.WithTimeout(ctx, p.checkTimeout())
		defer cancel()
		addrs, err := p.names.ask(ctx, target+".")
		if answered(addrs, err) {
			return nil
		}
		return err
	}, resolverCheckName)
	switch {
	case err == nil && failed != nil:
		failed.nameAtFault.Store(true)
	case err != nil && !errors.Is(err, ErrExhausted):
		// The cause is quoted and not wrapped, or the error would pass for one host's.
		return fault.Errorf("%s answers for no name (%s)", p.resolverName, err.Error()).
			WithHint("Check it, or name another with --resolver HOST:PORT")
	}
	return err
}

// checkProxyAnswers tells a site that fails from a proxy that does. Any reply will do, so it
// sends no credentials.
func (p *Path) checkProxyAnswers(ctx context.Context) error {
	quick := p.WithTimeout(p.checkTimeout())
	err := p.link.check(func(target string) error {
		conn, err := quick.dialProxy(ctx, &Trace{})
		if err != nil {
			return err
		}
		defer conn.Close()
		_, err = quick.connect(ctx, conn, target, "") //nolint:bodyclose // its body is the tunnel
		if err != nil {
			return classifyError(ctx, err, record.PhaseProxy)
		}
		return nil
	}, proxyCheckTarget)
	if failure, ok := errors.AsType[*Error](err); ok {
		return fault.Errorf("the proxy %s has stopped answering (%s)", p.proxy.url, failure.Kind).
			WithHint("Check that it is running, and run again")
	}
	return err
}

// checkRoute tells a site that cannot be reached from a network that has gone.
func (p *Path) checkRoute(ctx context.Context, address string, failure *Error) error {
	if p.iface != "" {
		iface, err := net.InterfaceByName(p.iface)
		if err != nil || iface.Flags&net.FlagRunning == 0 {
			return fault.Errorf("the interface %s is down or gone", p.iface).
				WithHint("Bring it up, or name another with --interface")
		}
	}
	// Only another address can show that more than this one has gone silent.
	_, knownGood := p.link.state()
	if !slices.ContainsFunc(knownGood, func(target string) bool {
		return failure.Detail == DetailNoLocalRoute || netip.MustParseAddrPort(target).Addr().String() != address
	}) {
		return nil
	}
	err := p.link.check(func(target string) error {
		dialer := p.dialer
		dialer.Timeout = p.checkTimeout()
		conn, err := dialer.DialContext(ctx, "tcp", target)
		if err == nil {
			return conn.Close()
		} else if Explain(err, record.PhaseConnect).Kind == record.KindRefused {
			return nil
		}
		return p.dialFailure(ctx, netip.MustParseAddrPort(target), err)
	})
	if failure, ok := errors.AsType[*Error](err); ok {
		return fault.Errorf("the network is down: servers that answered earlier in this run no longer do (%s)",
			failure.Error()).
			WithHint("Check this machine's link and routes, and run again")
	}
	return err
}
