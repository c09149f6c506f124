package fetch

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"maps"
	"net/http"
	"slices"
	"sync"
	"time"

	"pure.example/pure/pkg/netpath"
	"pure.example/pure/pkg/normalize"
	"pure.example/pure/pkg/record"
)

const (
	maxOrigins   = 64 // that one page may contact
	maxDocuments = 2 * maxHops
)

// BrowserGuard watches one visit in a browser. It puts each request under the safety rules, verifies each
// origin with a handshake of its own, and records the pages as Visit would have.
// It is safe for concurrent use.
type BrowserGuard struct {
	c     *Client
	req   Request
	asked normalize.URL

	mu      sync.Mutex
	res     Result
	origins map[string]func() (record.Hop, error)
	hosts   []string
	refused map[string]*record.Failure // by URL
	pending *record.Hop                // the page's request that has no answer yet
	err     error
	ended   bool
}

// NewBrowserGuard returns the guard for one visit to a record's URL.
func (c *Client) NewBrowserGuard(r *record.Record, req Request) *BrowserGuard {
	g := &BrowserGuard{c: c, req: req.For(r), origins: map[string]func() (record.Hop, error){}}
	g.refused = map[string]*record.Failure{}
	g.asked, _ = normalize.Parse(r.URL)
	g.res.Path, g.res.Depth = c.Path.String(), DepthFetch
	return g
}

// Again returns the guard for another visit to the same URL, which need not verify the same origins again.
func (g *BrowserGuard) Again() *BrowserGuard {
	g.mu.Lock()
	defer g.mu.Unlock()
	next := &BrowserGuard{c: g.c, req: g.req, asked: g.asked, origins: maps.Clone(g.origins)}
	next.refused, next.res.Path, next.res.Depth = map[string]*record.Failure{}, g.res.Path, g.res.Depth
	return next
}

// Admit reports whether the browser may request u; page says that it is the page itself. Where a
// page's URL holds a secret, instead is the URL to go to. A page that is refused ends the visit.
func (g *BrowserGuard) Admit(ctx context.Context, method string, u normalize.URL, page bool) (instead string, ok bool) {
	clean, cleaned := g.c.rules.Clean(u, g.req.Opaque && page)
	hop := record.Hop{Host: u.Host}
	g.mu.Lock()
	// What a challenge sends holds tokens that were made for this browser, and nobody's secret.
	status := g.res.LastHop().Status
	challenged := g.res.Page.BotDefence() || status >= http.StatusBadRequest
	judged := u
	if challenged {
		judged = clean.WithoutQuery()
	}
	err := g.c.mayReplay(&g.res, g.asked, judged, clean)
	if err == nil && len(g.res.Hops) >= maxDocuments {
		err = fail(record.KindRedirectLoop, record.PhaseRedirect, "")
	}
	g.mu.Unlock()
	switch {
	case err != nil:
	case challenged:
		hop, err = g.verifyOrigin(ctx, u)
	case cleaned && page:
		return clean.String(), false
	case cleaned || method != http.MethodGet && method != http.MethodHead:
		err = fail(record.KindUnsafe, record.PhaseGuard, "the page sends data")
	default:
		hop, err = g.verifyOrigin(ctx, u)
	}

	g.mu.Lock()
	defer g.mu.Unlock()
	if g.ended {
		return "", false
	}
	if page && !errors.Is(err, errForbidden) {
		hop.URL = clean.String()
		g.pending = &hop
	}
	if _, ofHost := errors.AsType[*netpath.Error](err); err != nil && ctx.Err() == nil && (page || !ofHost) {
		g.err = cmp.Or(g.err, err)
	}
	if failure, ok := errors.AsType[*netpath.Error](err); ok {
		g.refused[u.String()] = failure.Failure()
	}
	if err == nil && !slices.Contains(g.hosts, u.Host) {
		g.hosts = append(g.hosts, u.Host)
	}
	return "", err == nil
}

// Refusal returns why Admit did not let u pass, or nil.
func (g *BrowserGuard) Refusal(u normalize.URL) *record.Failure {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.refused[u.String()]
}

// verifyOrigin makes one handshake with each origin, as Chromium reports too little of a certificate.
func (g *BrowserGuard) verifyOrigin(ctx context.Context, u normalize.URL) (record.Hop, error) {
	g.mu.Lock()
	check := g.origins[u.Origin()]
	if check == nil && len(g.origins) < maxOrigins {
		check = sync.OnceValues(func() (record.Hop, error) { return g.c.Handshake(ctx, g.req, u) })
		g.origins[u.Origin()] = check
	}
	g.mu.Unlock()
	if check == nil {
		return record.Hop{Host: u.Host}, fail(record.KindRedirectLoop, record.PhaseRedirect, "too many hosts")
	}
	if g.c.hosts.paused(u.Host) {
		return record.Hop{Host: u.Host}, errPaused
	}
	return check()
}

// Document takes in the answer to the page's request, and returns what it is.
func (g *BrowserGuard) Document(u normalize.URL, status int, header http.Header, body []byte) record.Page {
	p, _ := readPage(header, bytes.NewReader(body), maxBody)
	p.facts = nil // a browser may get another body than the plain client of a second try
	if wait, paused := retryAfter(status, header, time.Now()); paused {
		g.c.hosts.pause(u.Host, wait)
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.ended || g.pending == nil {
		return record.Page{}
	}
	hop := *g.pending
	hop.Status, hop.Timing = status, nil // a browser's timings are mostly its own work
	g.res.Hops, g.pending = append(g.res.Hops, hop), nil
	logHop(&hop, nil)
	g.res.setPage(p)
	g.c.identify(&g.res, g.asked, u, status)
	return g.res.Page
}

// Fail says that the page's request got no answer.
func (g *BrowserGuard) Fail(kind string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.pending == nil && len(g.res.Hops) == 0 {
		g.pending = &record.Hop{URL: g.asked.String(), Host: g.asked.Host}
	}
	g.err = cmp.Or(g.err, fail(kind, record.PhaseResponse, "in the browser"))
}

// Result ends the guard, and returns the visit as VisitRecord does. b names the browser.
func (g *BrowserGuard) Result(ctx context.Context, b record.Browser, run *record.Run) (*Result, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.ended = true
	res := g.res
	if g.err != nil && g.pending != nil {
		res.setPage(page{})
		res.Hops = append(res.Hops, *g.pending)
	}
	b.Hosts = slices.Sorted(slices.Values(g.hosts))
	res.Browser = &b
	res.stamp(run)
	return res.end(ctx, g.err)
}

// BorrowTiming gives a browser's visit the first hop's timing from a plain visit to the same URL.
func (res *Result) BorrowTiming(plain *record.Visit) {
	if len(res.Hops) > 0 && len(plain.Hops) > 0 && plain.Hops[0].Status != 0 {
		res.Hops[0].Timing = plain.Hops[0].Timing
	}
}
