package app

import (
	"context"

	"pure.example/pure/pkg/fetch"
	"pure.example/pure/pkg/record"
)

// learning wraps a stage that visits URLs. The client also learns the harmful ones that it is not
// given: those of other shards, and those that were filtered out since discover stored them here.
func (a *App) learning(client *fetch.Client, stage record.Stage) record.Stage {
	a.Shard.others = client.Learn
	return func(ctx context.Context, in record.Stream, run *record.Run) record.Stream {
		given := map[record.Trail]int64{}
		counted := record.Tap(in, func(r *record.Record) { given[r.Trail]++ })
		return stage(ctx, record.Then(counted, func() error { return a.learnFiltered(ctx, client, given) }), run)
	}
}

func (a *App) learnFiltered(ctx context.Context, client *fetch.Client, given map[record.Trail]int64) error {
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
		if _, err := a.readStored(snapshot, func(r *record.Record) error { client.Learn(r); return ctx.Err() }); err != nil {
			return err
		}
	}
	return nil
}
