package netpath

import (
	"cmp"
	"context"
	"errors"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/net/http/httpproxy"

	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/pac"
	"pure.example/pure/pkg/platform"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/verbose"
)

// SystemProxy is the value of Options.Proxy that follows the system's settings.
const SystemProxy = "system"

// retryDeadProxy is how long a proxy that took no connection is tried last, as in Chrome.
const retryDeadProxy = 5 * time.Minute

// router chooses among proxies for each URL, by a PAC file or by the system's fixed settings.
type router struct {
	script  *pac.Script // nil for fixed settings
	system  platform.ProxySettings
	fixed   func(*url.URL) (*url.URL, error)
	proxyAt func(address string) (*proxy, error)

	mu      sync.Mutex
	proxies map[string]*proxy
}

// setProxy gives the path its one proxy or its router, if the options name either.
func (p *Path) setProxy(o Options) (err error) {
	settings := platform.ProxySettings{PAC: o.PAC}
	switch {
	case o.PAC != "" && o.Proxy != "":
		return fault.Errorf("both a proxy and a PAC file are set").WithHint("Keep one of them")
	case o.Proxy == SystemProxy:
		settings = platform.SystemProxy()
		if !settings.IsSet() {
			return fault.Errorf("the system names no proxy and no PAC file").
				WithHint("Set https_proxy, or give --proxy URL or --pac FILE")
		}
	}
	if o.PACClient != "" && settings.PAC == "" {
		return fault.Errorf("--pac-client needs a PAC file").WithHint("Give --pac FILE or --pac URL")
	}
	if o.Proxy == "" && o.PAC == "" {
		return nil
	}
	p.credentials, err = newCredentials(o)
	if err != nil {
		return err
	}
	proxyAt := func(address string) (*proxy, error) { return newProxy(address, p.credentials, p.policy.CAFile, o.CA) }
	if !settings.IsSet() {
		p.proxy, err = proxyAt(o.Proxy)
		if err == nil {
			p.name = "proxy " + p.proxy.url
		}
		return err
	}
	r := &router{system: settings, proxyAt: proxyAt, proxies: map[string]*proxy{}}
	p.router = r
	if settings.PAC != "" {
		client, err := netip.ParseAddr(o.PACClient)
		if err != nil && o.PACClient != "" {
			return fault.Errorf("--pac-client %q is not an address", o.PACClient).WithHint("Write one such as 10.2.0.5")
		}
		r.script = pac.New(settings.PAC, client, p.dialer)
		p.name = "pac " + r.script.String()
		return nil
	}
	fixed := httpproxy.Config{HTTPProxy: settings.HTTP, HTTPSProxy: settings.HTTPS, NoProxy: settings.Bypass}
	r.fixed = fixed.ProxyFunc()
	x, err := proxyAt(cmp.Or(settings.HTTPS, settings.HTTP))
	if err == nil {
		p.name = "proxy " + x.url
	}
	return err
}

// For returns the path that one URL takes, which has one proxy or none. A script that fails, or whose
// proxies are all dead, is an error of the run, and never leads to a direct visit.
func (p *Path) For(ctx context.Context, scheme, hostport, pathAndQuery string) (*Path, error) {
	if p.router == nil {
		return p, nil
	}
	q, err := p.choose(ctx, &url.URL{Scheme: scheme, Host: hostport}, pathAndQuery)
	if err != nil && ctx.Err() == nil {
		return nil, RouteError{err}
	}
	return q, err
}

// RouteError is the error of a URL for which no route could be chosen.
type RouteError struct{ error }

func (e RouteError) Unwrap() error { return e.error }

func (p *Path) choose(ctx context.Context, u *url.URL, pathAndQuery string) (*Path, error) {
	routes, err := p.routes(ctx, u, pathAndQuery)
	if err != nil {
		return nil, err
	}
	q := *p
	q.router = nil
	if routes[0] == pac.Direct {
		q.route = record.RouteDirect
		return &q, nil
	}
	if direct := slices.Index(routes, pac.Direct); direct >= 0 {
		routes = routes[:direct]
	}
	var firstErr error
	for _, retryDead := range []bool{false, true} {
		for _, address := range routes {
			x, err := p.router.proxy(address)
			if err != nil {
				return nil, err
			}
			q.proxy, q.link, q.route = x, &x.link, x.url
			err = q.reach(ctx, retryDead && firstErr == nil)
			if err == nil {
				verbose.Log("route", "to", u.Host, "proxy", x.url)
				return &q, nil
			} else if !errors.Is(err, errPassedOver) {
				firstErr = cmp.Or(firstErr, err)
			}
		}
	}
	if _, wasReached := errors.AsType[*Error](firstErr); wasReached {
		return &q, nil // its dial fails too, and Recover then waits for the proxy to come back
	}
	return nil, firstErr
}

var errPassedOver = errors.New("the proxy was dead a short while ago")

// reach connects to the path's proxy, unless its last connection worked. Only with retryDead does it try
// one that failed lately.
func (p *Path) reach(ctx context.Context, retryDead bool) error {
	x := p.proxy
	x.reaching.Lock()
	defer x.reaching.Unlock()
	switch failed := x.failed.Load(); {
	case failed == nil && x.reached.Load():
		return nil
	case failed != nil && time.Since(*failed) < retryDeadProxy && !retryDead:
		return errPassedOver
	}
	conn, err := p.dialProxy(ctx, &Trace{})
	if err != nil {
		return err
	}
	return conn.Close()
}

// routes returns one or more proxy URLs, or pac.Direct, in the order to try them.
func (p *Path) routes(ctx context.Context, u *url.URL, pathAndQuery string) ([]string, error) {
	r := p.router
	if r.script != nil {
		return r.script.Find(ctx, u, pathAndQuery, p.lookupForScript)
	}
	bypassed := slices.ContainsFunc(r.system.BypassPatterns, func(pattern string) bool {
		return pac.Match(u.Hostname(), pattern) || pattern == "<local>" && !strings.ContainsAny(u.Hostname(), ".:")
	})
	next, err := r.fixed(u)
	if next == nil || bypassed {
		return []string{pac.Direct}, err
	}
	return []string{next.String()}, nil
}

// lookupForScript answers a script from the path's resolver, which learns no internal name from it.
func (p *Path) lookupForScript(ctx context.Context, host string) []netip.Addr {
	name := canonicalName(host)
	if slices.Contains(p.ownHosts, name) {
		return p.own.lookupForScript(ctx, name)
	}
	if p.names == nil || !isName(name) || p.internal(name) {
		return nil
	}
	addrs, _ := p.names.lookup(ctx, name, p.timeout)
	return addrs
}

func (r *router) proxy(address string) (x *proxy, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	x = r.proxies[address]
	if x == nil {
		x, err = r.proxyAt(address)
		r.proxies[address] = x
	}
	return x, err
}

// Route is the proxy's URL or record.RouteDirect on a path that For chose, and else empty.
func (p *Path) Route() string { return p.route }
