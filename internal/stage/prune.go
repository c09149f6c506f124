package stage

import (
	"context"
	"errors"
	"time"

	"pure.example/pure/internal/bench"
	"pure.example/pure/internal/config"
	"pure.example/pure/internal/env"
	"pure.example/pure/internal/index"
	"pure.example/pure/internal/pipe"
	"pure.example/pure/internal/store"
	"pure.example/pure/internal/term"
	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/piepa"
	"pure.example/pure/pkg/plan"
	"pure.example/pure/pkg/record"
)

// retention is how long prune keeps things where no flag says otherwise. Zero is for ever.
type retention struct {
	Snapshots time.Duration `mapstructure:"snapshots"`
	Plans     time.Duration `mapstructure:"plans"`
}

var retentionOptions = config.AddSection("retention", retention{})

// PruneOptions holds the flags of prune.
type PruneOptions struct {
	OlderThan time.Duration
	Keep      int
	Given     bool // either of those was given, so the config's retention does not apply
	Plans     bool
	DryRun    bool
}

func (o PruneOptions) retention(e *env.Env) (store.Retention, error) {
	r, set, now := store.Retention{Keep: o.Keep}, retentionOptions(e.Config), e.Clock()
	switch {
	case o.Given && o.Plans:
		r.Since, r.PlansSince = now.Add(-o.OlderThan), now.Add(-o.OlderThan)
	case o.Given:
		r.Since = now.Add(-o.OlderThan)
	case set == retention{} || o.Plans && set.Plans == 0:
		return r, fault.Usagef("nothing says what to remove").
			WithHint("Give --older-than or --keep, or set retention.snapshots and retention.plans")
	default:
		if set.Snapshots > 0 {
			r.Since = now.Add(-set.Snapshots)
		}
		if set.Plans > 0 {
			r.PlansSince = now.Add(-set.Plans)
		}
	}
	return r, nil
}

// SnapshotPrune removes, and lists, the scope's old snapshots and plans.
func SnapshotPrune(ctx context.Context, e *env.Env, o PruneOptions) error {
	r, err := o.retention(e)
	if err == nil && !r.PlansSince.IsZero() {
		r.Armed, err = armedPlans(e, r)
	}
	if err != nil {
		return err
	}
	var old []store.Snapshot
	verb := "would remove"
	if o.DryRun {
		old, err = e.Store.Prunable(e.Config.Scope, r)
	} else {
		verb = "removed"
		old, err = prune(ctx, e, r)
	}
	if err != nil {
		return err
	}
	defer e.Sayf("snapshot prune: %s %d", verb, len(old))
	return listSnapshots(e, old)
}

func prune(ctx context.Context, e *env.Env, r store.Retention) ([]store.Snapshot, error) {
	if err := e.LoadThreats(ctx); err != nil { // they must outlive their snapshots
		return nil, err
	}
	old, err := e.Store.Prune(e.NewEntry("snapshot-prune"), r)
	if err == nil {
		err = index.Sweep(e)
	}
	if err == nil {
		index.CatchUp(ctx, e, "")
	}
	return old, err
}

// armedPlans returns the plans that the journal here has armed, and those among the old ones that
// another state directory has armed in the folder that they were written to.
func armedPlans(e *env.Env, r store.Retention) (map[string]bool, error) {
	armed := map[string]bool{}
	j, err := piepa.ReadJournal(bench.Controller(e).Path())
	if err != nil {
		return nil, fault.Errorf("cannot tell which plans are armed: %w", err).WithHint("Run `pure piepa restore` first")
	}
	if j != nil {
		for _, a := range j.Armed {
			armed[a.Plan], armed[plan.ArmedIn(a.Dir).Plan] = true, true
		}
	}
	old, err := e.Store.Prunable(e.Config.Scope, r)
	if err != nil {
		return nil, err
	}
	for _, snap := range old {
		if snap.Kind != store.KindPlan || len(snap.Needs) == 0 {
			continue
		}
		_, err := e.ReadStored(snap.Needs[0], func(first *record.Record) error {
			if first.Plan != nil && first.Plan.Dir != "" {
				a := plan.ArmedIn(first.Plan.Dir)
				armed[a.Plan] = armed[a.Plan] || e.Now().Before(a.Expires)
			}
			return pipe.ErrEnough
		})
		if err != nil && !errors.Is(err, pipe.ErrEnough) {
			return nil, err
		}
		if armed[snap.Snapshot] {
			e.Sayf("snapshot prune: plan %s is armed, and stays", term.ShortID(snap.Snapshot))
		}
	}
	return armed, nil
}
