package results

import (
	"context"
	"errors"
	"fmt"

	"pure.example/pure/internal/env"
	"pure.example/pure/internal/pipe"
	"pure.example/pure/pkg/diff"
	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/report"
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
			d, err := newDiffer(ctx, e, run, oldFile)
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
	var failures []error
	for _, f := range c.Findings(e.Config.MinCoverage) {
		failures = append(failures, fault.Unexpectedf("%s", f.Title).WithHint("%s; %s", f.Evidence, f.Remedy))
	}
	run.Conclude(errors.Join(failures...))
	return nil
}

func newDiffer(ctx context.Context, e *env.Env, run *record.Run, oldFile string) (*diff.Differ, error) {
	rules, err := e.Config.Expect.Parse()
	if err != nil {
		return nil, err
	}
	d, err := diff.NewDiffer(pipe.NewSource(e, run).Records(ctx, []string{oldFile}), rules, e.Config.MinCoverage)
	if err != nil {
		return nil, fmt.Errorf("the earlier run: %w", err)
	}
	return d, nil
}
