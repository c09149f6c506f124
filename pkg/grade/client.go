package grade

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"pure.example/pure/pkg/fetch"
	"pure.example/pure/pkg/netpath"
	"pure.example/pure/pkg/origin"
	"pure.example/pure/pkg/record"
)

const maxAnswer = 128 << 10

// client visits one name. It accepts any certificate, so that what a lax client would get is known too.
type client struct {
	*grader
	path       *netpath.Path
	host, port string
	header     http.Header // of every request
	config     *tls.Config
	limit      time.Duration       // of a connection
	split      bool                // the hello is sent in two parts
	unknown    unknownValue        // if set, it is added to the hello
	state      tls.ConnectionState // of the last handshake
}

// clientOn returns a client whose hello is modern and fits one segment.
func (g *grader) clientOn(path *netpath.Path, host, port string) *client {
	return &client{
		grader: g, path: path, host: host, port: port, limit: path.Timeout() + origin.EventGap,
		header: http.Header{"User-Agent": {fetch.UserAgent}},
		config: &tls.Config{
			ServerName: host, InsecureSkipVerify: true, NextProtos: []string{"http/1.1"},
			CurvePreferences: []tls.CurveID{tls.X25519, tls.CurveP256, tls.CurveP384},
		},
	}
}

// newClient returns a client for a case of the origin.
func (g *grader) newClient(id string) *client {
	host := origin.Host(id, g.run, g.Domain)
	c := g.clientOn(g.Client.Path.WithOwnHosts(g.Resolver, []string{host}), host, "443")
	c.header.Set(origin.HeaderPass, origin.Pass(g.Token, host))
	return c
}

// offerAll makes the hello offer every version and suite, the weak ones too.
func (c *client) offerAll() {
	c.config.MinVersion = tls.VersionTLS10
	for _, suite := range append(tls.CipherSuites(), tls.InsecureCipherSuites()...) {
		c.config.CipherSuites = append(c.config.CipherSuites, suite.ID)
	}
}

func (c *client) dial(ctx context.Context) (net.Conn, error) {
	raw, err := c.path.Dial(ctx, net.JoinHostPort(c.host, c.port))
	if err != nil {
		return nil, err
	}
	if c.split {
		raw = &splitConn{Conn: raw}
	}
	_ = raw.SetDeadline(time.Now().Add(c.limit))
	handshake := c.handshake
	if c.unknown != nil {
		handshake = c.handshakeWithUnknown
	}
	conn, err := handshake(ctx, raw)
	if err != nil {
		_ = raw.Close()
		return nil, netpath.Explain(err, record.PhaseTLS)
	}
	return conn, nil
}

func (c *client) handshake(ctx context.Context, raw net.Conn) (net.Conn, error) {
	conn := tls.Client(raw, c.config)
	err := conn.HandshakeContext(ctx)
	c.state = conn.ConnectionState()
	return conn, err
}

// do makes one call on a new connection. Unlike fetch, it goes on whatever the certificate is.
func (c *client) do(ctx context.Context, path string, call fetch.Call) error {
	conn, err := c.dial(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	method, authority := http.MethodGet, strings.TrimSuffix(net.JoinHostPort(c.host, c.port), ":443")
	if call.Body != nil {
		method = http.MethodPost
	}
	req, err := http.NewRequestWithContext(ctx, method, "https://"+authority+path, bytes.NewReader(call.Body))
	if err != nil {
		return err
	}
	maps.Copy(req.Header, c.header)
	maps.Copy(req.Header, call.Header)
	transport := &http.Transport{
		ForceAttemptHTTP2: true, DisableCompression: true,
		DialTLSContext: func(context.Context, string, string) (net.Conn, error) { return conn, nil },
	}
	response, err := transport.RoundTrip(req)
	if err != nil {
		return netpath.Explain(err, record.PhaseResponse)
	}
	defer response.Body.Close()
	response.Body = explainedBody{response.Body}
	return call.Read(response)
}

// explainedBody names the errors of a body, so that a timeout is not taken for a refusal.
type explainedBody struct{ io.ReadCloser }

func (b explainedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		return n, netpath.Explain(err, record.PhaseBody)
	}
	return n, err
}

// visit is a site's front page, and the handshake under which it came. Of a public site's Echo, only
// Leaf and Marker are known.
type visit struct {
	origin.Echo
	tls.ConnectionState
	host string
}

func (v *visit) leaf() *x509.Certificate { return v.PeerCertificates[0] }

// decrypted reports whether the client got another certificate than the origin sent.
func (v *visit) decrypted() bool { return !bytes.Equal(v.leaf().Raw, v.Leaf) }

// errNoName means that the origin could not tell which case was asked for.
var errNoName = errors.New("the firewall sent the origin no server name, or another one")

// front returns the front page, or an error unless the origin's marker arrived.
func (c *client) front(ctx context.Context) (*visit, error) {
	v := &visit{host: c.host}
	err := c.do(ctx, "/", fetch.Call{Read: func(r *http.Response) error { return c.readEcho(r, &v.Echo) }})
	if err != nil {
		return nil, err
	}
	if v.Hello == nil || v.Hello.Name != c.host {
		return nil, errNoName
	}
	v.ConnectionState = c.state
	return v, nil
}

var errToken = errors.New("the answer is a 401, as from an origin that wants another token")

func (c *client) readEcho(r *http.Response, echo *origin.Echo) error {
	err := json.UnmarshalRead(io.LimitReader(r.Body, maxAnswer), echo)
	switch {
	case err == nil && echo.Marker == origin.Marker(c.Token, c.host):
		return nil
	case timedOut(err):
		return err
	case r.StatusCode == http.StatusUnauthorized:
		return errToken
	}
	return fmt.Errorf("status %d, without the origin's marker", r.StatusCode)
}

// splitConn sends its first write in two parts, a second apart.
type splitConn struct {
	net.Conn
	done bool
}

func (c *splitConn) Write(p []byte) (int, error) {
	if c.done {
		return c.Conn.Write(p)
	}
	c.done = true
	n, err := c.Conn.Write(p[:min(len(p), 64)])
	if err != nil {
		return n, err
	}
	time.Sleep(time.Second)
	rest, err := c.Conn.Write(p[n:])
	return n + rest, err
}
