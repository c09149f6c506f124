// Package diff finds what changed between two runs of pvp.
package diff

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"unique"

	"pure.example/pure/pkg/expect"
	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/result"
	"pure.example/pure/pkg/stats"
)

const (
	// noiseSpreads is how many median deviations of the run a URL must slow by.
	noiseSpreads = 6
	// A whole run that is slower by shiftMS is beyond noise if it has this many URLs.
	shiftURLs = 20
	shiftMS   = 25
	// leastNoise is the lowest threshold that measureNoise can set.
	leastNoise = shiftMS / 2.0
)

// Comparison is what changed between two runs.
type Comparison struct {
	Compared, Added    int
	Share              float64 // of the earlier run that was compared, weighed by hits
	MedianShift, Noise float64 // in milliseconds

	CostChanges  []string // where both runs have a cost
	costFindings []result.Finding
	totals       totals
}

// Differ finds every transition from an earlier run. Of each URL it holds only what is compared:
// the records that may be needed once all is known wait in spools.
type Differ struct {
	Comparison
	// TakeChange, if it is set, is given each change as it is found, so that none is kept.
	TakeChange func(*record.Record)

	rules            expect.Rules
	earlier          *earlierRun
	before, slowed   *record.Spool
	shifts           []float64
	changed          record.IndexedSpool
	changes          []rankedChange
	err              error // of changed
	oldCost, newCost costRun

	weight, comparedWeight int64 // of the earlier run
}

// rankedChange is a record with its Diff, as it waits to be ranked.
type rankedChange struct {
	rank
	at record.Position
}

// NewDiffer reads the earlier run. rules have been parsed. Close it after use.
func NewDiffer(before record.Stream, rules expect.Rules, minCoverage float64) (d *Differ, err error) {
	d = &Differ{rules: rules, earlier: newEarlierRun()}
	d.totals = newTotals()
	d.oldCost.minCoverage, d.newCost.minCoverage = minCoverage, minCoverage
	d.before, err = record.NewSpool()
	if err != nil {
		return nil, err
	}
	d.slowed, err = record.NewSpool()
	if err != nil {
		d.before.Close()
		return nil, err
	}
	err = d.before.AddAll(d.indexEarlier(before))
	if err != nil {
		d.Close()
		return nil, err
	}
	return d, nil
}

// indexEarlier takes in the earlier run, and passes on the first tested record of each URL.
func (d *Differ) indexEarlier(before record.Stream) record.Stream {
	return func(yield func(*record.Record, error) bool) {
		for r, err := range before {
			if err == nil {
				err = d.oldCost.add(r)
			}
			if err != nil {
				yield(nil, err)
				return
			}
			if !r.PVP.Tested() || d.earlier.get(r.Key) != nil {
				continue
			}
			d.weight += d.earlier.add(r).weight
			if !yield(r, nil) {
				return
			}
		}
	}
}

// Close frees the spools.
func (d *Differ) Close() {
	d.before.Close()
	d.slowed.Close()
	d.changed.Close()
}

// Add takes a record of the new run. Of several for a URL, the first that was tested counts.
func (d *Differ) Add(r *record.Record) error {
	if err := d.newCost.add(r); err != nil {
		return err
	}
	switch old := d.earlier.get(r.Key); {
	case old == nil && r.PVP.Tested():
		d.earlier.urls[d.earlier.hash(r.Key)] = onlyNew
		d.Added++
	case old == nil, old.met:
	case r.PVP.Tested():
		old.met = true
		d.Compared++
		d.comparedWeight += old.weight
		err := d.compare(old, r)
		d.compareFindings(old, r)
		return err
	case r.Skip != nil:
		old.skipped = unique.Make(r.Skip.Reason)
	}
	return nil
}

// Finish returns the comparison, once the new run is whole.
func (d *Differ) Finish() (*Comparison, error) {
	if d.oldCost.sum != nil && d.newCost.sum != nil {
		d.CostChanges, d.costFindings = Costs(d.oldCost.sum.Result(nil), d.newCost.sum.Result(nil))
		if d.weight == 0 { // the earlier run has nothing else to compare
			d.Share = 1
			return &d.Comparison, nil
		}
	} else if d.oldCost.sum != nil {
		d.CostChanges = []string{"the new run has no cost to compare with the earlier one's"}
	}
	if d.Compared == 0 {
		return nil, fault.Errorf("no URL was tested through the firewall in both, so nothing can be compared").
			WithHint("Give two outputs of `pure pvp`, or of `pure cost`, on the same URLs")
	}
	d.Share = float64(d.comparedWeight) / float64(d.weight)
	d.measureNoise(d.shifts)
	err := errors.Join(d.findSlower(), d.findGone())
	return &d.Comparison, cmp.Or(err, d.err)
}

// Changes returns a record for each change that TakeChange did not take, by the clients affected. It follows Finish.
func (d *Differ) Changes() record.Stream {
	slices.SortStableFunc(d.changes, func(a, b rankedChange) int { return a.compare(b.rank) })
	positions := make([]record.Position, len(d.changes))
	for i, c := range d.changes {
		positions[i] = c.at
	}
	return record.Stored(d.changed.Lines(positions))
}

func (d *Differ) findSlower() error {
	for r, err := range d.slowed.All() {
		if err != nil {
			return err
		}
		was, is := d.earlier.get(r.Key).deltaMS, *r.PVP.DeltaMS
		if is-was > d.Noise && (is >= record.SlowMS || d.Noise < record.SlowMS) {
			confirmed := r.PVP.Paired && is >= record.SlowMS
			d.add(r, record.ChangeSlower, confirmed, fmt.Sprintf("%+.0f ms", was), fmt.Sprintf("%+.0f ms", is))
		}
	}
	return nil
}

func (d *Differ) findGone() error {
	if int64(d.Compared) == d.before.Len() {
		return nil
	}
	for r, err := range d.before.All() {
		if err != nil {
			return err
		}
		switch old := d.earlier.get(r.Key); {
		case old.met:
		case old.skipped == unique.Handle[string]{}:
			d.add(r, record.ChangeGone, false, string(old.outcome), "not in the new run")
		default:
			d.add(r, record.ChangeGone, false, string(old.outcome), "skipped as "+old.skipped.Value())
		}
	}
	return nil
}

// measureNoise sets how much slower a URL must be to be listed.
func (c *Comparison) measureNoise(shifts []float64) {
	c.MedianShift, c.Noise = stats.Median(shifts), record.SlowMS
	if len(shifts) < shiftURLs {
		return
	}
	deviations := make([]float64, len(shifts))
	for i, shift := range shifts {
		deviations[i] = math.Abs(shift - c.MedianShift)
	}
	spread := noiseSpreads * stats.Median(deviations)
	c.Noise = max(record.SlowMS, spread)
	if c.MedianShift > max(shiftMS, spread) {
		c.Noise = c.MedianShift / 2
	}
}

func (d *Differ) add(r *record.Record, kind record.Change, regression bool, from, to string) {
	changed := *r
	changed.Diff = &record.Diff{Change: kind, Regression: regression, From: from, To: to}
	d.totals.add(&changed, d.rankOf(r))
	if old := d.earlier.get(r.Key); regression && !old.worse {
		old.worse = true
		d.totals.worseURLs++
	}
	if d.TakeChange != nil {
		d.TakeChange(&changed)
		return
	}
	at, err := d.changed.Add(&changed)
	d.changes, d.err = append(d.changes, rankedChange{d.rankOf(r), at}), cmp.Or(d.err, err)
}

func (d *Differ) rankOf(r *record.Record) rank {
	return rank{hits: r.Hits, clients: int32(min(r.Clients, math.MaxInt32)), place: d.earlier.get(r.Key).place}
}
