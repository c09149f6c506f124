package fetch

import (
	"context"
	"crypto/tls"
	"net/http"
	"strconv"
	"time"

	"pure.example/pure/pkg/normalize"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/waf"
)

// KindErrorPage is a certificate that the firewall forged only to show an error.
const KindErrorPage = "error-page"

// maxErrorPage bounds the wait for such a page, which the firewall has ready.
const maxErrorPage = 2 * time.Second

// WithEmptyDNSCache returns the same client with no name resolved yet.
func (c *Client) WithEmptyDNSCache() *Client {
	fresh := *c
	fresh.Path = c.Path.WithEmptyDNSCache()
	return &fresh
}

// Unguarded returns the client for targets that the operator named, as netpath.Path.Unguarded describes it.
// It is for SampleHandshake, FrontPage and HTTP3 alone, and downloads no intermediates:
// a certificate could point anywhere.
func (c *Client) Unguarded(resolver string) *Client {
	own := *c
	own.Path, own.issuers = c.Path.Unguarded(resolver), nil
	return &own
}

// SampleHandshake is Handshake, and on a decrypted connection asks HEAD / to learn whether the firewall
// reached the origin. A server that speaks no HTTP passes.
func (c *Client) SampleHandshake(ctx context.Context, u normalize.URL) (record.Hop, error) {
	hop := record.Hop{URL: u.Origin(), Host: u.Host}
	cn, err := c.open(ctx, Request{}, u, &hop, &Result{})
	if err != nil {
		return hop, err
	}
	defer cn.close()
	if hop.TLS.Decrypt != record.ModeActive {
		return hop, nil
	}
	ctx, cancel := context.WithTimeout(ctx, min(c.Path.Timeout(), maxErrorPage))
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodHead, u.Root().String(), nil)
	if err != nil {
		return hop, err
	}
	if response, err := cn.http.RoundTrip(request); err == nil {
		_ = response.Body.Close()
		name, status := waf.ProxyError(response.Header), response.StatusCode
		if name != "" {
			return hop, fail(KindErrorPage, record.PhaseResponse, name)
		} else if status >= http.StatusBadGateway && status <= http.StatusGatewayTimeout {
			return hop, fail(KindErrorPage, record.PhaseResponse, "status "+strconv.Itoa(status))
		}
	}
	return hop, nil
}

// FrontPage asks for the root of u's origin on a connection that the firewall has decrypted, and follows
// no redirect. The chain need not verify, so that it also serves a firewall that is known only by
// its name: the request tells no more than the handshake did.
func (c *Client) FrontPage(ctx context.Context, u normalize.URL) (*Result, error) {
	u = u.Root()
	res, hop := &Result{}, record.Hop{URL: u.String(), Host: u.Host, Timing: new(record.Timing)}
	err := c.frontPage(ctx, u, &hop, res)
	if err == nil {
		c.identify(res, u, u, hop.Status)
	}
	res.Hops = []record.Hop{hop}
	return res.end(ctx, err)
}

func (c *Client) frontPage(ctx context.Context, u normalize.URL, hop *record.Hop, res *Result) error {
	path, err := c.route(ctx, Request{}, u)
	if err != nil {
		return err
	}
	raw, err := path.Dial(ctx, u.HostPort())
	if err != nil {
		return err
	}
	secure := tls.Client(raw, &tls.Config{
		ServerName:         u.Host,
		NextProtos:         []string{"h2", "http/1.1"},
		InsecureSkipVerify: true, //nolint:gosec // the classifier judges the chain, below, before the request
	})
	cn := &conn{raw: secure, path: path}
	defer cn.close()
	phase, cancel := context.WithTimeout(ctx, c.Path.Timeout())
	defer cancel()
	if err := secure.HandshakeContext(phase); err != nil {
		return classifyError(phase, err, record.PhaseTLS)
	}
	verdict := c.Classifier.Classify(secure.ConnectionState().PeerCertificates, u.Host, "", time.Now())
	if verdict.Mode != record.ModeActive {
		return fail(record.KindCertUntrusted, record.PhaseTLS, "this connection was not decrypted")
	}
	cn.attach(secure)
	cn.tls = &record.TLS{Issuer: verdict.Issuer, Decrypt: verdict.Mode, Basis: verdict.Basis}
	hop.TLS = cn.tls
	_, err = c.exchange(ctx, cn, Request{}, http.MethodGet, u, hop, res)
	return err
}

// MayRequest reports whether the harmful-replay rule lets u be requested on a visit that began at asked.
func (c *Client) MayRequest(asked, u normalize.URL) bool {
	return c.mayReplay(new(Result), asked, u, u) == nil
}
