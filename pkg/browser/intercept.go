package browser

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/fetch"
	cdpio "github.com/chromedp/cdproto/io"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"

	"pure.example/pure/pkg/normalize"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/waf"
)

const (
	maxRequests = 500     // of a page or a frame
	maxDocument = 1 << 20 // after decompression; one byte more shows that it goes on
)

// intercept makes every request of a page, frame or worker wait for the guard.
func (t *tab) intercept(ctx context.Context, s *chromedp.Target) error {
	paused := cdp.Events(ctx, s, fetch.RequestPaused)
	go func() {
		requests := 0
		for e, err := range paused {
			if err != nil {
				return
			}
			page := e.FrameID == t.frame && e.ResourceType == network.ResourceTypeDocument
			switch u, err := normalize.Parse(e.Request.URL); {
			case e.ResponseStatusCode != 0 || e.ResponseErrorReason != "":
				go t.onResponse(ctx, s, &e, u, page)
			case err != nil || requests >= maxRequests || page && t.arrived.Load():
				go refuse(ctx, s, &e)
			default:
				requests++
				go t.onRequest(ctx, s, &e, u, page)
			}
		}
	}()
	_, err := cdp.Call(ctx, s, fetch.Enable, fetch.EnableParams{Patterns: []*fetch.RequestPattern{
		{RequestStage: fetch.RequestStageRequest},
		{RequestStage: fetch.RequestStageResponse, ResourceType: network.ResourceTypeDocument},
	}})
	return err
}

// refuse aborts a request, which leaves the page as it is.
func refuse(ctx context.Context, s *chromedp.Target, e *fetch.EventRequestPaused) {
	_, _ = cdp.Call(ctx, s, fetch.FailRequest,
		fetch.FailRequestParams{RequestID: e.RequestID, ErrorReason: network.ErrorReasonAborted})
}

func resume(ctx context.Context, s *chromedp.Target, e *fetch.EventRequestPaused) {
	_, _ = cdp.Call(ctx, s, fetch.ContinueRequest, fetch.ContinueRequestParams{RequestID: e.RequestID})
}

func (t *tab) onRequest(
	ctx context.Context, s *chromedp.Target, e *fetch.EventRequestPaused, u normalize.URL, page bool,
) {
	if page {
		t.report(ctx, step{kind: stepAsked})
	}
	instead, ok := t.guard.Admit(ctx, e.Request.Method, u, page)
	switch {
	case ok:
		t.relay.admitted.Store(u.HostPort(), true)
		resume(ctx, s, e)
	case instead != "":
		_, _ = cdp.Call(ctx, s, fetch.FulfillRequest, fetch.FulfillRequestParams{
			RequestID: e.RequestID, ResponseCode: http.StatusFound,
			ResponseHeaders: []*fetch.HeaderEntry{{Name: "Location", Value: instead}},
		})
	case page:
		t.report(ctx, step{kind: stepEnded})
	default:
		refuse(ctx, s, e)
	}
}

// onResponse shows the page's answer to the guard before any of its scripts can run.
func (t *tab) onResponse(
	ctx context.Context, s *chromedp.Target, e *fetch.EventRequestPaused, u normalize.URL, page bool,
) {
	if !page {
		resume(ctx, s, e)
		return
	}
	header, status := http.Header{}, int(e.ResponseStatusCode)
	for _, h := range e.ResponseHeaders {
		header.Add(h.Name, h.Value)
	}
	redirect := waf.Redirects(status, header)
	var body []byte
	failure := failureKind(e.ResponseErrorReason)
	if failure == "" && !redirect {
		body, failure = t.read(ctx, s, e)
	}
	if failure != "" {
		t.guard.Fail(failure)
		t.report(ctx, step{kind: stepEnded})
		return
	}
	known := t.guard.Document(u, status, header, body)
	shown := !redirect && len(body) > 0 &&
		strings.Contains(strings.ToLower(header.Get("Content-Type")+http.DetectContentType(body)), "html")
	switch {
	case redirect && known == record.Page{}:
		resume(ctx, s, e)
	case !shown, !mayPass(status, known) && (known != record.Page{} || status >= http.StatusBadRequest):
		t.report(ctx, step{kind: stepEnded, status: status})
	default:
		t.arrived.Store(!mayPass(status, known))
		t.report(ctx, step{stepAnswered, status, known})
		// The body has been taken, and decoded.
		kept := slices.DeleteFunc(e.ResponseHeaders, func(h *fetch.HeaderEntry) bool {
			return strings.EqualFold(h.Name, "Content-Encoding") || strings.EqualFold(h.Name, "Content-Length")
		})
		_, _ = cdp.Call(ctx, s, fetch.FulfillRequest, fetch.FulfillRequestParams{
			RequestID: e.RequestID, ResponseCode: e.ResponseStatusCode, ResponsePhrase: "-", ResponseHeaders: kept, Body: body,
		})
	}
}

// read returns the start of a body, or the kind of failure.
func (t *tab) read(ctx context.Context, s *chromedp.Target, e *fetch.EventRequestPaused) (body []byte, failure string) {
	stream, err := cdp.Call(ctx, s, fetch.TakeResponseBodyAsStream,
		fetch.TakeResponseBodyAsStreamParams{RequestID: e.RequestID})
	var chunk cdpio.ReadResult
	for err == nil && !chunk.EOF && len(body) <= maxDocument {
		chunk, err = cdp.Call(ctx, s, cdpio.Read,
			cdpio.ReadParams{Handle: stream.Stream, Size: int64(maxDocument + 1 - len(body))})
		body = append(body, chunk.Data...)
	}
	if err != nil {
		return nil, record.KindClosed
	}
	_, _ = cdp.Call(ctx, s, cdpio.Close, cdpio.CloseParams{Handle: stream.Stream})
	return body, ""
}

func failureKind(reason network.ErrorReason) string {
	switch reason {
	case "":
		return ""
	case network.ErrorReasonTimedOut:
		return record.KindTimeout
	case network.ErrorReasonConnectionReset:
		return record.KindReset
	case network.ErrorReasonConnectionClosed:
		return record.KindClosed
	}
	return record.KindProtocol
}
