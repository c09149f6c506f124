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
	Does string         `json:"does"` // a description for the user
	Was  jsontext.Value `json:"was"`  // what the layer needs to undo it
}

// Finding is an item that is not as it should be.
type Finding struct{ Item, Problem string }

// Layer is a part of the bench that can be isolated: the pods or the routes. Its calls set their own
// deadlines.
type Layer interface {
	// Survey returns the changes that would isolate the layer, or refuses. It only reads.
	Survey(context.Context) ([]Change, error)
	// CheckPermissions finds out whether the changes would be allowed. It changes nothing.
	CheckPermissions(context.Context, []Change) error
	// Apply asks for the changes. Once it has returned, none of its calls is still under way.
	Apply(context.Context, []Change) error
	// Verify returns what keeps the layer from being isolated.
	Verify(context.Context, []Change) ([]Finding, error)
	// Undo reverts the items that are still as Apply left them, waits until they work, and returns the items
	// that are not restored.
	Undo(context.Context, []Change) []Finding
}

// Lines formats findings for a message, each on a line of its own.
func Lines(findings []Finding) string {
	lines := make([]string, len(findings))
	for i, f := range findings {
		lines[i] = f.Item + ": " + f.Problem
	}
	return "\n" + record.Listed(lines)
}

// FailAll gives every change the same problem.
func FailAll(changes []Change, problem error) []Finding {
	findings := make([]Finding, len(changes))
	for i, c := range changes {
		findings[i] = Finding{c.Item, problem.Error()}
	}
	return findings
}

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
