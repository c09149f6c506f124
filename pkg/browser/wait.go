package browser

import (
	"context"
	"net/http"
	"time"

	"pure.example/pure/pkg/record"
)

const (
	maxLoad       = 5 * time.Second // for the parts of a page
	refusalWait   = time.Second     // for a refusal that no signature knows as a challenge to move on
	maxChallenges = 4               // one that keeps coming back has turned the browser away
)

// step is an event in the loading of the page.
type step struct {
	kind   int
	status int
	page   record.Page
}

const (
	stepAsked = iota
	stepAnswered
	stepLoaded
	stepEnded
	stepTimedOut
)

func (t *tab) report(ctx context.Context, s step) {
	select {
	case t.steps <- s:
	case <-ctx.Done():
	}
}

// wait returns when the page has arrived, or will not.
func (t *tab) wait(ctx context.Context, forChallenge time.Duration) {
	// The guard's handshake and the browser's own come before an answer.
	forAnswer := 2*t.timeout + maxLoad
	timer, limit := time.NewTimer(forAnswer), time.After(2*(forAnswer+forChallenge))
	defer timer.Stop()
	last, challenges, answered := step{kind: stepAsked}, 0, false
	for {
		var s step
		select {
		case s = <-t.steps:
		case <-timer.C:
			s.kind = stepTimedOut
		case <-limit:
			s.kind = stepTimedOut
		case <-ctx.Done():
			s.kind = stepTimedOut
		}
		switch s.kind {
		case stepAsked:
			last = s
			timer.Reset(forAnswer)
		case stepAnswered:
			last, answered = s, true
			timer.Reset(maxLoad)
			if s.page.Kind == record.PageChallenge {
				timer.Reset(forChallenge)
			}
			challenges++
			if challenges == maxChallenges && !t.arrived.Load() {
				return
			}
		case stepLoaded:
			if t.arrived.Load() && last.kind == stepAnswered {
				return
			} else if last.kind == stepAnswered && last.page.Kind != record.PageChallenge {
				timer.Reset(refusalWait)
			}
		case stepEnded:
			if !answered && last.kind == stepAsked && s.status == 0 {
				t.guard.Fail(record.KindProtocol)
			}
			return
		default:
			if last.kind == stepAsked {
				t.guard.Fail(record.KindTimeout)
			}
			return
		}
	}
}

// mayPass reports whether a page may yet let the browser through.
func mayPass(status int, p record.Page) bool {
	return p.BotDefence() || p.Kind == "" && (status == http.StatusForbidden || status == http.StatusTooManyRequests ||
		status == http.StatusServiceUnavailable)
}
