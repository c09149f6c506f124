// Package fetch makes one visit to a URL, hop by hop, and runs the visits of a stage.
package fetch

import (
	"context"
	"crypto/x509"
	"errors"
	"net/http"
	"net/netip"
	"slices"
	"sync"
	"time"

	"pure.example/pure/pkg/harm"
	"pure.example/pure/pkg/netpath"
	"pure.example/pure/pkg/normalize"
	"pure.example/pure/pkg/probe"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/redact"
	"pure.example/pure/pkg/stats"
	"pure.example/pure/pkg/verbose"
	"pure.example/pure/pkg/waf"
)

// How far a visit goes.
const (
	DepthTLS   = "tls"   // a verified handshake; HEAD for a plain-HTTP URL
	DepthHead  = "head"  // HEAD, and GET where HEAD fails
	DepthFetch = "fetch" // GET
)

const (
	maxHops = 11 // ten redirects
	// chainBudget is how many timeouts a chain may use up before its next redirect is not followed.
	chainBudget = 3
)

// Client visits URLs on one network path. It is safe for concurrent use.
type Client struct {
	Path       *netpath.Path
	Classifier *probe.Classifier
	Harm       harm.Screen // the URLs that no visit may reach

	rules   *redact.Rules
	pages   *waf.Table
	hosts   *hosts
	issuers *sync.Map // the URL of an intermediate to *download
}

// New returns a client. Close it after use.
func New(path *netpath.Path, classifier *probe.Classifier, rules *redact.Rules, pages *waf.Table) *Client {
	return &Client{
		Path: path, Classifier: classifier, Harm: harm.Screen{Set: new(harm.Set), Rules: rules, Run: new(record.Run)},
		rules: rules, pages: pages, hosts: newHosts(), issuers: new(sync.Map),
	}
}

// WithShortTimeout returns the same client with a quarter of the timeout, and at least a second of it.
func (c *Client) WithShortTimeout() *Client {
	short, timeout := *c, c.Path.Timeout()
	short.Path = c.Path.WithTimeout(min(timeout, max(timeout/4, time.Second)))
	return &short
}

// WithPath returns a client for another path, which refuses the same harmful URLs.
func (c *Client) WithPath(path *netpath.Path, classifier *probe.Classifier) *Client {
	other := New(path, classifier, c.rules, c.pages)
	other.Harm = c.Harm
	return other
}

// Close closes the connections that are kept for reuse.
func (c *Client) Close() { c.hosts.close() }

// Request says what to visit, and how.
type Request struct {
	route *netpath.Path // the path of the hop in hand, once it is chosen

	URL      string
	Depth    string
	Opaque   bool          // the secrets rule covers opaque tokens too
	Fresh    bool          // every hop gets a full handshake of its own
	Prove    bool          // a host's connections are reused only once a few new ones have shown one decrypt mode
	TLS12    bool          // offer nothing newer, as old firewalls do
	Baseline *record.Visit // gives the leaf keys to compare with; may be nil

	SmallHello bool   // offer no post-quantum key share, so that the ClientHello fits one segment
	HTTP1      bool   // offer no HTTP/2
	WholeBody  bool   // read a download to its end, within MaxDownload and the timeout
	Origin     string // of the page that opens a WebSocket

	orderly bool  // close with FIN, as a firewall counts a reset as a failure and may work on it
	socket  bool  // the URL is ws or wss
	call    *Call // set by Do
}

// upgrades reports whether the request needs HTTP/1.1, and a tunnel through a proxy.
func (req Request) upgrades() bool { return req.socket || req.call.upgrades() }

// For returns the request with a record's URL.
func (req Request) For(r *record.Record) Request {
	req.URL, req.Opaque = r.URL, r.FromBrowsing()
	return req
}

// Result is a visit, and what is not recorded of its last response.
type Result struct {
	record.Visit
	Header        http.Header
	Body          []byte              // its start
	chain         []*x509.Certificate // of the last handshake
	ReplayAllowed bool
}

// VisitRecord visits a record's URL for a stage: it stamps the visit and leaves the audit flags.
func (c *Client) VisitRecord(ctx context.Context, r *record.Record, req Request, run *record.Run) (*Result, error) {
	res, err := c.Visit(ctx, req.For(r))
	if err == nil {
		res.stamp(run)
	}
	return res, err
}

func (res *Result) stamp(run *record.Run) {
	res.At, res.Scope = run.Now, run.Scope
	if res.ReplayAllowed {
		run.Flag(redact.FlagReplayAllowed)
	}
}

// PrepareRetry readies a second try after the visit v: it waits a moment, and has a failed name looked up again.
func (c *Client) PrepareRetry(ctx context.Context, v *record.Visit) {
	select {
	case <-time.After(c.hosts.untilRetry(v.LastHop().Host)):
		c.Path.Retry(ctx, v.LastHop().Host)
	case <-ctx.Done():
	}
}

// Visit follows a URL to its last hop. What went wrong with the URL is the result's Failure;
// an error, such as a proxy's 407, means that the whole run must stop.
func (c *Client) Visit(ctx context.Context, req Request) (*Result, error) {
	res := &Result{Visit: record.Visit{Path: c.Path.String(), Depth: req.Depth}}
	return res.end(ctx, c.follow(ctx, req, res))
}

// end completes the result of a visit that ended with err.
func (res *Result) end(ctx context.Context, err error) (*Result, error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	if failure, ok := errors.AsType[*netpath.Error](err); ok {
		res.Failure = failure.Failure()
	} else if err != nil {
		return nil, err
	}
	last := res.LastHop()
	res.Status, res.FinalURL, res.Protocol = last.Status, last.URL, last.Protocol
	return res, nil
}

func (c *Client) follow(ctx context.Context, req Request, res *Result) error {
	target, err := normalize.Parse(req.URL)
	if err != nil {
		return fail(record.KindUnsafe, record.PhaseGuard, err.Error())
	}
	// Only traffic can clear a URL below a stand-in, so a certificate's issuer there is not downloaded.
	if !req.Opaque && c.IsThreat(target) {
		return fail(record.KindUnsafe, record.PhaseGuard, c.Harm.Covers(target).String())
	}
	if target.Socket {
		req.socket, req.Fresh = true, true
	}
	for asked := target; ; {
		u, cleaned := c.rules.Clean(target, req.Opaque)
		hop := record.Hop{URL: u.String(), Host: u.Host}
		if slices.ContainsFunc(res.Hops, func(h record.Hop) bool { return h.URL == hop.URL }) {
			if cleaned {
				return nil // the site only adds a session id; its stand-in has been visited
			}
			return fail(record.KindRedirectLoop, record.PhaseRedirect, "")
		}
		res.setPage(page{})
		err = c.mayReplay(res, asked, target, u)
		if errors.Is(err, errForbidden) {
			return err
		} else if err == nil {
			err = c.hop(ctx, req, u, &hop, res)
		}
		err = c.explainSinkhole(&hop, err)
		res.Hops = append(res.Hops, hop)
		res.MS = round(res.MS + elapsed(hop.Timing))
		logHop(&hop, err)
		if err != nil || hop.Status == 0 || req.call != nil {
			return err
		}
		// A firewall's redirect often leads to a private address, so it is judged before it is followed.
		c.identify(res, asked, u, hop.Status)
		if res.Page.Kind != "" || req.socket || !waf.Redirects(hop.Status, res.Header) {
			return nil
		}
		target, err = normalize.Resolve(u, res.Header.Get("Location"))
		switch {
		case err != nil:
			return fail(record.KindBadRedirect, record.PhaseRedirect, err.Error())
		case len(res.Hops) == maxHops:
			return fail(record.KindRedirectLoop, record.PhaseRedirect, "more than 10 redirects")
		case res.MS > ms(chainBudget*c.Path.Timeout()):
			return fail(record.KindTimeout, record.PhaseRedirect, "")
		}
	}
}

func logHop(hop *record.Hop, err error) {
	if verbose.On() {
		verbose.Log("hop", "url", hop.URL, "status", hop.Status, "protocol", hop.Protocol, "failure", netpath.KindOf(err))
	}
}

// mayReplay judges a URL as it was given and as it would be requested, on a visit that began at asked.
func (c *Client) mayReplay(res *Result, asked, given, requested normalize.URL) error {
	if c.Harm.Forbids(asked, given) == harm.ChildAbuse || c.Harm.Forbids(asked, requested) == harm.ChildAbuse {
		return errForbidden
	}
	for _, u := range slices.Compact([]normalize.URL{given, requested}) {
		if detail, unsafe := c.rules.Unsafe(u); unsafe {
			return fail(record.KindUnsafe, record.PhaseGuard, detail)
		}
		kind, allowed := c.Harm.Forbids(asked, u), c.rules.Allowed(u)
		if kind != harm.None && !allowed {
			return fail(record.KindUnsafe, record.PhaseGuard, kind.String())
		}
		res.ReplayAllowed = res.ReplayAllowed || allowed && (kind != harm.None || redact.Effect(u) != "")
	}
	return nil
}

// MayReuse reports whether today's safety rules would let every hop of an earlier visit pass.
func (c *Client) MayReuse(v *record.Visit, run *record.Run) bool {
	var asked normalize.URL
	var res Result
	for i, hop := range v.Hops {
		u, err := normalize.Parse(hop.URL)
		if i == 0 {
			asked = u
		}
		if err != nil || c.mayReplay(&res, asked, u, u) != nil || c.rules.Internal(u.Host) {
			return false
		}
		if addr, err := netip.ParseAddr(hop.Address); err == nil {
			if class := c.Path.Judge(addr); class != netpath.Public && class != netpath.Allowed {
				return false
			}
		}
	}
	res.stamp(run)
	return true
}

// elapsed is the time that a hop took, without that of a connection which it did not open.
func elapsed(t *record.Timing) float64 {
	switch {
	case t == nil:
		return 0
	case t.Reused:
		return t.FirstByte + t.Body
	}
	return t.DNS + t.Connect + t.TLS + t.FirstByte + t.Body
}

func ms(d time.Duration) float64 { return round(float64(d) / float64(time.Millisecond)) }

func round(ms float64) float64 { return stats.Round(ms, 2) }
