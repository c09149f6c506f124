package piepa

import (
	"context"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"pure.example/pure/pkg/record"
)

// Change is one reversible change of the bench.
type Change struct {
	Item string         `json:"item"` // its name, unique on the bench
	Does string         `json:"does"` // in words
	Was  jsontext.Value `json:"was"`  // what the layer needs to undo it
}

// Finding is an item that is not as it should be.
type Finding struct{ Item, Problem string }

// Layer is the pods or the routes. Its calls have deadlines of their own.
type Layer interface {
	// Survey returns the changes that would isolate the layer, or refuses. It only reads.
	Survey(context.Context) ([]Change, error)
	// Permit finds out whether the changes would be allowed. It changes nothing.
	Permit(context.Context, []Change) error
	// Apply asks for the changes. Once it has returned, none of its calls is still under way.
	Apply(context.Context, []Change) error
	// Verify returns what keeps the layer from being isolated.
	Verify(context.Context, []Change) ([]Finding, error)
	// Undo takes back what is as Apply left it, waits until it works, and returns what is not back.
	Undo(context.Context, []Change) []Finding
}

// Lines returns findings for a message, each on a line of its own.
func Lines(findings []Finding) string {
	lines := make([]string, len(findings))
	for i, f := range findings {
		lines[i] = f.Item + ": " + f.Problem
	}
	return "\n" + record.Listed(lines)
}

// All returns one finding for each change.
func All(changes []Change, problem error) []Finding {
	findings := make([]Finding, len(changes))
	for i, c := range changes {
		findings[i] = Finding{c.Item, problem.Error()}
	}
	return findings
}

// mostFailures is how many reads in a row may fail before a wait gives up.
const mostFailures = 3

// Settle calls look until it finds nothing or wait has passed, and returns its last answer.
func Settle(ctx context.Context, wait time.Duration, look func() ([]Finding, error)) ([]Finding, error) {
	began, failures := time.Now(), 0
	for {
		asked := time.Now()
		findings, err := look()
		if failures++; err == nil {
			failures = 0
		}
		if err == nil && len(findings) == 0 || failures == mostFailures || time.Since(began) > wait {
			return findings, err
		}
		// Soon at first, and never so often that looking slows the server down.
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
