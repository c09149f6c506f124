package app

import (
	"context"
	"fmt"

	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/fetch"
	"pure.example/pure/pkg/harm"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/result"
)

func (a *App) screen(run *record.Run) harm.Screen {
	return harm.Screen{Set: a.harm, Rules: a.Rules, Run: run}
}

// loadThreats learns the scope's stored threats. A snapshot that is not in their index is read once, and added.
func (a *App) loadThreats(ctx context.Context) error {
	stored, unread, err := a.Store.Threats(a.Config.Scope)
	a.harm.Restore(stored)
	if err != nil || len(unread) == 0 {
		return err
	}
	var found harm.Set
	for _, snap := range unread {
		if err := a.readSnapshot(snap, func(r *record.Record) error { found.Learn(r); return ctx.Err() }); err != nil {
			return err
		}
	}
	a.harm.Restore(found.Lasting())
	return a.Store.AddThreats(a.Config.Scope, found.Lasting(), unread[len(unread)-1].Seq)
}

// screened skips the records that are, or lead to, a known threat. The store is read at the first
// record, when the stage before this one has stored its own threats.
func (a *App) screened(ctx context.Context, in record.Stream, run *record.Run) record.Stream {
	return a.screen(run).Apply(func(yield func(*record.Record, error) bool) {
		loaded := false
		for r, err := range in {
			if err == nil && !loaded {
				loaded, err = true, a.loadThreats(ctx)
			}
			if !yield(r, err) {
				return
			}
		}
	})
}

// refusingThreats is screened for records that a plan already holds. An engine would still request one
// that was skipped now, so the stream ends with a refusal.
func (a *App) refusingThreats(ctx context.Context, in record.Stream, run *record.Run) record.Stream {
	var planned int64 // given, less those that are still sound
	given := record.Tap(in, func(r *record.Record) {
		if r.Plan != nil {
			planned++
		}
	})
	passed := record.Tap(a.screened(ctx, given, run), func(r *record.Record) {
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

// learning wraps a stage that visits URLs. The client also learns the harmful ones that it is not
// given: the store's threats, those of other shards, and those that were filtered out after discover.
func (a *App) learning(client *fetch.Client, stage record.Stage) record.Stage {
	return func(ctx context.Context, in record.Stream, run *record.Run) record.Stream {
		client.Harm = a.screen(run)
		given := map[record.Trail]int64{}
		counted := record.Tap(in, func(r *record.Record) { given[r.Trail]++ })
		return stage(ctx, record.Then(counted, func() error { return a.learnFiltered(ctx, given) }), run)
	}
}

func (a *App) learnFiltered(ctx context.Context, given map[record.Trail]int64) error {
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
		if _, err := a.readStored(snapshot, func(r *record.Record) error { a.harm.Learn(r); return ctx.Err() }); err != nil {
			return err
		}
	}
	return a.loadThreats(ctx)
}
