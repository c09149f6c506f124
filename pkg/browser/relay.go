package browser

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"pure.example/pure/pkg/netpath"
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
	if _, admitted := r.admitted.Load(netpath.RelayTarget(req)); !admitted {
		w.WriteHeader(http.StatusForbidden)
		return
	}
	limit := func(conn net.Conn) net.Conn { return limitedConn{conn, &r.bytes} }
	netpath.Relay{Path: r.path, Wrap: limit, Failed: r.noteFailure}.ServeHTTP(w, req)
}

// noteFailure keeps an error that concerns the whole run.
func (r *relay) noteFailure(err error) {
	_, unrouted := errors.AsType[netpath.RouteError](err)
	if unrouted || errors.Is(err, netpath.ErrProxyAuth) || errors.Is(err, netpath.ErrExhausted) {
		r.fatal.Store(&err)
	}
}

// limitedConn is a connection that ends when its visit has read too much.
type limitedConn struct {
	net.Conn
	total *atomic.Int64
}

func (c limitedConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	total := c.total.Add(int64(n))
	if total > maxVisitBytes {
		return 0, io.ErrUnexpectedEOF
	}
	return n, err
}
