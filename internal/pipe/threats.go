package pipe

import (
	"context"
	"fmt"

	"pure.example/pure/internal/env"
	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/fetch"
	"pure.example/pure/pkg/harm"
	"pure.example/pure/pkg/provenance"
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

// RefusingThreats is Screened for records that a plan already holds. An engine would still request one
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

// WithHarmSet wraps a stage that visits URLs. The client also learns the harmful ones that it is not
// given: the store's threats, those of other shards, and those that were filtered out after discover.
func WithHarmSet(e *env.Env, client *fetch.Client, stage record.Stage) record.Stage {
	return func(ctx context.Context, in record.Stream, run *record.Run) record.Stream {
		client.Harm = e.Screen(run)
		var trails provenance.Index
		given := record.Tap(in, func(r *record.Record) { _, _ = trails.Add(r.Trail) }) // the reader has parsed it
		return stage(ctx, record.Then(given, func() error { return learnFiltered(ctx, e, &trails) }), run)
	}
}

// learnFiltered reads the catalogs of which only some records came, and then the stored threats.
func learnFiltered(ctx context.Context, e *env.Env, trails *provenance.Index) error {
	learn := func(r *record.Record) error {
		e.Harm.Learn(r)
		return ctx.Err()
	}
	for _, run := range trails.Runs() {
		if run.Records < run.Of && (run.Stage == record.StageDiscover || run.Stage == record.StageCatalog) {
			if _, err := e.ReadStored(run.Snapshot, learn); err != nil {
				return err
			}
		}
	}
	return e.LoadThreats(ctx)
}
