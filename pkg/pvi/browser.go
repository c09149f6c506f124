package pvi

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"

	"pure.example/pure/pkg/browser"
	"pure.example/pure/pkg/fetch"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/verbose"
)

// maxRefusals is how many URLs in a row a host may refuse to both browsers before its others are not
// tried. Each can take two waits for a challenge.
const maxRefusals = 3

// browserTally is what a run remembers of its visits in the browser.
type browserTally struct {
	mu       sync.Mutex
	refusals map[string]int // by host, in a row
	untried  int
	why      error
}

// refusedAsBot reports whether a browser might get further than the visit did.
func refusedAsBot(r *record.Record, v *record.Visit) bool {
	if v.Failure != nil { // a site that wants its cookie back causes a redirect loop
		return v.Failure.Kind == record.KindRedirectLoop
	}
	return v.Page.BotDefence() || v.Page.Kind == "" && v.Status == http.StatusForbidden && !r.ObservedOrigin()
}

// escalate tries the browsers in turn. Where none gets further, the plain visit stands.
func (s *stage) escalate(ctx context.Context, r *record.Record, plain *fetch.Result) (*fetch.Result, []string, error) {
	refused := []string{"http: " + refusal(&plain.Visit)}
	if s.browserTally.alwaysRefuses(r.Host) {
		return plain, append(refused,
			fmt.Sprintf("browser: not tried, as the host turned it away %d times", maxRefusals)), nil
	}
	for _, engine := range []record.Verdict{record.VerdictBrowser, record.VerdictStealth} {
		verbose.Log("trying a browser", "host", r.Host, "engine", engine, "after", refused[len(refused)-1])
		guard := s.Client.NewBrowserGuard(r, s.request)
		used, err := s.Browser.Visit(ctx, engine, r.URL, guard)
		if errors.Is(err, browser.ErrUnavailable) {
			s.browserTally.noteUntried(err)
			return plain, nil, nil
		} else if err != nil {
			return nil, nil, err
		}
		res, err := guard.Result(ctx, used, s.run)
		if err == nil {
			err = firewallSeen(&res.Visit, s.Client.Classifier.OwnPattern())
		}
		if err != nil {
			return nil, nil, err
		}
		if gotFurther(&res.Visit) {
			s.browserTally.note(r.Host, false)
			res.BorrowTiming(&plain.Visit)
			return res, refused, nil
		}
		refused = append(refused, string(engine)+": "+refusal(&res.Visit))
	}
	s.browserTally.note(r.Host, true)
	return plain, refused, nil
}

// gotFurther reports whether a browser's visit says more of the URL than that it was refused too.
func gotFurther(v *record.Visit) bool {
	if v.Failure != nil {
		return fetch.SafetyReason(v.Failure) != ""
	}
	return !v.Page.BotDefence() &&
		(v.Page.Kind != "" || v.Status < http.StatusBadRequest || v.Status == http.StatusNotFound)
}

func refusal(v *record.Visit) string {
	switch {
	case v.Failure != nil:
		return v.Failure.Kind
	case v.Page.Kind != "":
		return string(v.Page.Kind) + " " + v.Page.Name
	}
	return fmt.Sprint(v.Status)
}

func (t *browserTally) alwaysRefuses(host string) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.refusals[host] >= maxRefusals
}

func (t *browserTally) note(host string, refused bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.refusals == nil {
		t.refusals = map[string]int{}
	}
	t.refusals[host]++
	if !refused {
		delete(t.refusals, host)
	}
}

func (t *browserTally) noteUntried(why error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.untried, t.why = t.untried+1, why
}

func (t *browserTally) report(run *record.Run) {
	if t.untried > 0 {
		run.Count("untried", int64(t.untried))
		browser.NoteUntried(run, t.untried, t.why)
	}
}
