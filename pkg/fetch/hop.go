package fetch

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"time"

	"pure.example/pure/pkg/netpath"
	"pure.example/pure/pkg/normalize"
	"pure.example/pure/pkg/probe"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/waf"
)

// UserAgent is what a visit calls itself. Engines send it too, since a site may answer another
// differently.
const UserAgent = "Mozilla/5.0 (compatible; pure)"

// hop gets the answer for one URL of a chain. It asks again only after HEAD has failed, and once
// after a short Retry-After.
func (c *Client) hop(ctx context.Context, req Request, u normalize.URL, hop *record.Hop, res *Result) error {
	h, err := c.hosts.enter(ctx, u.Host)
	if err != nil {
		return err
	}
	defer c.hosts.leave(h)
	method, retried := http.MethodHead, false
	if req.Depth == DepthFetch || req.socket {
		method = http.MethodGet
	}
	if req.call != nil && req.call.Body != nil {
		method = http.MethodPost
	}
	for {
		if err := c.hosts.wait(ctx, h, u.Origin(), c.Path.Timeout()); err != nil {
			return err
		}
		err := c.askOnWorkingPath(ctx, req, h, method, u, hop, res)
		failure, _ := errors.AsType[*netpath.Error](err)
		pause, paused := retryAfter(hop.Status, res.Header, time.Now())
		c.hosts.note(h, u.Origin(), failure, pause, paused)
		switch {
		case paused && (retried || pause > c.Path.Timeout()):
			return err
		case paused:
			retried = true
		case method == http.MethodHead && (err == nil && hop.Status >= 400 ||
			failure != nil && failure.Phase == record.PhaseResponse):
			method = http.MethodGet
		default:
			return err
		}
		*hop = record.Hop{URL: hop.URL, Host: hop.Host}
		res.setPage(page{})
	}
}

// errChallenged ends a request that must be repeated in a new tunnel, with credentials.
var errChallenged = errors.New("the proxy asked for credentials inside the tunnel")

// askOnWorkingPath is ask, repeated for as long as the path itself is down and may come back.
func (c *Client) askOnWorkingPath(
	ctx context.Context, req Request, h *host, method string, u normalize.URL, hop *record.Hop, res *Result,
) error {
	for {
		path, err := c.route(ctx, Request{}, u)
		if err != nil {
			return err
		}
		req.route = path
		err = c.ask(ctx, req, h, method, u, hop, res)
		if errors.Is(err, netpath.ErrExhausted) {
			c.hosts.close() // kept connections hold files and ports
		}
		again := errors.Is(err, errChallenged)
		if !again {
			again, err = path.Recover(ctx, u.Host, hop.Address, err)
		}
		if !again {
			return err
		}
		*hop = record.Hop{URL: hop.URL, Host: hop.Host}
		res.setPage(page{})
	}
}

// ask makes one request, on a kept connection if there is one.
func (c *Client) ask(
	ctx context.Context, req Request, h *host, method string, u normalize.URL, hop *record.Hop, res *Result,
) error {
	use := func(cn *conn) (err error) {
		reusable := true
		if req.Depth != DepthTLS || cn.tls == nil {
			reusable, err = c.exchange(ctx, cn, req, method, u, hop, res)
		}
		if reusable && !req.Fresh {
			c.hosts.keep(h, cn)
		} else {
			cn.close()
		}
		return err
	}
	if !req.Fresh {
		cn := c.hosts.take(h, u.Origin(), req.Prove && u.Scheme == "https")
		if cn != nil && cn.path.Route() != req.route.Route() {
			cn.close()
		} else if cn != nil {
			hop.Address, hop.TLS, hop.Route = cn.address, cn.tls, cn.path.Route()
			hop.Timing = &record.Timing{Reused: true, Connect: cn.timing.Connect, TLS: cn.timing.TLS}
			err := use(cn)
			// The server may have closed it meanwhile, which says nothing about the URL.
			if e, ok := errors.AsType[*netpath.Error](err); !ok || e.Phase != record.PhaseResponse ||
				e.Kind == record.KindTimeout {
				return err
			}
			*hop = record.Hop{URL: hop.URL, Host: hop.Host}
		}
	}
	cn, err := c.open(ctx, req, u, hop, res)
	if err != nil {
		return err
	}
	if req.Prove && cn.tls != nil {
		c.hosts.noteMode(h, cn.tls.Decrypt)
	}
	return use(cn)
}

// exchange sends a request on cn and reads the response.
func (c *Client) exchange(
	ctx context.Context, cn *conn, req Request, method string, u normalize.URL, hop *record.Hop, res *Result,
) (reusable bool, err error) {
	forwarded := cn.path.Proxied() && cn.tls == nil && !req.upgrades()
	request := &http.Request{Method: method, URL: wireURL(u, forwarded), Header: http.Header{
		"User-Agent": {UserAgent},
		"Accept":     {"text/html,application/xhtml+xml,*/*;q=0.8"},
	}}
	if req.call != nil {
		maps.Copy(request.Header, req.call.Header)
	}
	if req.socket {
		setUpgrade(request.Header, u, req.Origin)
	}
	if forwarded {
		return c.forward(ctx, cn, req, request, u, hop, res)
	}
	reusable, err = c.roundTrip(ctx, cn, req, request, hop, res)
	// Inside a tunnel only a proxy that decrypts can speak; any other 407 is the site's.
	if hop.Status == http.StatusProxyAuthRequired && cn.path.Proxied() && cn.tls != nil &&
		probe.SignedByDUT(cn.tls.Basis) && res.Header.Get("Proxy-Authenticate") != "" {
		return false, cmp.Or(cn.path.Challenged(res.Header, &cn.trace), errChallenged)
	}
	return reusable, err
}

// forward sends a plain-HTTP request to the proxy. After a challenge it replaces cn and the hop's
// timing, so that signing in is not measured as latency.
func (c *Client) forward(
	ctx context.Context, cn *conn, req Request, request *http.Request, u normalize.URL, hop *record.Hop, res *Result,
) (reusable bool, err error) {
	used, bound, began := false, false, time.Now()
	err = cn.path.Authorize(ctx, func(a netpath.Attempt) (status int, header http.Header, err error) {
		signingIn := time.Since(began)
		request, bound = request.Clone(ctx), a.Binds
		if a.SameConnection {
			res.setPage(page{})
			hop.Status = 0
		} else if used {
			cn.close()
			res.setPage(page{})
			*hop = record.Hop{URL: hop.URL, Host: hop.Host}
			fresh, err := c.open(ctx, Request{route: cn.path, orderly: req.orderly}, u, hop, res)
			if err != nil {
				return 0, nil, err
			}
			*cn = *fresh
		}
		used = true
		if a.Authorization != "" {
			request.Header.Set("Proxy-Authorization", a.Authorization)
			hop.Timing.Auth = ms(signingIn)
		}
		reusable, err = c.roundTrip(ctx, cn, req, request, hop, res)
		return hop.Status, res.Header, err
	})
	return reusable && !bound && err == nil, err
}

func (c *Client) roundTrip(
	ctx context.Context, cn *conn, req Request, request *http.Request, hop *record.Hop, res *Result,
) (reusable bool, err error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	deadline := time.AfterFunc(c.headerWait(req), func() { cancel(context.DeadlineExceeded) })
	defer deadline.Stop()

	call := req.call
	if call != nil && call.Body != nil {
		request.Body, request.ContentLength = io.NopCloser(bytes.NewReader(call.Body)), int64(len(call.Body))
	}
	start := time.Now()
	response, err := cn.http.RoundTrip(request.WithContext(ctx))
	hop.Timing.FirstByte = ms(time.Since(start))
	if cn.asked != nil && cn.asked.Load() && !hop.TLS.ClientCert {
		renegotiated := *hop.TLS // earlier visits on this connection share the first
		renegotiated.ClientCert, hop.TLS = true, &renegotiated
	}
	if err != nil {
		return false, classifyError(ctx, err, record.PhaseResponse)
	}
	defer response.Body.Close()
	hop.Status, hop.Protocol = response.StatusCode, "http/1.1"
	if response.ProtoMajor == 2 {
		hop.Protocol = "h2"
	}
	if call != nil && response.StatusCode != http.StatusProxyAuthRequired {
		res.setPage(page{header: response.Header})
		deadline.Reset(cmp.Or(call.Limit, c.Path.Timeout()))
		return false, call.read(ctx, response)
	}
	if response.StatusCode == http.StatusSwitchingProtocols && req.socket {
		res.setPage(page{header: response.Header})
		res.Pong = ping(response.Body, min(pongWait, c.Path.Timeout()))
		return false, nil
	}
	if response.StatusCode == http.StatusSwitchingProtocols { // its body is the socket, which no deadline covers
		return false, fail(record.KindProtocol, record.PhaseResponse, "an upgrade that was not asked for")
	}

	deadline.Reset(c.Path.Timeout())
	start = time.Now()
	p, err := c.readBody(ctx, req, response, deadline)
	if request.Method == http.MethodHead {
		p.size, p.stream = max(response.ContentLength, 0), nil
	}
	if request.Method == http.MethodHead || hop.Status != http.StatusOK {
		p.facts = nil
	}
	hop.Timing.Body = ms(time.Since(start))
	res.setPage(p)
	if err != nil && !waf.Redirects(hop.Status, response.Header) {
		return false, err
	}
	return err == nil && !p.truncated && !response.Close, nil
}

// headerWait is the timeout, or less for a stream that is known to start at once. A firewall that
// holds an endless stream never answers.
func (c *Client) headerWait(req Request) time.Duration {
	if base := req.Baseline; base != nil && base.Stream != nil && base.Stream.Open {
		return min(c.Path.Timeout(), heldEventWait+2*time.Duration(base.MS)*time.Millisecond)
	}
	return c.Path.Timeout()
}

// wireURL returns a URL that net/http sends byte for byte, where it would re-encode or refuse a
// parsed one. The Host header then has no default port.
func wireURL(u normalize.URL, absolute bool) *url.URL {
	wire := &url.URL{Scheme: u.Scheme, Host: u.Authority(), Opaque: u.Path, RawQuery: u.Query, ForceQuery: u.HasQuery}
	if !absolute && strings.HasPrefix(u.Path, "//") { // as Opaque, it would be taken for a host
		wire.Opaque, wire.RawPath = "", u.Path
		wire.Path, _ = url.PathUnescape(u.Path)
		absolute = wire.EscapedPath() != u.Path
	}
	if absolute {
		wire.Opaque = "//" + wire.Host + u.Path
	}
	return wire
}
