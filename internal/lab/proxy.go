package lab

import (
	"context"
	"crypto/tls"
	"encoding/base64"
	"io"
	"net"
	"net/http"
	"net/http/httputil"
	"sync"
	"sync/atomic"
	"time"
)

// Action is what a Proxy does with a host.
type Action int

// The actions.
const (
	Decrypt Action = iota // re-sign, and speak HTTP/1.1 to the client
	Bypass                // pass the bytes on
	Block                 // re-sign, then answer 403 with a block page
	Refuse                // answer CONNECT with 403
	Reset                 // accept CONNECT, then close after the ClientHello
)

// Rule is a Proxy's policy for a host.
type Rule struct {
	Action  Action
	Latency time.Duration // added once to each decrypted request, or to each bypassed connection
}

// Proxy is an explicit proxy that stands in for a firewall. It connects to its origin and nowhere else.
type Proxy struct {
	URL string
	CA  *CA

	origin   *Origin
	server   *http.Server
	forward  *httputil.ReverseProxy
	rules    sync.Map     // host name, or "*", to Rule
	login    atomic.Value // the Proxy-Authorization that is wanted
	rejected atomic.Int64
	asked    atomic.Int64
	askLate  atomic.Bool
}

// StartProxy listens on a free loopback port.
func StartProxy(origin *Origin, ca *CA) *Proxy {
	l := must(net.Listen("tcp", "127.0.0.1:0"))
	p := &Proxy{URL: "http://" + l.Addr().String(), CA: ca, origin: origin}
	p.server = newServer(p)
	p.forward = &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) { r.Out.URL.RawQuery = r.In.URL.RawQuery },
		Transport: &http.Transport{
			DialContext:        func(_ context.Context, _, addr string) (net.Conn, error) { return p.dial(addr) },
			TLSClientConfig:    &tls.Config{RootCAs: origin.CA.Pool()},
			DisableKeepAlives:  true,
			DisableCompression: true,
		},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, _ error) {
			Page(w, http.StatusServiceUnavailable, "The gateway could not reach the site")
		},
		ErrorLog: p.server.ErrorLog,
	}
	go func() { _ = p.server.Serve(l) }()
	return p
}

// Set gives host a rule for its new connections. The host "*" stands for all that have none.
func (p *Proxy) Set(host string, rule Rule) { p.rules.Store(host, rule) }

// RequireLogin makes the proxy answer 407 to all but these Basic credentials. No user ends that.
func (p *Proxy) RequireLogin(user, password string) {
	if user == "" {
		p.login.Store("")
		return
	}
	p.login.Store("Basic " + base64.StdEncoding.EncodeToString([]byte(user+":"+password)))
}

// AskInsideTunnels makes the proxy accept every CONNECT, and send its 407 once it has decrypted.
func (p *Proxy) AskInsideTunnels() { p.askLate.Store(true) }

// Challenged returns how many requests without credentials got a 407.
func (p *Proxy) Challenged() int64 { return p.asked.Load() }

// Rejected returns how many requests with credentials got a 407.
func (p *Proxy) Rejected() int64 { return p.rejected.Load() }

// Close stops the proxy.
func (p *Proxy) Close() { _ = p.server.Close() }

func (p *Proxy) rule(host string) Rule {
	v, ok := p.rules.Load(host)
	if !ok {
		v, _ = p.rules.Load("*")
	}
	rule, _ := v.(Rule)
	return rule
}

func (p *Proxy) dial(hostport string) (net.Conn, error) {
	_, port, _ := net.SplitHostPort(hostport)
	if _, plain, _ := net.SplitHostPort(p.origin.PlainAddr); port == "80" || port == plain {
		return net.Dial("tcp", p.origin.PlainAddr)
	}
	return net.Dial("tcp", p.origin.Addr)
}

// demandLogin answers 407, and returns true, unless authorization is what the proxy wants.
func (p *Proxy) demandLogin(w http.ResponseWriter, authorization string) bool {
	want, _ := p.login.Load().(string)
	switch {
	case want == "" || authorization == want:
		return false
	case authorization == "":
		p.asked.Add(1)
	default:
		p.rejected.Add(1)
	}
	w.Header().Set("Proxy-Authenticate", `Basic realm="lab"`)
	w.WriteHeader(http.StatusProxyAuthRequired)
	return true
}

func (p *Proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	authorization := r.Header.Get("Proxy-Authorization")
	if (r.Method != http.MethodConnect || !p.askLate.Load()) && p.demandLogin(w, authorization) {
		return
	}
	rule := p.rule(hostOf(r.Host))
	if r.Method != http.MethodConnect || rule.Action == Refuse {
		p.inspect(w, r, rule)
		return
	}
	client, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	_, _ = io.WriteString(client, "HTTP/1.1 200 Connection established\r\n\r\n")
	switch rule.Action {
	case Bypass:
		time.Sleep(rule.Latency)
		p.splice(client, r.Host)
	case Reset:
		_, _ = client.Read(make([]byte, 4096))
		_ = client.Close()
	default:
		p.resign(client, r.Host, authorization, rule)
	}
}

// inspect answers a request that the proxy can read.
func (p *Proxy) inspect(w http.ResponseWriter, r *http.Request, rule Rule) {
	time.Sleep(rule.Latency)
	switch rule.Action {
	case Block, Refuse:
		Page(w, http.StatusForbidden, "Web Page Blocked")
	case Reset:
		panic(http.ErrAbortHandler)
	default:
		p.forward.ServeHTTP(w, r)
	}
}

func (p *Proxy) splice(client net.Conn, hostport string) {
	defer client.Close()
	server, err := p.dial(hostport)
	if err != nil {
		return
	}
	go func() {
		_, _ = io.Copy(server, client)
		_ = server.Close()
	}()
	_, _ = io.Copy(client, server)
}

func (p *Proxy) resign(client net.Conn, hostport, authorization string, rule Rule) {
	conn := tls.Server(client, &tls.Config{Certificates: []tls.Certificate{*p.CA.Leaf(hostOf(hostport))}})
	_ = newServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r.URL.Scheme, r.URL.Host = "https", hostport
		if !p.askLate.Load() || !p.demandLogin(w, authorization) {
			p.inspect(w, r, rule)
		}
	})).Serve(&oneConn{conn: conn})
}

// oneConn is a listener with a single connection. Serve returns after it, and the connection lives on.
type oneConn struct {
	conn  net.Conn
	taken bool
}

func (l *oneConn) Accept() (net.Conn, error) {
	if l.taken {
		return nil, net.ErrClosed
	}
	l.taken = true
	return l.conn, nil
}

func (l *oneConn) Close() error   { return nil }
func (l *oneConn) Addr() net.Addr { return l.conn.LocalAddr() }
