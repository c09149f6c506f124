package grade

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"time"

	"github.com/go-json-experiment/json"

	"pure.example/pure/pkg/netpath"
	"pure.example/pure/pkg/origin"
	"pure.example/pure/pkg/record"
)

const maxAnswer = 128 << 10

// client visits one name. It accepts any certificate, so that what a lax client would get is known too.
type client struct {
	*grader
	host   string
	config *tls.Config
	limit  time.Duration       // of a connection
	split  bool                // the hello is sent in two parts
	state  tls.ConnectionState // of the last handshake
}

// newClient returns a client whose hello is modern and fits one segment.
func (g *grader) newClient(id string) *client {
	host := origin.Host(id, g.run, g.Domain)
	return &client{grader: g, host: host, limit: g.Client.Path.Timeout() + origin.EventGap, config: &tls.Config{
		ServerName: host, InsecureSkipVerify: true, NextProtos: []string{"http/1.1"},
		CurvePreferences: []tls.CurveID{tls.X25519, tls.CurveP256, tls.CurveP384},
	}}
}

func (c *client) path() *netpath.Path {
	return c.Client.Path.WithOwnHosts(c.Resolver, []string{c.host})
}

func (c *client) dial(ctx context.Context) (*tls.Conn, error) {
	raw, err := c.path().Dial(ctx, c.host+":443")
	if err != nil {
		return nil, err
	}
	if c.split {
		raw = &splitConn{Conn: raw}
	}
	_ = raw.SetDeadline(time.Now().Add(c.limit))
	conn := tls.Client(raw, c.config)
	if err := conn.HandshakeContext(ctx); err != nil {
		_ = raw.Close()
		return nil, netpath.Explain(err, record.PhaseTLS)
	}
	c.state = conn.ConnectionState()
	return conn, nil
}

// responseReader judges a response, and leaves its body to be closed.
type responseReader func(*http.Response) error

// do makes one request on a new connection, and gives the response to read.
func (c *client) do(
	ctx context.Context, path string, header http.Header, body *io.SectionReader, read responseReader,
) error {
	conn, err := c.dial(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, "https://"+c.host+path, nil)
	if err != nil {
		return err
	}
	if body != nil {
		req.Method, req.Body, req.ContentLength = http.MethodPost, io.NopCloser(body), body.Size()
	}
	req.Header = c.header(header)
	transport := &http.Transport{
		ForceAttemptHTTP2: true, DisableCompression: true,
		DialTLSContext: func(context.Context, string, string) (net.Conn, error) { return conn, nil },
	}
	response, err := transport.RoundTrip(req)
	if err != nil {
		return netpath.Explain(err, record.PhaseResponse)
	}
	defer response.Body.Close()
	return read(response)
}

func (c *client) header(more http.Header) http.Header {
	header := http.Header{origin.HeaderPass: {origin.Pass(c.Token, c.host)}, "User-Agent": {userAgent}}
	for name, values := range more {
		header[name] = values
	}
	return header
}

// visit is the origin's front page, and the handshake under which it came.
type visit struct {
	origin.Echo
	tls.ConnectionState
	host string
}

func (v *visit) leaf() *x509.Certificate { return v.PeerCertificates[0] }

// decrypted reports whether the client got another certificate than the origin sent.
func (v *visit) decrypted() bool { return string(v.leaf().Raw) != string(v.Leaf) }

// errNoName means that the origin could not tell which case was asked for.
var errNoName = errors.New("the firewall sent the origin no server name, or another one")

// front returns the front page, or an error unless the origin's marker arrived.
func (c *client) front(ctx context.Context) (*visit, error) {
	v := &visit{host: c.host}
	err := c.do(ctx, "/", nil, nil, func(r *http.Response) error { return c.readEcho(r, &v.Echo) })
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
