package fetch

import (
	"bytes"
	"cmp"
	"context"
	"errors"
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

// BrowserGuard goes with a browser's visit. It puts each request under the safety rules, verifies each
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
	pending *record.Hop // the page's request that has no answer yet
	err     error
	over    bool
}

// NewBrowserGuard returns the guard for one visit to a record's URL.
func (c *Client) NewBrowserGuard(r *record.Record, req Request) *BrowserGuard {
	e := &BrowserGuard{c: c, req: req.For(r), origins: map[string]func() (record.Hop, error){}}
	e.asked, _ = normalize.Parse(r.URL)
	e.res.Path, e.res.Depth = c.Path.String(), DepthFetch
	return e
}

// Admit reports whether the browser may request u; page says that it is the page itself. Where a
// page's URL holds a secret, instead is the URL to go to. A page that is refused ends the visit.
func (e *BrowserGuard) Admit(ctx context.Context, method string, u normalize.URL, page bool) (instead string, ok bool) {
	clean, cleaned := e.c.rules.Clean(u, e.req.Opaque && page)
	hop := record.Hop{Host: u.Host}
	e.mu.Lock()
	// What a challenge sends holds tokens that were made for this browser, and nobody's secret.
	status := e.res.LastHop().Status
	challenged := e.res.Page.BotDefence() || status >= http.StatusBadRequest
	judged := u
	if challenged {
		judged = clean.WithoutQuery()
	}
	err := e.c.mayReplay(&e.res, e.asked, judged, clean)
	if err == nil && len(e.res.Hops) >= maxDocuments {
		err = fail(record.KindRedirectLoop, record.PhaseRedirect, "")
	}
	e.mu.Unlock()
	switch {
	case err != nil:
	case challenged:
		hop, err = e.reach(ctx, u)
	case cleaned && page:
		return clean.String(), false
	case cleaned || method != http.MethodGet && method != http.MethodHead:
		err = fail(record.KindUnsafe, record.PhaseGuard, "the page sends data")
	default:
		hop, err = e.reach(ctx, u)
	}

	e.mu.Lock()
	defer e.mu.Unlock()
	if e.over {
		return "", false
	}
	if page && !errors.Is(err, errForbidden) {
		hop.URL = clean.String()
		e.pending = &hop
	}
	if _, ofHost := errors.AsType[*netpath.Error](err); err != nil && ctx.Err() == nil && (page || !ofHost) {
		e.err = cmp.Or(e.err, err)
	}
	if err == nil && !slices.Contains(e.hosts, u.Host) {
		e.hosts = append(e.hosts, u.Host)
	}
	return "", err == nil
}

// reach checks an origin once. A browser tells too little of a certificate to judge by.
func (e *BrowserGuard) reach(ctx context.Context, u normalize.URL) (record.Hop, error) {
	e.mu.Lock()
	check := e.origins[u.Origin()]
	if check == nil && len(e.origins) < maxOrigins {
		check = sync.OnceValues(func() (record.Hop, error) { return e.c.Handshake(ctx, e.req, u) })
		e.origins[u.Origin()] = check
	}
	e.mu.Unlock()
	if check == nil {
		return record.Hop{Host: u.Host}, fail(record.KindRedirectLoop, record.PhaseRedirect, "too many hosts")
	}
	if e.c.hosts.paused(u.Host) {
		return record.Hop{Host: u.Host}, fail(record.KindRateLimited, record.PhaseWait, "not tried, as the host asked for a pause with Retry-After")
	}
	return check()
}

// Document takes in the answer to the page's request, and returns what it is.
func (e *BrowserGuard) Document(u normalize.URL, status int, header http.Header, body []byte) record.Page {
	p, _ := readPage(header, bytes.NewReader(body))
	if wait, paused := retryAfter(status, header, time.Now()); paused {
		e.c.hosts.pause(u.Host, wait)
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.over || e.pending == nil {
		return record.Page{}
	}
	hop := *e.pending
	hop.Status, hop.Timing = status, nil // a browser's timings are mostly its own work
	e.res.Hops, e.pending = append(e.res.Hops, hop), nil
	e.res.page(p)
	e.c.identify(&e.res, e.asked, u, status)
	return e.res.Page
}

// Fail says that the page's request got no answer.
func (e *BrowserGuard) Fail(kind string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.pending == nil && len(e.res.Hops) == 0 {
		e.pending = &record.Hop{URL: e.asked.String(), Host: e.asked.Host}
	}
	e.err = cmp.Or(e.err, fail(kind, record.PhaseResponse, "in the browser"))
}

// Result ends the guard, and returns the visit as VisitRecord does. b names the browser.
func (e *BrowserGuard) Result(ctx context.Context, b record.Browser, run *record.Run) (*Result, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.over = true
	res := e.res
	if e.err != nil && e.pending != nil {
		res.page(page{})
		res.Hops = append(res.Hops, *e.pending)
	}
	b.Hosts = slices.Sorted(slices.Values(e.hosts))
	res.Browser = &b
	res.stamp(run)
	return res.end(ctx, e.err)
}

// BorrowTiming gives a browser's visit the first hop's timing from a plain visit to the same URL.
func (res *Result) BorrowTiming(plain *record.Visit) {
	if len(res.Hops) > 0 && len(plain.Hops) > 0 && plain.Hops[0].Status != 0 {
		res.Hops[0].Timing = plain.Hops[0].Timing
	}
}
