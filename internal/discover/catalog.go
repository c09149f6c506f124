package discover

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"pure.example/pure/internal/env"
	"pure.example/pure/internal/pipe"
	"pure.example/pure/internal/store"
	"pure.example/pure/pkg/catalog"
	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/fetch"
	"pure.example/pure/pkg/filter"
	"pure.example/pure/pkg/provenance"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/verbose"
)

// findsURLs reports whether a stage is where records begin.
func findsURLs(stage string) bool {
	return stage == record.StageDiscover || stage == record.StageSanitizeHAR
}

// Catalog writes the scope's stored findings, merged and ranked.
func Catalog(ctx context.Context, e *env.Env, f filter.Filter) error {
	ranked, err := newRanking(e, f)
	if err != nil {
		return err
	}
	stage := func(ctx context.Context, _ record.Stream, run *record.Run) record.Stream {
		h := history{env: e, run: run, checked: map[string]time.Time{}, covered: map[string]bool{}}
		if err := h.mergeInto(ctx, ranked.Catalog); err != nil {
			return record.Fail(err)
		}
		return ranked.records(ctx, run)
	}
	return pipe.Produce(ctx, e, record.StageCatalog, stage)
}

// history reads a scope's snapshots, the newest first.
type history struct {
	env     *env.Env
	run     *record.Run
	trails  provenance.Index
	checked map[string]time.Time // by key, the newest check so far
	covered map[string]bool      // snapshots whose every record is in a later one
}

func (h *history) mergeInto(ctx context.Context, c *catalog.Catalog) error {
	snaps, err := h.env.Store.List(h.run.Scope, store.KindRecords)
	if err != nil {
		return err
	}
	snaps = slices.DeleteFunc(snaps, func(s store.Snapshot) bool {
		return s.Of == 0 || !findsURLs(s.Stage) && !record.TraitsOf(s.Stage).Visits
	})
	if len(snaps) == 0 {
		return fault.Errorf("scope %s has stored no URLs yet", h.run.Scope).
			WithHint("Run `pure discover` first, or give another --scope")
	}
	for _, snap := range slices.Backward(snaps) {
		if !h.covered[snap.Snapshot] {
			if err := h.merge(ctx, snap, c); err != nil {
				return err
			}
		}
	}
	return nil
}

func (h *history) merge(ctx context.Context, snap store.Snapshot, c *catalog.Catalog) error {
	content, err := h.env.Store.Open(snap)
	if err != nil {
		return err
	}
	verbose.Log("snapshot read", "stage", snap.Stage, "snapshot", snap.Snapshot)
	h.run.AddInput(record.Input{Name: snap.Stage, Digest: snap.Snapshot})
	trails := map[record.Trail]record.Trail{}
	covered := maps.Clone(h.covered)
	untested := false
	for r, err := range record.Read(ctx, content, h.run.Now) {
		if err == nil && trails[r.Trail] == "" {
			trails[r.Trail], err = h.extend(r.Trail, snap.Step)
		}
		if err != nil {
			return err
		}
		r.Trail = trails[r.Trail]
		untested = dropUntested(r) || untested
		h.dropOutdated(r)
		if err := c.AddRecord(r); err != nil {
			return err
		}
	}
	if untested { // older snapshots hold the checks that are still valid
		h.covered = covered
	}
	return nil
}

// extend adds a snapshot's own step to a trail of its records. Of a check that was repeated only
// the last step stays, or nightly revalidation would make trails grow for ever.
func (h *history) extend(trail record.Trail, own record.Step) (record.Trail, error) {
	steps, err := h.trails.Add(trail)
	// A check passes on every record that it read, so it covers the snapshots that were its input.
	covers := own.Stage != record.StageDiscover && !slices.Contains(own.Flags, record.FlagEdited)
	for n := len(steps) - 1; covers && n >= 0 && steps[n].Of == own.Of; n-- {
		h.covered[steps[n].Snapshot] = true
		covers = record.TraitsOf(steps[n].Stage).Visits && !slices.Contains(steps[n].Flags, record.FlagEdited)
	}
	steps = append(slices.Clip(steps), own)
	var kept []record.Step
	for i, step := range steps {
		repeated := slices.ContainsFunc(steps[i+1:], func(later record.Step) bool { return later.Stage == step.Stage })
		if findsURLs(step.Stage) || !repeated {
			kept = append(kept, step)
		}
	}
	extended, marshalErr := record.NewTrail(kept...)
	return extended, errors.Join(err, marshalErr)
}

// dropUntested removes a check that failed on the local network path, and reports whether there was one.
// It says nothing of the URL, so an older check stands.
func dropUntested(r *record.Record) bool {
	switch {
	case r.PVI != nil && fetch.OwnPathFailed(r.PVI.Failure):
		r.PVI, r.PVP = nil, nil
	case r.PVP != nil && fetch.OwnPathFailed(r.PVP.Failure):
		r.PVP = nil
	default:
		return false
	}
	s := r.Skip
	if s != nil && s.Reason == record.ReasonUnreachable && (s.By == record.StagePVP || r.PVI == nil) {
		r.Skip = nil
	}
	return true
}

// dropOutdated removes a check that a newer one has replaced, with its skip: else one failed run
// would mark a URL for ever, since a merge keeps safety skips.
func (h *history) dropOutdated(r *record.Record) {
	at := catalog.CheckedAt(r)
	if at.IsZero() {
		return
	}
	if newest, ok := h.checked[r.Key]; !ok || at.After(newest) {
		h.checked[r.Key] = at
		return
	}
	r.PVI, r.PVP = nil, nil
	if r.Skip != nil && record.TraitsOf(r.Skip.By).Visits {
		r.Skip = nil
	}
}
