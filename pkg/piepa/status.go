package piepa

import (
	"context"

	"pure.example/pure/pkg/fault"
)

// Status is the result of comparing a journal with the live bench.
type Status struct {
	*Journal // nil if the bench is not isolated
	Findings []Finding
	Unread   error // why a part of the bench could not be compared
}

// Status compares the journal with the live bench. It changes nothing.
func (c *Controller) Status(ctx context.Context, file string) (*Status, error) {
	f, err := c.find(ctx, file)
	if err != nil {
		return nil, err
	}
	if f.Journal == nil {
		if j := c.unended(); j != nil {
			return nil, errNoJournal(j)
		}
		return &Status{}, nil
	}
	status := &Status{Journal: f.Journal}
	status.Findings, status.Unread = f.bench.inspect(ctx, f.Journal, true)
	return status, nil
}

// Verdict returns nil for a bench that is in service, or wholly isolated.
func (s *Status) Verdict() error {
	switch {
	case s.Journal == nil:
		return nil
	case s.Phase == PhaseRestoring:
		return fault.Unrestoredf("a restore has begun and not finished").WithHint("Run `pure piepa restore`")
	case s.Phase != PhaseIsolated:
		return fault.Unexpectedf("an apply has begun and not finished").
			WithHint("If it has ended, run `pure piepa restore`")
	}
	return checkError(s.Findings, s.Unread)
}
