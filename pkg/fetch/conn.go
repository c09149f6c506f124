package fetch

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	"pure.example/pure/pkg/netpath"
	"pure.example/pure/pkg/normalize"
	"pure.example/pure/pkg/probe"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/verbose"
	"pure.example/pure/pkg/waf"
)

const maxHeader = 256 << 10

// conn is one verified connection, with what its dial and handshake showed.
type conn struct {
	raw    net.Conn
	http   *http.Transport
	origin string
	path   *netpath.Path

	trace   netpath.Trace
	address string
	h2      bool
	orderly bool
	asked   *atomic.Bool // for a client certificate, perhaps in a renegotiation
	tls     *record.TLS
	timing  record.Timing
	opened  time.Time
	idle    time.Time // since when
}

// attach makes raw, whose handshake is done if it has one, the connection's socket.
func (c *conn) attach(raw net.Conn) {
	secure, isTLS := raw.(*tls.Conn)
	c.h2 = isTLS && secure.ConnectionState().NegotiatedProtocol == "h2"
	if !c.h2 {
		raw = newRequestFirst(raw)
	}
	c.raw, c.http = raw, newTransport(raw)
}

// close sends TLS close_notify, and then resets the connection. An orderly close would hold its port
// for a minute, and a long run through one proxy or to one CDN address would use up all ports.
func (c *conn) close() {
	socket := c.raw
	type wrapper interface{ NetConn() net.Conn }
	for outer, ok := socket.(wrapper); ok; outer, ok = socket.(wrapper) {
		socket = outer.NetConn()
	}
	if tcp, ok := socket.(*net.TCPConn); ok && !c.orderly {
		_ = tcp.SetLinger(0)
	}
	_ = c.raw.Close()
}

// errRedial is returned to a transport that asks for a second connection.
var errRedial = errors.New("the server gave up the connection")

// newTransport returns a transport that has raw and no other connection. A shared one redials
// without end when an HTTP/2 stream is reset, and keeps every HTTP/2 connection open. An
// http.ClientConn stays in memory for five seconds after it is closed, which is thousands of them.
func newTransport(raw net.Conn) *http.Transport {
	var taken atomic.Bool
	once := func(context.Context, string, string) (net.Conn, error) {
		wasTaken := taken.Swap(true)
		if wasTaken {
			return nil, errRedial
		}
		return raw, nil
	}
	return &http.Transport{
		DialContext:            once,
		DialTLSContext:         once,
		ForceAttemptHTTP2:      true,
		MaxResponseHeaderBytes: maxHeader,
	}
}

// route returns the path that u takes.
func (c *Client) route(ctx context.Context, req Request, u normalize.URL) (*netpath.Path, error) {
	if req.route != nil {
		return req.route, nil
	}
	return c.Path.For(ctx, u.Scheme, u.HostPort(), u.RequestURI())
}

// open connects to the origin of u. It fills hop whether or not it succeeds.
func (c *Client) open(ctx context.Context, req Request, u normalize.URL, hop *record.Hop, res *Result) (*conn, error) {
	path, err := c.route(ctx, req, u)
	if err != nil {
		return nil, err
	}
	hop.Route = path.Route()
	dial := path.DialTrace
	if u.Scheme == "http" && !req.upgrades() {
		dial = path.DialHTTP
	}
	var trace netpath.Trace
	raw, err := dial(ctx, u.HostPort(), &trace)
	hop.Timing = &record.Timing{DNS: ms(trace.DNS), Auth: ms(trace.Auth), Connect: ms(trace.Connect)}
	hop.Status, res.ProxyError = trace.ProxyStatus, waf.ProxyError(trace.ProxyHeader)
	if trace.Address.IsValid() {
		hop.Address = trace.Address.String()
	}
	if err != nil {
		return nil, err
	}
	asked := new(atomic.Bool)
	if u.Scheme == "https" {
		secure, err := c.handshake(ctx, raw, req, hop, res, asked)
		if err != nil {
			_ = raw.Close()
			return nil, err
		}
		raw = secure
	}
	cn := &conn{
		origin: u.Origin(), path: path, orderly: req.orderly, trace: trace, address: hop.Address, asked: asked,
		tls: hop.TLS, timing: *hop.Timing, opened: time.Now(),
	}
	cn.attach(raw)
	return cn, nil
}

// handshake returns a connection only if its chain verifies. With no session cache, it is never resumed.
func (c *Client) handshake(
	ctx context.Context, raw net.Conn, req Request, hop *record.Hop, res *Result, asked *atomic.Bool,
) (*tls.Conn, error) {
	var chain []*x509.Certificate
	config := &tls.Config{
		ServerName:         hop.Host,
		NextProtos:         []string{"h2", "http/1.1"},
		InsecureSkipVerify: true,                        //nolint:gosec // the classifier verifies, below, before any request
		Renegotiation:      tls.RenegotiateOnceAsClient, // as browsers allow; Go insists on the same certificate
		VerifyConnection: func(state tls.ConnectionState) error {
			chain = state.PeerCertificates
			return nil
		},
		GetClientCertificate: func(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
			asked.Store(true)
			return new(tls.Certificate), nil
		},
	}
	if req.upgrades() || req.HTTP1 {
		config.NextProtos = []string{"http/1.1"}
	}
	if req.SmallHello {
		config.CurvePreferences = []tls.CurveID{tls.X25519, tls.CurveP256, tls.CurveP384}
	}
	if req.TLS12 {
		config.MaxVersion = tls.VersionTLS12
	}
	var hello *helloConn
	if req.Fresh || req.Prove { // as are all visits through the firewall
		hello = &helloConn{Conn: raw}
		raw = hello
	}
	secure := tls.Client(raw, config)
	phase, cancel := context.WithTimeout(ctx, c.Path.Timeout())
	defer cancel()
	start := time.Now()
	err := secure.HandshakeContext(phase)
	hop.Timing.TLS, res.chain = ms(time.Since(start)), chain
	if err != nil {
		if len(chain) > 0 {
			hop.TLS = &record.TLS{
				NotAfter:   chain[0].NotAfter,
				Decrypt:    record.ModeOffline,
				Basis:      probe.BasisNoHandshake,
				Chain:      names(chain),
				ClientCert: asked.Load(),
			}
			hop.TLS.Issuer, hop.TLS.LeafKey = probe.Describe(chain[0])
		}
		return nil, classifyError(phase, err, record.PhaseTLS)
	}
	state := secure.ConnectionState()
	verdict, fetched := c.classify(ctx, chain, hop.Host, leafKey(req.Baseline, hop.Host))
	hop.TLS = &record.TLS{
		Version: tls.VersionName(state.Version), Cipher: tls.CipherSuiteName(state.CipherSuite),
		KeyExchange: state.CurveID.String(),
		Issuer:      verdict.Issuer, LeafKey: verdict.LeafKey, NotAfter: chain[0].NotAfter, Decrypt: verdict.Mode,
		Basis: verdict.Basis,
		Chain: names(chain), Incomplete: verdict.Incomplete || fetched, Fetched: fetched, ClientCert: asked.Load(),
		ALPN: state.NegotiatedProtocol, KeyType: probe.KeyType(chain[0]),
	}
	if verdict.Mode == record.ModeActive && !probe.Untrusted(verdict.Basis) {
		hop.TLS.Flaws, hop.TLS.CANotAfter = c.Classifier.Flaws(chain, time.Now())
		if fetched && !slices.Contains(hop.TLS.Flaws, probe.FlawSignerNotSent) {
			hop.TLS.Flaws = append(hop.TLS.Flaws, probe.FlawSignerNotSent)
		}
		if hello != nil && state.Version < tls.VersionTLS13 && hello.lacksSecureRenegotiation() {
			hop.TLS.Flaws = append(hop.TLS.Flaws, probe.FlawRenegotiation)
		}
	}
	if verbose.On() {
		verbose.Log("handshake", "host", hop.Host, "version", hop.TLS.Version, "issuer", verdict.Issuer,
			"decrypt", verdict.Mode, "basis", verdict.Basis, "verified", verdict.Err == nil)
	}
	switch {
	case verdict.Persona:
		return nil, fail(record.KindPersona, record.PhaseGuard, "a persona's certificate, issued by "+verdict.Issuer)
	case verdict.Err != nil:
		return nil, certificateFailure(verdict.Err)
	}
	return secure, nil
}

// Handshake makes one new connection to the origin of u and sends no request. The hop is filled
// whether or not it succeeds; a *netpath.Error concerns the host, and any other error the run.
func (c *Client) Handshake(ctx context.Context, req Request, u normalize.URL) (record.Hop, error) {
	hop := record.Hop{URL: u.Origin(), Host: u.Host}
	h, err := c.hosts.enter(ctx, u.Host)
	if err != nil {
		return hop, err
	}
	defer c.hosts.leave(h)
	cn, err := c.open(ctx, req, u, &hop, &Result{})
	for again := true; again && errors.Is(err, netpath.ErrExhausted); {
		c.hosts.close() // kept connections hold files and ports
		again, err = c.Path.Recover(ctx, u.Host, hop.Address, err)
		if again {
			cn, err = c.open(ctx, req, u, &hop, &Result{})
		}
	}
	if err != nil {
		return hop, err
	}
	cn.close()
	hop.Protocol = "http/1.1"
	if cn.h2 {
		hop.Protocol = "h2"
	}
	return hop, nil
}

// leafKey returns the key that host proved to hold in the baseline.
func leafKey(baseline *record.Visit, host string) string {
	if baseline != nil {
		for _, hop := range baseline.Hops {
			if hop.Host == host && hop.TLS != nil {
				return hop.TLS.LeafKey
			}
		}
	}
	return ""
}
