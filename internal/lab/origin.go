package lab

import (
	"cmp"
	"crypto/tls"
	"fmt"
	"html"
	"io"
	"log"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// Origin is every web site at once, over TLS (HTTP/2 and 1.1) and in the clear.
//
// Any path gives a page titled with the host, except /status/CODE and /redirect/HOST[:PORT]/PATH,
// which leads to that https URL.
type Origin struct {
	CA        *CA
	Addr      string // TLS
	PlainAddr string

	server      *http.Server
	connections atomic.Int64
	handlers    sync.Map // host name to http.Handler
	configs     sync.Map // host name to *tls.Config

	mu  sync.Mutex
	log []Request
}

// Request is one line of the origin's log.
type Request struct {
	At     time.Time
	Method string
	URL    string // as it came: scheme, Host header and request target
	Host   string // without a port
	Header http.Header
}

// StartOrigin listens on the two addresses.
func StartOrigin(tlsAddr, plainAddr string) *Origin {
	secure, plain := must(net.Listen("tcp", tlsAddr)), must(net.Listen("tcp", plainAddr))
	o := &Origin{CA: NewCA("Lab Origin CA"), Addr: secure.Addr().String(), PlainAddr: plain.Addr().String()}
	o.server = newServer(o)
	o.server.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			o.connections.Add(1)
		}
	}
	o.server.TLSConfig = o.TLSConfig()
	go func() { _ = o.server.ServeTLS(secure, "", "") }()
	go func() { _ = o.server.Serve(plain) }()
	return o
}

// TLSConfig returns the origin's server settings, for serving it over QUIC too.
func (o *Origin) TLSConfig() *tls.Config {
	return &tls.Config{
		NextProtos: []string{"h2", "http/1.1"},
		GetCertificate: func(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
			return o.CA.Leaf(cmp.Or(hello.ServerName, hostOf(o.Addr))), nil
		},
		GetConfigForClient: func(hello *tls.ClientHelloInfo) (*tls.Config, error) {
			config, _ := o.configs.Load(hello.ServerName)
			c, _ := config.(*tls.Config)
			return c, nil
		},
	}
}

// Handle gives host a handler of its own.
func (o *Origin) Handle(host string, h http.HandlerFunc) { o.handlers.Store(host, h) }

// SetTLS gives host TLS settings of its own.
func (o *Origin) SetTLS(host string, c *tls.Config) { o.configs.Store(host, c) }

// SetCertificate makes host present cert.
func (o *Origin) SetCertificate(host string, cert *tls.Certificate) {
	o.SetTLS(host, &tls.Config{Certificates: []tls.Certificate{*cert}, NextProtos: []string{"h2", "http/1.1"}})
}

// ServeOnlyHTTP2 gives host a handler that answers no other protocol.
func (o *Origin) ServeOnlyHTTP2(host string, h http.HandlerFunc) {
	o.SetTLS(host, &tls.Config{Certificates: []tls.Certificate{*o.CA.Leaf(host)}, NextProtos: []string{"h2"}})
	o.Handle(host, func(w http.ResponseWriter, r *http.Request) {
		if r.ProtoMajor != 2 {
			panic(http.ErrAbortHandler)
		}
		h(w, r)
	})
}

// URL returns the https URL of path on host, with the origin's port.
func (o *Origin) URL(host, path string) string {
	_, port, _ := net.SplitHostPort(o.Addr)
	return "https://" + strings.TrimSuffix(net.JoinHostPort(host, port), ":443") + path
}

// Requests returns the log.
func (o *Origin) Requests() []Request {
	o.mu.Lock()
	defer o.mu.Unlock()
	return slices.Clone(o.log)
}

// Connections returns how many connections the origin has accepted.
func (o *Origin) Connections() int64 { return o.connections.Load() }

// Reset empties the log and the count of connections.
func (o *Origin) Reset() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.log = nil
	o.connections.Store(0)
}

func (o *Origin) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	scheme, host := "http://", hostOf(r.Host)
	if r.TLS != nil {
		scheme = "https://"
	}
	o.mu.Lock()
	o.log = append(o.log, Request{time.Now(), r.Method, scheme + r.Host + r.RequestURI, host, r.Header})
	o.mu.Unlock()

	if h, ok := o.handlers.Load(host); ok {
		h.(http.HandlerFunc)(w, r)
	} else if target, ok := strings.CutPrefix(r.RequestURI, "/redirect/"); ok {
		http.Redirect(w, r, "https://"+target, http.StatusFound)
	} else if code, err := strconv.Atoi(strings.TrimPrefix(r.URL.Path, "/status/")); err == nil {
		Page(w, code, http.StatusText(code))
	} else {
		Page(w, http.StatusOK, "Welcome to "+host)
	}
}

// Page writes an ordinary HTML page of about 1 KB.
func Page(w http.ResponseWriter, status int, title string) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_, _ = fmt.Fprintf(w, "<!doctype html><html><head><title>%[1]s</title></head><body><h1>%[1]s</h1>%s</body></html>\n",
		html.EscapeString(title), strings.Repeat("<p>Some words for a visitor to read on this page.</p>", 18))
}

// Close stops the origin.
func (o *Origin) Close() { _ = o.server.Close() }

// newServer returns a server that keeps quiet about the failed handshakes that tests provoke.
func newServer(h http.Handler) *http.Server {
	return &http.Server{Handler: h, ReadHeaderTimeout: time.Minute, ErrorLog: log.New(io.Discard, "", 0)}
}

func hostOf(hostport string) string {
	if host, _, err := net.SplitHostPort(hostport); err == nil {
		return host
	}
	return hostport
}
