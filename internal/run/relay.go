package run

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/base64"
	"net"
	"net/http"
	"time"

	"pure.example/pure/pkg/netpath"
	"pure.example/pure/pkg/verbose"
)

// StartRelay serves a proxy on loopback until ctx ends, for an engine that knows only one proxy and
// Basic. The URL holds a password of its own, which keeps the machine's other users off the operator's login.
func StartRelay(ctx context.Context, path *netpath.Path) (url string, err error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	login := "pure:" + rand.Text()
	want := []byte("Basic " + base64.StdEncoding.EncodeToString([]byte(login)))
	relay := netpath.Relay{Path: path, Failed: func(err error) { verbose.Log("relay", "failure", netpath.KindOf(err)) }}
	server := &http.Server{
		ReadHeaderTimeout: time.Minute,
		BaseContext:       func(net.Listener) context.Context { return ctx },
		Handler: http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
			if subtle.ConstantTimeCompare([]byte(req.Header.Get("Proxy-Authorization")), want) == 1 {
				relay.ServeHTTP(w, req)
				return
			}
			w.Header().Set("Proxy-Authenticate", `Basic realm="pure"`)
			w.WriteHeader(http.StatusProxyAuthRequired)
		}),
	}
	go func() { _ = server.Serve(listener) }()
	context.AfterFunc(ctx, func() { _ = server.Close() })
	return "http://" + login + "@" + listener.Addr().String(), nil
}
