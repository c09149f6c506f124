package netpath

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"pure.example/pure/internal/secret"
)

const maxConnectReply = 64 << 10

// ErrProxyAuth is wrapped by the error of every dial after the proxy has answered 407.
var ErrProxyAuth = errors.New("407 Proxy Authentication Required")

type proxy struct {
	url, host, hostport string
	roots               func() *x509.CertPool // nil unless the proxy itself speaks TLS
	authorization       string
	login               *url.URL // url with the credentials

	turn                        chan struct{} // held by the one request that tries the credentials
	reached, accepted, rejected atomic.Bool
}

func newProxy(o Options, policy Policy) (*proxy, error) {
	text := o.Proxy
	if strings.Contains(text, "@") {
		return nil, errors.New("the proxy URL holds credentials, which would reach logs and process lists; " +
			"set proxy_user, and proxy_password_env or proxy_password_file, in the config")
	}
	if !strings.Contains(text, "://") {
		text = "http://" + text
	}
	u, err := url.Parse(text)
	if err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" || len(u.Path) > 1 || u.RawQuery != "" {
		return nil, errors.New("the proxy is not http://HOST:PORT or https://HOST:PORT; write it in one of these forms")
	}
	p := &proxy{url: u.Scheme + "://" + u.Host, host: u.Hostname(), turn: make(chan struct{}, 1)}
	port := "80"
	if u.Scheme == "https" {
		port = "443"
		if p.roots, err = Roots(policy.CAFile, o.CA); err != nil {
			return nil, err
		}
	}
	p.hostport = net.JoinHostPort(p.host, cmp.Or(u.Port(), port))
	password, err := o.proxyPassword()
	if p.login = (&url.URL{Scheme: u.Scheme, Host: u.Host}); o.ProxyUser != "" {
		p.login.User = url.UserPassword(o.ProxyUser, password)
		p.authorization = "Basic " + base64.StdEncoding.EncodeToString([]byte(o.ProxyUser+":"+password))
	}
	return p, err
}

// proxyPassword reads the password of ProxyUser. It is empty where there is no user.
func (o Options) proxyPassword() (string, error) {
	switch {
	case o.ProxyUser == "" && o.ProxyPasswordEnv == "" && o.ProxyPasswordFile == "":
		return "", nil
	case o.ProxyUser == "":
		return "", errors.New("a proxy password is set without a user; set proxy_user")
	}
	return secret.Read("proxy_password", o.ProxyPasswordEnv, o.ProxyPasswordFile)
}

// Authorize runs send, which makes one request to the proxy with the given Proxy-Authorization
// value, if any, and returns its status. Until one has succeeded, requests with credentials go
// one at a time, and after a 407 none goes at all, so that a wrong password locks no account.
func (p *Path) Authorize(ctx context.Context, send func(authorization string) (status int, err error)) error {
	x := p.proxy
	release := func() {}
	if x.authorization != "" && !x.accepted.Load() {
		select {
		case x.turn <- struct{}{}:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
		if x.accepted.Load() {
			<-x.turn
		} else {
			release = func() { <-x.turn }
		}
	}
	defer release()
	if x.rejected.Load() {
		return p.Reject()
	}
	status, err := send(x.authorization)
	switch {
	case status == http.StatusProxyAuthRequired:
		return p.Reject()
	case status/100 == 2: // a denial or a redirect can come before the proxy has looked at them
		x.accepted.Store(true)
	}
	return err
}

// Reject closes a proxied path after a 407, and returns the error that ends the run.
func (p *Path) Reject() error {
	p.proxy.rejected.Store(true)
	if p.proxy.authorization == "" {
		return fmt.Errorf("the proxy %s asks for credentials (%w); set proxy_user, and proxy_password_env or "+
			"proxy_password_file, in the config", p.proxy.url, ErrProxyAuth)
	}
	return fmt.Errorf("the proxy %s refused the credentials (%w), so the run stopped before the account could be locked; "+
		"check proxy_user and its password, and that the proxy takes Basic authentication", p.proxy.url, ErrProxyAuth)
}

// ProxyError returns the name that a proxy gives its own error page, such as ERR_ACCESS_DENIED.
func ProxyError(h http.Header) string {
	name, _, _ := strings.Cut(h.Get("X-Squid-Error"), " ")
	if len(name) > 64 || strings.Trim(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") != "" {
		return "ERR_CUSTOM"
	}
	return name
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
	switch {
	case err == nil:
		x.reached.Store(true)
		return conn, nil
	case ctx.Err() == nil && !x.reached.Load():
		return nil, fmt.Errorf("cannot reach the proxy %s (%w); check its address and that it is running", x.url, err)
	}
	return nil, blame(ctx, err, PhaseProxy)
}

func (p *Path) tunnel(ctx context.Context, hostport string, t *Trace) (net.Conn, error) {
	var conn net.Conn
	err := p.Authorize(ctx, func(authorization string) (status int, err error) {
		if conn, err = p.dialProxy(ctx, t); err != nil {
			return 0, err
		}
		start := time.Now()
		reply, err := p.connect(ctx, conn, hostport, authorization) //nolint:bodyclose // its body is the tunnel
		t.Connect += time.Since(start)
		if err != nil {
			return 0, blame(ctx, err, PhaseProxy)
		}
		if reply.StatusCode/100 != 2 {
			t.ProxyStatus, t.ProxyError = reply.StatusCode, ProxyError(reply.Header)
			err = &Error{KindProxyRefused, PhaseProxy, fmt.Sprintf("CONNECT was answered with %d", reply.StatusCode)}
		}
		return reply.StatusCode, err
	})
	if err != nil {
		if conn != nil {
			_ = conn.Close()
		}
		return nil, err
	}
	return conn, nil
}

// connect sends CONNECT and reads the reply's head. Nothing follows it until the client speaks.
func (p *Path) connect(ctx context.Context, conn net.Conn, hostport, authorization string) (*http.Response, error) {
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	_ = conn.SetDeadline(time.Now().Add(p.timeout))
	head := "CONNECT " + hostport + " HTTP/1.1\r\nHost: " + hostport + "\r\n"
	if authorization != "" {
		head += "Proxy-Authorization: " + authorization + "\r\n"
	}
	if _, err := io.WriteString(conn, head+"\r\n"); err != nil {
		return nil, err
	}
	reply, err := http.ReadResponse(bufio.NewReader(io.LimitReader(conn, maxConnectReply)), &http.Request{Method: http.MethodConnect})
	if err != nil {
		return nil, err
	}
	return reply, conn.SetDeadline(time.Time{})
}

// ReachProxy connects to the path's proxy, and asks it nothing.
func (p *Path) ReachProxy(ctx context.Context) error {
	conn, err := p.dialProxy(ctx, &Trace{})
	if err != nil {
		return fmt.Errorf("the proxy: %w", err)
	}
	return conn.Close()
}

// ProxyURL returns the proxy's URL with its credentials, for an engine's environment, or nothing.
func (p *Path) ProxyURL() string {
	if p.proxy == nil {
		return ""
	}
	return p.proxy.login.String()
}
