package pipe

import (
	"context"
	"fmt"

	"pure.example/pure/internal/env"
	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/fetch"
	"pure.example/pure/pkg/harm"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/result"
)

// Screened skips the records that are, or lead to, a known threat. The store is read at the first
// record, when the stage before this one has stored its own threats.
func Screened(ctx context.Context, e *env.Env, in record.Stream, run *record.Run) record.Stream {
	return e.Screen(run).Apply(func(yield func(*record.Record, error) bool) {
		loaded := false
		for r, err := range in {
			if err == nil && !loaded {
				loaded, err = true, e.LoadThreats(ctx)
			}
			if !yield(r, err) {
				return
			}
		}
	})
}

// RefusingThreats is screened for records that a plan already holds. An engine would still request one
// that was skipped now, so the stream ends with a refusal.
func RefusingThreats(ctx context.Context, e *env.Env, in record.Stream, run *record.Run) record.Stream {
	var planned int64 // given, less those that are still sound
	given := record.Tap(in, func(r *record.Record) {
		if r.Plan != nil {
			planned++
		}
	})
	passed := record.Tap(Screened(ctx, e, given, run), func(r *record.Record) {
		if r.Plan != nil && harm.Of(r.Skip) == harm.None {
			planned--
		}
	})
	return record.Then(passed, func() error {
		if planned == 0 {
			return nil
		}
		return &fault.Refusal{
			Gate:    "threat",
			Figures: fmt.Sprintf("the plan has %s that the logs mark as harmful", result.Counted(planned, "URL")),
			Hint:    "Make the plan again, which leaves out what is harmful",
		}
	})
}

// Learning wraps a stage that visits URLs. The client also learns the harmful ones that it is not
// given: the store's threats, those of other shards, and those that were filtered out after discover.
func Learning(e *env.Env, client *fetch.Client, stage record.Stage) record.Stage {
	return func(ctx context.Context, in record.Stream, run *record.Run) record.Stream {
		client.Harm = e.Screen(run)
		given := map[record.Trail]int64{}
		counted := record.Tap(in, func(r *record.Record) { given[r.Trail]++ })
		return stage(ctx, record.Then(counted, func() error { return learnFiltered(ctx, e, given) }), run)
	}
}

func learnFiltered(ctx context.Context, e *env.Env, given map[record.Trail]int64) error {
	missing := map[string]int64{} // by snapshot
	for trail, n := range given {
		steps, _ := trail.Steps() // the reader has parsed them
		for _, step := range steps {
			if step.Stage != record.StageDiscover && step.Stage != record.StageCatalog {
				continue
			}
			if _, known := missing[step.Snapshot]; !known {
				missing[step.Snapshot] = step.Of
			}
			missing[step.Snapshot] -= n
		}
	}
	for snapshot, n := range missing {
		if n <= 0 {
			continue
		}
		if _, err := e.ReadStored(snapshot, func(r *record.Record) error { e.Harm.Learn(r); return ctx.Err() }); err != nil {
			return err
		}
	}
	return e.LoadThreats(ctx)
}
