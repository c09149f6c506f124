package piepa

import (
	"context"
	"time"
)

// maxFailures is how many reads in a row may fail before Poll gives up.
const maxFailures = 3

// Poll calls check until it has no findings or wait has passed, and returns its last answer.
func Poll(ctx context.Context, wait time.Duration, check func() ([]Finding, error)) ([]Finding, error) {
	began, failures := time.Now(), 0
	for {
		asked := time.Now()
		findings, err := check()
		failures++
		if err == nil {
			failures = 0
		}
		if err == nil && len(findings) == 0 || failures == maxFailures || time.Since(began) > wait {
			return findings, err
		}
		// The pause starts short and grows, and is never less than a check takes, to spare a slow server.
		pause := min(max(25*time.Millisecond, time.Since(began)/10, time.Since(asked)), 2*time.Second)
		if err != nil {
			pause = max(pause, 250*time.Millisecond)
		}
		select {
		case <-ctx.Done():
			return findings, context.Cause(ctx)
		case <-time.After(pause):
		}
	}
}

// pollUntil is Poll for a check that has no findings to give.
func pollUntil(ctx context.Context, wait time.Duration, done func() (bool, error)) (bool, error) {
	pending, err := Poll(ctx, wait, func() ([]Finding, error) {
		ok, err := done()
		if ok {
			return nil, err
		}
		return []Finding{{}}, err
	})
	return len(pending) == 0, err
}
