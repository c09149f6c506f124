package results

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"pure.example/pure/internal/env"
	"pure.example/pure/internal/pipe"
	"pure.example/pure/pkg/diff"
	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/report"
	"pure.example/pure/pkg/result"
)

// Diff gives a record for each transition between two outputs of pvp.
func Diff(ctx context.Context, e *env.Env, oldFile, newFile string) error {
	switch was, err := readResult(ctx, e, oldFile); {
	case err != nil:
		return err
	case was.Grade != nil:
		return diffGrades(ctx, e, was.Grade, newFile)
	case was.Cost != nil:
		return diffCosts(ctx, e, &was, newFile)
	}
	pipe.LimitMemory()
	return pipe.Produce(ctx, e, "diff", func(ctx context.Context, _ record.Stream, run *record.Run) record.Stream {
		return func(yield func(*record.Record, error) bool) {
			d, err := newDiffer(e, pipe.NewSource(e, run).Records(ctx, []string{oldFile}))
			if err == nil {
				defer d.Close()
				err = compare(ctx, e, run, d, newFile)
			}
			if err != nil {
				yield(nil, err)
				return
			}
			d.Changes()(yield)
		}
	})
}

// compare gives d the new run, and leaves the comparison's figures and exit on run.
func compare(ctx context.Context, e *env.Env, run *record.Run, d *diff.Differ, newFile string) error {
	if err := record.Each(pipe.NewSource(e, run).Records(ctx, []string{newFile}), d.Add); err != nil {
		return err
	}
	c, err := d.Finish()
	if err != nil {
		return err
	}
	section := c.Section()
	for kind, n := range section.Kinds {
		run.Count(kind, int64(n))
	}
	run.Notef("%s", report.ChangesText(section))
	for _, line := range c.CostChanges {
		run.Notef("%s", line)
	}
	run.Conclude(findingsError(c.Findings(e.Config.MinCoverage)))
	return nil
}

// findingsError returns the error that gives exit 5, or nil if a comparison found nothing.
func findingsError(found []result.Finding) error {
	var all []error
	for _, f := range found {
		hint := strings.TrimPrefix(f.Evidence+"; "+f.Remedy, "; ")
		all = append(all, fault.Unexpectedf("%s", f.Title).WithHint("%s", hint))
	}
	return errors.Join(all...)
}

// newDiffer reads the earlier run. Close the differ after use.
func newDiffer(e *env.Env, before record.Stream) (*diff.Differ, error) {
	rules, err := e.Config.Expect.Parse()
	if err != nil {
		return nil, err
	}
	d, err := diff.NewDiffer(before, rules, e.Config.MinCoverage)
	if err != nil {
		return nil, fmt.Errorf("the earlier run: %w", err)
	}
	return d, nil
}
