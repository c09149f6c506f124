package index

import (
	"errors"
	"maps"
	"slices"

	"github.com/tidwall/gjson"

	"pure.example/pure/internal/store"
	"pure.example/pure/pkg/catalog"
	"pure.example/pure/pkg/fetch"
	"pure.example/pure/pkg/record"
)

// Catalog gives what the scope's runs have found and checked, with each URL's newest check only.
var Catalog = View{
	name:  "catalog",
	wants: func(stage string) bool { return findsURLs(stage) || record.TraitsOf(stage).Visits },
	read:  (*walk).readWithTrails,
	pick: func(w *walk, r *record.Record) *record.Record {
		w.dropOutdated(r)
		return r
	},
}

// Baselines gives the newest baseline of each URL, from interrupted runs too. Its records hold nothing else.
var Baselines = View{
	name:  "baselines",
	wants: func(stage string) bool { return stage == record.StagePVI },
	read:  (*walk).readNewBaselines,
	pick: func(w *walk, r *record.Record) *record.Record {
		if r.PVI == nil || r.PVI.At.IsZero() || !w.checked.isNewer(r.URL, r.PVI.At) {
			return nil
		}
		w.checked.set(r.URL, r.PVI.At)
		return &record.Record{URL: r.URL, Key: r.Key, Host: r.Host, Site: r.Site, PVI: r.PVI}
	},
}

var views = []View{Catalog, Baselines}

// findsURLs reports whether a stage is where records begin.
func findsURLs(stage string) bool {
	return stage == record.StageDiscover || stage == record.StageSanitizeHAR
}

// readNewBaselines is readSnapshot without the URLs that have a newer baseline, which most of an older night's
// have. Passing over their lines is several times as fast as decoding them.
func (w *walk) readNewBaselines(snap store.Snapshot, take func(*record.Record) error) error {
	known := newestChecks{w.checked.seed, maps.Clone(w.checked.times)}
	return w.readLines(snap, take, func(line []byte) bool {
		return known.isNewer(gjson.GetBytes(line, "url").Str, gjson.GetBytes(line, "pvi.at").Time())
	})
}

// readWithTrails gives a snapshot's records, each with the snapshot's own step.
func (w *walk) readWithTrails(snap store.Snapshot, take func(*record.Record) error) error {
	trails := map[record.Trail]record.Trail{}
	covered := maps.Clone(w.covered)
	untested := false
	err := w.readSnapshot(snap, func(r *record.Record) (err error) {
		if trails[r.Trail] == "" {
			trails[r.Trail], err = w.extend(r.Trail, snap.Step)
			if err != nil {
				return err
			}
		}
		r.Trail = trails[r.Trail]
		untested = dropUntested(r) || untested
		return take(r)
	})
	if untested || snap.At.After(w.horizon) { // older snapshots hold the checks that are still valid
		w.covered = covered
	}
	return err
}

// extend adds a snapshot's own step to a trail of its records. Of a check that was repeated only
// the last step stays, or nightly revalidation would make trails grow for ever.
func (w *walk) extend(trail record.Trail, own record.Step) (record.Trail, error) {
	steps, err := w.trails.Add(trail)
	// A check passes on every record that it read, so it covers the snapshots that were its input.
	covers := own.Stage != record.StageDiscover && !slices.Contains(own.Flags, record.FlagEdited)
	for n := len(steps) - 1; covers && n >= 0 && steps[n].Of == own.Of; n-- {
		w.covered[steps[n].Snapshot] = true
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
func (w *walk) dropOutdated(r *record.Record) {
	at := catalog.CheckedAt(r)
	if at.IsZero() {
		return
	}
	if w.checked.isNewer(r.Key, at) {
		w.checked.set(r.Key, at)
		return
	}
	dropChecks(r)
}

func dropChecks(r *record.Record) {
	r.PVI, r.PVP = nil, nil
	if r.Skip != nil && record.TraitsOf(r.Skip.By).Visits {
		r.Skip = nil
	}
}
