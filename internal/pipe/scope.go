package pipe

import (
	"fmt"

	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/record"
)

// ScopeCheck refuses records of another scope.
type ScopeCheck struct {
	Scope  string
	passed map[record.Trail]bool
}

func (c *ScopeCheck) Check(r *record.Record) error {
	if c.passed[r.Trail] {
		return nil
	}
	steps, err := r.Trail.Steps()
	if err != nil {
		return err
	}
	for _, step := range steps {
		if err := CheckScope(step.Scope, c.Scope); err != nil {
			return err
		}
	}
	if c.passed == nil {
		c.passed = map[record.Trail]bool{}
	}
	c.passed[r.Trail] = true
	return nil
}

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
