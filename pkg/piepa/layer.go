package piepa

import (
	"context"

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

// itemSet returns the items that the findings name.
func itemSet(findings []Finding) map[string]bool {
	named := map[string]bool{}
	for _, f := range findings {
		named[f.Item] = true
	}
	return named
}

// FailAll gives every change the same problem.
func FailAll(changes []Change, problem error) []Finding {
	findings := make([]Finding, len(changes))
	for i, c := range changes {
		findings[i] = Finding{c.Item, problem.Error()}
	}
	return findings
}

func items(changes []Change) []string {
	names := make([]string, len(changes))
	for n, c := range changes {
		names[n] = c.Item
	}
	return names
}
