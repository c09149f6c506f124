package netpath

import (
	"bytes"
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httputil"

	"pure.example/pure/pkg/normalize"
)

// maxRepeatedBody is the largest body of a plain-HTTP request that can be sent again after a challenge.
const maxRepeatedBody = 8 << 20

// Relay is an HTTP proxy that takes another program's requests onto a path. Its owner decides who may use it.
type Relay struct {
	Path   *Path
	Wrap   func(net.Conn) net.Conn // is given each outgoing connection, if it is set
	Failed func(error)
}

// RelayTarget returns the host and port that a request to a proxy is for.
func RelayTarget(req *http.Request) string {
	if req.Method == http.MethodConnect {
		return req.Host
	}
	u, _ := normalize.Parse("http://" + req.URL.Host)
	return u.HostPort()
}

func (r Relay) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	if req.Method == http.MethodConnect {
		r.tunnel(w, req)
		return
	}
	(&httputil.ReverseProxy{
		Rewrite:      func(p *httputil.ProxyRequest) { p.Out.URL.RawQuery = p.In.URL.RawQuery },
		Transport:    r,
		ErrorHandler: func(_ http.ResponseWriter, _ *http.Request, err error) { r.abort(err) },
	}).ServeHTTP(w, req)
}

// abort drops the client's connection, so that no answer of ours is taken for the site's.
func (r Relay) abort(err error) {
	r.Failed(err)
	panic(http.ErrAbortHandler)
}

func (r Relay) wrap(conn net.Conn) net.Conn {
	if r.Wrap == nil {
		return conn
	}
	return r.Wrap(conn)
}

func (r Relay) tunnel(w http.ResponseWriter, req *http.Request) {
	server, err := r.Path.Dial(req.Context(), req.Host)
	if err != nil {
		r.abort(err)
	}
	defer server.Close()
	client, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer client.Close()
	defer context.AfterFunc(req.Context(), func() { _ = server.Close() })()
	_, _ = io.WriteString(client, "HTTP/1.1 200 Connection established\r\n\r\n")
	go func() {
		_, _ = io.Copy(server, client)
		_ = server.Close()
	}()
	_, _ = io.Copy(client, r.wrap(server))
}

// RoundTrip carries a plain-HTTP request on a connection of its own, which ends with the request's context.
func (r Relay) RoundTrip(req *http.Request) (response *http.Response, err error) {
	ctx, target := req.Context(), RelayTarget(req)
	path, err := r.Path.For(ctx, "http", target, req.URL.RequestURI())
	if err != nil {
		return nil, err
	}
	transport := &http.Transport{
		DisableCompression: true,
		MaxConnsPerHost:    1, // a login of several steps must stay on its connection
		DialContext: func(context.Context, string, string) (net.Conn, error) {
			conn, err := path.DialHTTP(ctx, target, &Trace{})
			if err != nil {
				return nil, err
			}
			context.AfterFunc(ctx, func() { _ = conn.Close() })
			return r.wrap(conn), nil
		},
	}
	if !path.Proxied() {
		return transport.RoundTrip(req)
	}
	req.URL.Opaque = "//" + req.URL.Host + req.URL.EscapedPath()
	var body []byte
	if req.Body != nil {
		body, err = io.ReadAll(http.MaxBytesReader(nil, req.Body, maxRepeatedBody))
		if err != nil {
			return nil, err
		}
	}
	err = path.Authorize(ctx, func(a Attempt) (int, http.Header, error) {
		if response != nil { // it was challenged
			_, _ = io.CopyN(io.Discard, response.Body, maxConnectReply)
			_ = response.Body.Close()
		}
		if !a.SameConnection {
			transport.CloseIdleConnections()
		}
		attempt := req.Clone(ctx)
		if req.Body != nil {
			attempt.Body = io.NopCloser(bytes.NewReader(body))
		}
		if a.Authorization != "" {
			attempt.Header.Set("Proxy-Authorization", a.Authorization)
		}
		response, err = transport.RoundTrip(attempt) //nolint:bodyclose // it is returned
		if err != nil {
			return 0, nil, err
		}
		return response.StatusCode, response.Header, nil
	})
	if err != nil && response != nil {
		_ = response.Body.Close()
		return nil, err
	}
	return response, err
}
