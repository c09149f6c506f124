package netpath

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"time"

	"pure.example/pure/pkg/record"
)

const maxConnectReply = 64 << 10

// tunnel asks the proxy for a connection to hostport, and signs in if the proxy demands that.
func (p *Path) tunnel(ctx context.Context, hostport string, t *Trace) (net.Conn, error) {
	var conn net.Conn
	var dialing time.Duration
	began := time.Now()
	err := p.Authorize(ctx, func(a Attempt) (status int, header http.Header, err error) {
		t.ProxyStatus, t.ProxyHeader, t.Authorized = 0, nil, a.Authorization != ""
		if !a.SameConnection {
			if conn != nil { // it was challenged, and its time is not the site's
				_ = conn.Close()
			}
			conn, err = p.dialProxy(ctx, t)
			if err != nil {
				return 0, nil, err
			}
			dialing = t.Connect
		}
		start := time.Now()
		if t.Authorized {
			t.Auth = start.Sub(began) - dialing
		}
		reply, err := p.connect(ctx, conn, hostport, a.Authorization) //nolint:bodyclose // its body is the tunnel
		t.Connect = dialing + time.Since(start)
		if err != nil {
			return 0, nil, classifyError(ctx, err, record.PhaseProxy)
		}
		if reply.StatusCode/100 != 2 {
			t.ProxyStatus, t.ProxyHeader = reply.StatusCode, reply.Header
			detail := fmt.Sprintf("CONNECT was answered with %d", reply.StatusCode)
			err = &Error{record.KindProxyRefused, record.PhaseProxy, detail}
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
	reply, err := http.ReadResponse(bufio.NewReader(io.LimitReader(conn, maxConnectReply)),
		&http.Request{Method: http.MethodConnect})
	if err != nil {
		return nil, err
	}
	// The login's next step comes on this connection, after the page that goes with the challenge.
	if reply.StatusCode == http.StatusProxyAuthRequired && authorization != "" && !reply.Close {
		_, _ = io.Copy(io.Discard, reply.Body)
	}
	return reply, conn.SetDeadline(time.Time{})
}
