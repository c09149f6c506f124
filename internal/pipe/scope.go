package pipe

import (
	"cmp"
	"fmt"

	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/provenance"
	"pure.example/pure/pkg/record"
)

// ScopeCheck refuses records of another scope.
type ScopeCheck struct {
	Scope  string
	trails provenance.Index
}

// Check returns a refusal for a record that any stage has written in another scope.
func (c *ScopeCheck) Check(r *record.Record) error {
	steps, err := c.trails.Add(r.Trail)
	for _, step := range steps {
		err = cmp.Or(err, CheckScope(step.Scope, c.Scope))
	}
	return err
}

// CheckScope returns a refusal unless the input belongs to the command's own scope.
func CheckScope(input, own string) error {
	if input == own {
		return nil
	}
	return &fault.Refusal{
		Gate:    "scope",
		Figures: fmt.Sprintf("the records belong to scope %q, and this command runs in %q", input, own),
		Hint:    "Give every stage the same --scope, or set scope in pure.yaml",
	}
}
