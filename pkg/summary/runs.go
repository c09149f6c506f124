package summary

import (
	"fmt"
	"slices"
	"time"

	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/result"
)

// runs follows the runs of pvi and pvp that the records' trails name, to tell what is missing of them.
type runs struct {
	byTrail map[record.Trail][]*run
	all     []*run
	records int64
}

// run is one run of a stage, and how many of its records have come.
type run struct {
	record.Step
	seen   int64
	merged bool // catalog may have replaced some of its records with newer ones
}

func newRuns() runs { return runs{byTrail: map[record.Trail][]*run{}} }

func (rs *runs) add(trail record.Trail) error {
	rs.records++
	if _, known := rs.byTrail[trail]; !known {
		steps, err := trail.Steps()
		if err != nil {
			return err
		}
		rs.byTrail[trail] = rs.latest(steps)
	}
	for _, r := range rs.byTrail[trail] {
		r.seen++
	}
	return nil
}

// latest returns the last run of pvi and of pvp among steps.
func (rs *runs) latest(steps []record.Step) (found []*run) {
	merged := false
	for _, step := range slices.Backward(steps) {
		merged = merged || step.Stage == record.StageCatalog || step.Stage == record.StageDiscover
		sameStage := func(r *run) bool { return r.Stage == step.Stage }
		if step.Stage != record.StagePVI && step.Stage != record.StagePVP || slices.ContainsFunc(found, sameStage) {
			continue
		}
		i := slices.IndexFunc(rs.all, func(r *run) bool { return sameStage(r) && r.Snapshot == step.Snapshot })
		if i < 0 {
			i, rs.all = len(rs.all), append(rs.all, &run{Step: step})
		}
		rs.all[i].merged = rs.all[i].merged || merged
		found = append(found, rs.all[i])
	}
	return found
}

// Checks returns the runs of pvp that the records so far come from, the newest first.
func (b *Builder) Checks() (steps []record.Step) {
	for _, r := range b.runs.of(record.StagePVP) {
		steps = append(steps, r.Step)
	}
	slices.SortStableFunc(steps, func(x, y record.Step) int { return y.At.Compare(x.At) })
	return steps
}

// SetCheck says that all records come from this run of pvp, which their trails do not name yet.
func (b *Builder) SetCheck(step record.Step) {
	b.runs.all = append(b.runs.of(record.StagePVI), &run{Step: step, seen: b.runs.records})
}

func (rs *runs) of(stage string) []*run {
	return slices.DeleteFunc(slices.Clone(rs.all), func(r *run) bool { return r.Stage != stage })
}

func (rs *runs) ended() (last time.Time) {
	for _, r := range rs.all {
		if r.Ended.After(last) {
			last = r.Ended
		}
	}
	return last
}

// gaps says what the input lacks.
type gaps struct {
	missing       int    // URLs
	partial       string // why the records may hide failures, or empty
	shardsMissing bool
}

func (rs *runs) gaps(flags []string) gaps {
	baselines, baselineShards := rs.missing(record.StagePVI)
	checks, checkShards := rs.missing(record.StagePVP)
	g := gaps{missing: int(max(baselines+baselineShards, checks+checkShards)), shardsMissing: baselineShards+checkShards > 0}
	interrupted := func(r *run) bool { return slices.Contains(r.Flags, record.FlagInterrupted) }
	switch {
	case slices.ContainsFunc(rs.all, interrupted):
		g.partial = "the run was interrupted"
	case g.shardsMissing:
		g.partial = fmt.Sprintf("other shards hold %s", result.Counted(max(baselineShards, checkShards), "URL"))
	case checks > 0:
		g.partial = fmt.Sprintf("the input lacks %s of the check", result.Counted(checks, "URL"))
	case slices.Contains(flags, record.FlagEdited):
		g.partial = "the records were edited after they were checked"
	}
	return g
}

// missing counts the records of a stage's runs that have not come, and those of its absent shards.
func (rs *runs) missing(stage string) (records, inShards int64) {
	absent := map[string][]int64{} // by the sizes of all shards, which tell one sharded run from another
	for _, r := range rs.of(stage) {
		if r.merged {
			records = max(records, r.Of-rs.records)
			continue
		}
		records += max(r.Of-r.seen, 0)
		if r.Shard == nil || r.Shard.Index < 0 || r.Shard.Index >= len(r.Shard.Sizes) {
			continue
		}
		name := fmt.Sprint(r.Shard.Sizes)
		if absent[name] == nil {
			absent[name] = slices.Clone(r.Shard.Sizes)
		}
		absent[name][r.Shard.Index] = 0
	}
	for _, sizes := range absent {
		for _, size := range sizes {
			inShards += size
		}
	}
	return records, inShards
}

// untestedRules returns the expect rules that no run tested. Shards share their rules, so a rule
// that one shard tested is tested.
func (rs *runs) untestedRules() (rules []record.UntestedRule) {
	checks := rs.of(record.StagePVP)
	for _, r := range checks {
		for _, rule := range r.UntestedRules {
			same := func(other record.UntestedRule) bool { return other.Rule == rule.Rule }
			testedByShard := func(other *run) bool {
				return r.Shard != nil && other.Shard != nil && !slices.ContainsFunc(other.UntestedRules, same)
			}
			if i := slices.IndexFunc(rules, same); i >= 0 {
				rules[i].Withheld += rule.Withheld
				rules[i].Untested += rule.Untested
			} else if !slices.ContainsFunc(checks, testedByShard) {
				rules = append(rules, rule)
			}
		}
	}
	return rules
}
