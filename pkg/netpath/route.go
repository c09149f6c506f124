package netpath

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/verbose"
)

// Trace is what a dial showed, whether or not it succeeded.
type Trace struct {
	Address      netip.Addr // dialled, refused or, behind a proxy, resolved
	DNS, Connect time.Duration
	Auth         time.Duration // spent on signing in to the proxy, and no part of Connect
	ProxyStatus  int           // of a refused CONNECT
	ProxyHeader  http.Header   // of that refusal
	Authorized   bool          // the CONNECT carried credentials
}

// Dial connects to hostport under the address guard, through a tunnel if there is a proxy.
func (p *Path) Dial(ctx context.Context, hostport string) (net.Conn, error) {
	return p.DialTrace(ctx, hostport, &Trace{})
}

// DialTrace is Dial, and fills t.
func (p *Path) DialTrace(ctx context.Context, hostport string, t *Trace) (net.Conn, error) {
	p, err := p.For(ctx, "https", hostport, "/")
	if err != nil {
		return nil, err
	}
	return p.dial(ctx, hostport, t, p.tunnel)
}

// DialHTTP is DialTrace for plain HTTP. Behind a proxy it returns a connection to the proxy
// itself, on which requests for hostport alone go in absolute form, each through Authorize.
// The path must come from For.
func (p *Path) DialHTTP(ctx context.Context, hostport string, t *Trace) (net.Conn, error) {
	return p.dial(ctx, hostport, t, func(ctx context.Context, _ string, t *Trace) (net.Conn, error) {
		return p.dialProxy(ctx, t)
	})
}

// dial applies the address guard, and then chooses the route: through the proxy, or direct.
func (p *Path) dial(
	ctx context.Context, hostport string, t *Trace, viaProxy func(context.Context, string, *Trace) (net.Conn, error),
) (net.Conn, error) {
	host, portText, err := net.SplitHostPort(hostport)
	port, portErr := parsePort(portText)
	if err != nil || portErr != nil {
		return nil, &Error{record.KindAddress, record.PhaseGuard, "not a host and port"}
	}
	addrs, err := p.resolve(ctx, host, t)
	if err != nil {
		return nil, err
	}
	var conn net.Conn
	switch {
	case p.router != nil:
		return nil, fault.Unexpectedf("no route was chosen for a request")
	case p.proxy != nil:
		conn, err = viaProxy(ctx, hostport, t)
	case len(addrs) == 0 && p.names == nil:
		return nil, fault.Errorf("the route to a host is DIRECT, and --resolver proxy leaves no way to look it up").
			WithHint("Name a resolver as HOST:PORT")
	case len(addrs) == 0:
		err = &Error{Kind: record.KindNXDomain, Phase: record.PhaseDNS}
	default:
		conn, err = p.direct(ctx, addrs, port, t)
	}
	if verbose.On() {
		verbose.Log("connect", "to", hostport, "address", t.Address, "path", p.name, "took", t.Connect, "failure",
			KindOf(err))
	}
	return conn, err
}

// proxy is an explicit HTTP proxy.
type proxy struct {
	url, host, hostport string
	roots               func() *x509.CertPool     // nil unless the proxy itself speaks TLS
	reaching            sync.Mutex                // held while a router finds out whether it takes connections
	failed              atomic.Pointer[time.Time] // when the last connection failed, if it did
	link                health
	reached             atomic.Bool
	auth
}

func newProxy(text string, c *credentials, caFiles ...string) (*proxy, error) {
	if strings.Contains(text, "@") {
		return nil, fault.Errorf("the proxy URL holds credentials, which would reach logs and process lists").
			WithHint("Set proxy_user, and proxy_password_env or proxy_password_file, in the config")
	}
	if !strings.Contains(text, "://") {
		text = "http://" + text
	}
	u, err := url.Parse(text)
	if err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" || len(u.Path) > 1 ||
		u.RawQuery != "" {
		return nil, fault.Errorf("the proxy is not http://HOST:PORT or https://HOST:PORT").
			WithHint("Write it in one of these forms")
	}
	p := &proxy{url: u.Scheme + "://" + u.Host, host: u.Hostname(), auth: auth{credentials: c}}
	port := "80"
	if u.Scheme == "https" {
		port = "443"
		p.roots, err = Roots(caFiles...)
		if err != nil {
			return nil, err
		}
	}
	p.hostport = net.JoinHostPort(p.host, cmp.Or(u.Port(), port))
	return p, nil
}

// dialProxy connects to the proxy, which the operator chose and the guard therefore spares.
func (p *Path) dialProxy(ctx context.Context, t *Trace) (conn net.Conn, err error) {
	x, dialer, start := p.proxy, p.dialer, time.Now()
	dialer.Timeout = p.timeout
	if x.roots == nil {
		conn, err = dialer.DialContext(ctx, "tcp", x.hostport)
	} else {
		secure := tls.Dialer{NetDialer: &dialer, Config: &tls.Config{ServerName: x.host, RootCAs: x.roots()}}
		conn, err = secure.DialContext(ctx, "tcp", x.hostport)
	}
	t.Connect = time.Since(start)
	if err != nil && ctx.Err() == nil {
		x.failed.Store(new(time.Now()))
	}
	switch {
	case err == nil:
		x.failed.Store(nil)
		x.reached.Store(true)
		return conn, nil
	case ctx.Err() == nil && !x.reached.Load() && shortage(err) == nil:
		return nil, fault.Errorf("cannot reach the proxy %s (%w)", x.url, err).
			WithHint("Check its address and that it is running")
	}
	return nil, classifyError(ctx, err, record.PhaseProxy)
}
