package app

import (
	"context"
	"fmt"

	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/pvp"
	"pure.example/pure/pkg/record"
)

// Diff gives a record for each transition between two outputs of pvp.
func (a *App) Diff(ctx context.Context, oldFile, newFile string) error {
	return a.Produce(ctx, "diff", func(ctx context.Context, _ record.Stream, run *record.Run) record.Stream {
		c, err := a.compare(ctx, run, oldFile, newFile)
		if err != nil {
			return record.Fail(err)
		}
		for _, r := range c.Changes {
			run.Count(string(r.Diff.Change), 1)
		}
		run.Notef("%s compared, and %d only in the new run; %s; the median latency moved by %+.1f ms",
			record.Counted(c.Compared, "URL"), c.Added, record.Counted(len(c.Changes), "change"), c.MedianShift)
		if c.Regressions > 0 {
			run.Conclude(fault.Unexpectedf("%d of the changes are regressions\nAdd expect rules for those that the policy intends", c.Regressions))
		}
		return record.Of(c.Changes...)
	})
}

func (a *App) compare(ctx context.Context, run *record.Run, oldFile, newFile string) (*pvp.Comparison, error) {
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

func (a *App) newDiffer(ctx context.Context, run *record.Run, oldFile string) (*pvp.Differ, error) {
	rules, err := a.Config.Expect.Parse()
	if err != nil {
		return nil, err
	}
	d, err := pvp.NewDiffer(a.newSource(run).records(ctx, []string{oldFile}), rules)
	if err != nil {
		return nil, fmt.Errorf("the earlier run: %w", err)
	}
	return d, nil
}
