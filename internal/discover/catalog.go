package discover

import (
	"context"
	"time"

	"pure.example/pure/internal/env"
	"pure.example/pure/internal/index"
	"pure.example/pure/internal/pipe"
	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/filter"
	"pure.example/pure/pkg/record"
)

// Catalog writes the scope's stored findings, merged and ranked.
func Catalog(ctx context.Context, e *env.Env, f filter.Filter) error {
	ranked, err := newRanking(e, f)
	if err != nil {
		return err
	}
	pipe.LimitMemory()
	stage := func(ctx context.Context, _ record.Stream, run *record.Run) record.Stream {
		read, err := index.Catalog.Read(ctx, e, time.Time{}, ranked.AddRecord)
		if err != nil {
			return record.Fail(err)
		}
		if len(read.Inputs) == 0 {
			return record.Fail(fault.Errorf("scope %s has stored no URLs yet", run.Scope).
				WithHint("Run `pure discover` first, or give another --scope"))
		}
		for _, input := range read.Inputs {
			run.AddInput(input)
		}
		ranked.CountFuture(read.Future)
		return ranked.records(ctx, run)
	}
	return pipe.Produce(ctx, e, record.StageCatalog, stage)
}
