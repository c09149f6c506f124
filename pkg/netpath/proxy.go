package netpath

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"net"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/record"
)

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
