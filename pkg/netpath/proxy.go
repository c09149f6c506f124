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

	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/secret"
)

const maxConnectReply = 64 << 10

type proxy struct {
	url, host, hostport string
	roots               func() *x509.CertPool // nil unless the proxy itself speaks TLS
	login               *url.URL              // url with the credentials
	reached             atomic.Bool
	auth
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
	p := &proxy{url: u.Scheme + "://" + u.Host, host: u.Hostname(), auth: auth{turn: make(chan struct{}, 1)}}
	port := "80"
	if u.Scheme == "https" {
		port = "443"
		if p.roots, err = Roots(policy.CAFile, o.CA); err != nil {
			return nil, err
		}
	}
	p.hostport = net.JoinHostPort(p.host, cmp.Or(u.Port(), port))
	password, err := o.proxyPassword()
	p.login = &url.URL{Scheme: u.Scheme, Host: u.Host}
	if o.ProxyUser != "" {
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
	case ctx.Err() == nil && !x.reached.Load() && shortage(err) == nil:
		return nil, fmt.Errorf("cannot reach the proxy %s (%w); check its address and that it is running", x.url, err)
	}
	return nil, blame(ctx, err, record.PhaseProxy)
}

func (p *Path) tunnel(ctx context.Context, hostport string, t *Trace) (net.Conn, error) {
	var conn net.Conn
	err := p.Authorize(ctx, func(authorization string) (status int, header http.Header, err error) {
		if conn != nil { // it was challenged, and its time is not the site's
			_ = conn.Close()
		}
		t.ProxyStatus, t.ProxyHeader, t.Authorized = 0, nil, authorization != ""
		if conn, err = p.dialProxy(ctx, t); err != nil {
			return 0, nil, err
		}
		start := time.Now()
		reply, err := p.connect(ctx, conn, hostport, authorization) //nolint:bodyclose // its body is the tunnel
		t.Connect += time.Since(start)
		if err != nil {
			return 0, nil, blame(ctx, err, record.PhaseProxy)
		}
		if reply.StatusCode/100 != 2 {
			t.ProxyStatus, t.ProxyHeader = reply.StatusCode, reply.Header
			err = &Error{record.KindProxyRefused, record.PhaseProxy, fmt.Sprintf("CONNECT was answered with %d", reply.StatusCode)}
		}
		return reply.StatusCode, reply.Header, err
	})
	if err != nil {
		if conn != nil {
			_ = conn.Close()
		}
		return nil, err
	}
	p.link.noteSuccess(hostport)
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
