package browser

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httputil"
	"sync"
	"sync/atomic"
	"time"

	"pure.example/pure/pkg/netpath"
	"pure.example/pure/pkg/normalize"
)

// maxVisitBytes is how many bytes one visit may download.
const maxVisitBytes = 32 << 20

// relay is the proxy of one visit. It takes Chromium's connections onto the stage's path, and
// only to the origins that the guard has admitted.
type relay struct {
	url      string
	path     *netpath.Path
	server   *http.Server
	admitted sync.Map // host and port
	bytes    atomic.Int64
	fatal    atomic.Pointer[error]
}

func startRelay(ctx context.Context, path *netpath.Path) (*relay, error) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	r := &relay{url: "http://" + l.Addr().String(), path: path}
	r.server = &http.Server{
		Handler:           r,
		ReadHeaderTimeout: time.Minute,
		BaseContext:       func(net.Listener) context.Context { return ctx },
	}
	go func() { _ = r.server.Serve(l) }()
	return r, nil
}

func (r *relay) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	target := req.Host
	if req.Method != http.MethodConnect {
		u, _ := normalize.Parse("http://" + req.URL.Host)
		target = u.HostPort()
	}
	if _, admitted := r.admitted.Load(target); !admitted {
		w.WriteHeader(http.StatusForbidden)
	} else if req.Method == http.MethodConnect {
		r.tunnel(w, req)
	} else {
		(&httputil.ReverseProxy{
			Rewrite:      func(p *httputil.ProxyRequest) { p.Out.URL.RawQuery = p.In.URL.RawQuery },
			Transport:    plainTransport{r, target},
			ErrorHandler: func(_ http.ResponseWriter, _ *http.Request, err error) { r.abort(err) },
		}).ServeHTTP(w, req)
	}
}

// abort drops the browser's connection, so that no answer of ours is taken for the site's.
func (r *relay) abort(err error) {
	if errors.Is(err, netpath.ErrProxyAuth) || errors.Is(err, netpath.ErrExhausted) {
		r.fatal.Store(&err)
	}
	panic(http.ErrAbortHandler)
}

func (r *relay) tunnel(w http.ResponseWriter, req *http.Request) {
	server, err := r.path.Dial(req.Context(), req.Host)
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
	_, _ = io.Copy(client, limitedConn{server, &r.bytes})
}

// plainTransport carries a plain-HTTP request.
type plainTransport struct {
	*relay
	target string
}

func (p plainTransport) RoundTrip(req *http.Request) (response *http.Response, err error) {
	transport := &http.Transport{
		DisableKeepAlives:  true,
		DisableCompression: true,
		DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
			conn, err := p.path.DialHTTP(ctx, p.target, &netpath.Trace{})
			return limitedConn{conn, &p.bytes}, err
		},
	}
	if !p.path.Proxied() {
		return transport.RoundTrip(req)
	}
	req.URL.Opaque = "//" + req.URL.Host + req.URL.EscapedPath()
	err = p.path.Authorize(req.Context(), func(authorization string) (int, http.Header, error) {
		if response != nil { // it was challenged
			_ = response.Body.Close()
			if req.Body != nil {
				return 0, nil, errors.New("a request's body cannot be sent twice")
			}
		}
		attempt := req.Clone(req.Context())
		if authorization != "" {
			attempt.Header.Set("Proxy-Authorization", authorization)
		}
		if response, err = transport.RoundTrip(attempt); err != nil { //nolint:bodyclose // it is returned
			return 0, nil, err
		}
		return response.StatusCode, response.Header, nil
	})
	if err != nil && response != nil {
		return nil, errors.Join(err, response.Body.Close())
	}
	return response, err
}

// limitedConn is a connection that ends when its visit has read too much.
type limitedConn struct {
	net.Conn
	total *atomic.Int64
}

func (m limitedConn) Read(p []byte) (int, error) {
	n, err := m.Conn.Read(p)
	if m.total.Add(int64(n)) > maxVisitBytes {
		return 0, io.ErrUnexpectedEOF
	}
	return n, err
}
