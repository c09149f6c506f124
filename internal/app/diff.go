package app

import (
	"context"
	"errors"
	"fmt"

	"pure.example/pure/pkg/diff"
	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/report"
)

// Diff gives a record for each transition between two outputs of pvp.
func (a *App) Diff(ctx context.Context, oldFile, newFile string) error {
	return a.Produce(ctx, "diff", func(ctx context.Context, _ record.Stream, run *record.Run) record.Stream {
		c, err := a.compare(ctx, run, oldFile, newFile)
		if err != nil {
			return record.Fail(err)
		}
		section := c.Section()
		for kind, n := range section.Kinds {
			run.Count(kind, int64(n))
		}
		run.Notef("%s", report.ChangesText(section))
		var failures []error
		for _, f := range c.Findings(a.Config.MinCoverage) {
			failures = append(failures, fault.Unexpectedf("%s\n%s; %s", f.Title, f.Evidence, f.Remedy))
		}
		run.Conclude(errors.Join(failures...))
		return record.Of(c.Changes...)
	})
}

func (a *App) compare(ctx context.Context, run *record.Run, oldFile, newFile string) (*diff.Comparison, error) {
	d, err := a.newDiffer(ctx, run, oldFile)
	if err != nil {
		return nil, err
	}
	defer d.Close()
	if err := record.Each(a.newSource(run).records(ctx, []string{newFile}), d.Add); err != nil {
		return nil, err
	}
	return d.Finish()
}

func (a *App) newDiffer(ctx context.Context, run *record.Run, oldFile string) (*diff.Differ, error) {
	rules, err := a.Config.Expect.Parse()
	if err != nil {
		return nil, err
	}
	d, err := diff.NewDiffer(a.newSource(run).records(ctx, []string{oldFile}), rules)
	if err != nil {
		return nil, fmt.Errorf("the earlier run: %w", err)
	}
	return d, nil
}
