package browser

import (
	"context"
	_ "embed"
	"slices"
	"sync"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/go-json-experiment/json"

	"pure.example/pure/pkg/record"
)

//go:embed look.js
var lookScript string

const (
	quietTime = 300 * time.Millisecond // without a request, after which a loaded page is taken to be whole
	maxSettle = 3 * time.Second        // for the requests that follow the load event
)

// Load is what a page did when it was loaded whole.
type Load struct {
	Requests []Request
	Sockets  []string // the WebSockets that it tried to open; none was connected
	Errors   int      // uncaught exceptions
	Look     *Look    // nil if the page did not tell
}

// Request is one of a page's requests. Each redirect is a request of its own.
type Request struct {
	URL, Method string
	Type        network.ResourceType
	Status      int
	MediaType   string
	Error       string // Chromium's name for it
	Canceled    bool   // by the page or the guard
	Ended       bool
}

// Look is what a visitor sees of a page.
type Look struct {
	Text     string `json:"text"`
	Elements int    `json:"elements"`
	Styles   string `json:"styles"`

	LoadMS float64 `json:"load_ms"` // to the load event or, if that has not come, until now
}

// Load is Visit, and reports what the page requested and showed.
func (b *Browser) Load(ctx context.Context, engine record.Verdict, url string, guard BrowserGuard) (Load, error) {
	r := &recorder{byID: map[network.RequestID]*exchange{}}
	if _, err := b.open(ctx, engine, url, guard, r); err != nil {
		return Load{}, err
	}
	return r.result(), nil
}

// recorder collects the events of a page and its frames. Events of different kinds come in any order.
type recorder struct {
	mu        sync.Mutex
	load      Load
	order     []*exchange
	byID      map[network.RequestID]*exchange
	lastEvent time.Time
}

// exchange is a request, and the redirects that led to it.
type exchange struct {
	Request
	redirects []Request
}

// listen calls take, under the recorder's lock, for each event of one kind.
func listen[E any](ctx context.Context, r *recorder, s *chromedp.Target, kind cdp.Event[E], take func(E)) {
	events := cdp.Events(ctx, s, kind)
	go func() {
		for e, err := range events {
			if err != nil {
				return
			}
			r.mu.Lock()
			take(e)
			r.mu.Unlock()
		}
	}()
}

func (r *recorder) exchange(id network.RequestID) *exchange {
	r.lastEvent = time.Now()
	x := r.byID[id]
	if x == nil {
		x = new(exchange)
		if len(r.order) < 2*maxRequests {
			r.byID[id], r.order = x, append(r.order, x)
		}
	}
	return x
}

// attach starts to record a page, a frame or a worker, before any of its scripts runs.
func (r *recorder) attach(ctx context.Context, s *chromedp.Target) error {
	listen(ctx, r, s, network.RequestWillBeSent, func(e network.EventRequestWillBeSent) {
		x := r.exchange(e.RequestID)
		if e.RedirectResponse != nil {
			status := int(e.RedirectResponse.Status)
			x.redirects = append(x.redirects, Request{URL: x.URL, Method: x.Method, Type: x.Type, Status: status, Ended: true})
		}
		x.URL, x.Method, x.Type = e.Request.URL, e.Request.Method, e.Type
	})
	listen(ctx, r, s, network.ResponseReceived, func(e network.EventResponseReceived) {
		x := r.exchange(e.RequestID)
		x.Status, x.MediaType = int(e.Response.Status), e.Response.MimeType
	})
	listen(ctx, r, s, network.LoadingFinished, func(e network.EventLoadingFinished) {
		r.exchange(e.RequestID).Ended = true
	})
	listen(ctx, r, s, network.LoadingFailed, func(e network.EventLoadingFailed) {
		x := r.exchange(e.RequestID)
		x.Ended, x.Error, x.Canceled = true, e.ErrorText, e.Canceled
	})
	listen(ctx, r, s, runtime.ExceptionThrown, func(runtime.EventExceptionThrown) { r.load.Errors++ })
	listen(ctx, r, s, runtime.ConsoleAPICalled, r.noteSocket)

	_, err := cdp.Call(ctx, s, runtime.Enable, cdp.Empty{})
	if err == nil {
		_, err = cdp.Call(ctx, s, network.Enable, network.EnableParams{})
	}
	return err
}

// noteSocket takes in what sockets.js reports.
func (r *recorder) noteSocket(e runtime.EventConsoleAPICalled) {
	var url string
	if len(e.Args) == 2 && string(e.Args[0].Value) == `"pure-websocket"` && len(r.load.Sockets) < maxRequests &&
		json.Unmarshal(e.Args[1].Value, &url) == nil && !slices.Contains(r.load.Sockets, url) {
		r.load.Sockets = append(r.load.Sockets, url)
	}
}

// finish waits until the page has gone quiet, and then looks at it.
func (r *recorder) finish(ctx context.Context) {
	const poll = 20 * time.Millisecond
	for start := time.Now(); ctx.Err() == nil && time.Since(start) < maxSettle && !r.quiet(); {
		time.Sleep(poll)
	}
	ctx, cancel := context.WithTimeout(ctx, maxSettle)
	defer cancel()
	res, err := chromedp.Call(ctx, runtime.Evaluate,
		runtime.EvaluateParams{Expression: lookScript, ReturnByValue: new(true)})
	var look Look
	if err == nil && res.ExceptionDetails == nil && json.Unmarshal(res.Result.Value, &look) == nil {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.load.Look = &look
	}
}

func (r *recorder) quiet() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	waiting := func(x *exchange) bool {
		script := x.Type == network.ResourceTypeScript
		return !x.Ended && (script || x.Status == 0 && (x.Type == network.ResourceTypeXHR ||
			x.Type == network.ResourceTypeFetch || x.Type == network.ResourceTypeStylesheet))
	}
	return time.Since(r.lastEvent) > quietTime && !slices.ContainsFunc(r.order, waiting)
}

// freeze copies the requests, since closing the tab cancels those that are open.
func (r *recorder) freeze() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, x := range r.order {
		r.load.Requests = append(append(r.load.Requests, x.redirects...), x.Request)
	}
}

func (r *recorder) result() Load {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.load
}
