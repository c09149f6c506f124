package summary

import (
	"fmt"
	"slices"

	"pure.example/pure/pkg/provenance"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/result"
)

// Checks returns the runs of pvp that the records so far come from, the newest first.
func (b *Builder) Checks() (steps []record.Step) {
	for _, run := range b.checks() {
		steps = append(steps, run.Step)
	}
	slices.SortStableFunc(steps, func(x, y record.Step) int { return y.At.Compare(x.At) })
	return steps
}

// SetCheck says that all records come from this run of pvp, which their trails do not name yet.
func (b *Builder) SetCheck(step record.Step) {
	b.ownCheck = &provenance.Run{Step: step, Records: b.records}
}

func (b *Builder) checks() []*provenance.Run {
	if b.ownCheck != nil {
		return []*provenance.Run{b.ownCheck}
	}
	return b.trails.Latest(record.StagePVP)
}

// gaps says what the input lacks of the runs that it comes from.
type gaps struct {
	missing       int    // URLs
	partial       string // why the records may hide failures, or empty
	shardsMissing bool
}

func (b *Builder) gaps(flags []string) gaps {
	baselines, checks := b.trails.Latest(record.StagePVI), b.checks()
	lostBaselines, baselineShards := b.missing(baselines)
	lostChecks, checkShards := b.missing(checks)
	g := gaps{
		missing:       int(max(lostBaselines+baselineShards, lostChecks+checkShards)),
		shardsMissing: baselineShards+checkShards > 0,
	}
	switch {
	case slices.ContainsFunc(slices.Concat(baselines, checks), interrupted):
		g.partial = "the run was interrupted"
	case g.shardsMissing:
		g.partial = fmt.Sprintf("other shards hold %s", result.Counted(max(baselineShards, checkShards), "URL"))
	case lostChecks > 0:
		g.partial = fmt.Sprintf("the input lacks %s of the check", result.Counted(lostChecks, "URL"))
	case slices.Contains(flags, record.FlagEdited):
		g.partial = "the records were edited after they were checked"
	}
	return g
}

func interrupted(run *provenance.Run) bool { return slices.Contains(run.Flags, record.FlagInterrupted) }

// missing counts the records of some runs that have not come, and those of their absent shards.
func (b *Builder) missing(runs []*provenance.Run) (records, inShards int64) {
	var whole []*provenance.Run
	for _, run := range runs {
		if run.Merged {
			records = max(records, run.Of-b.records)
		} else {
			records += max(run.Of-run.Records, 0)
			whole = append(whole, run)
		}
	}
	for _, shard := range provenance.MissingShards(whole) {
		inShards += shard.Records
	}
	return records, inShards
}

// untestedRules returns the expect rules that no run tested. Shards share their rules, so a rule
// that one shard tested is tested.
func untestedRules(checks []*provenance.Run) (rules []record.UntestedRule) {
	for _, run := range checks {
		for _, rule := range run.UntestedRules {
			same := func(other record.UntestedRule) bool { return other.Rule == rule.Rule }
			testedByShard := func(other *provenance.Run) bool {
				return run.Shard != nil && other.Shard != nil && !slices.ContainsFunc(other.UntestedRules, same)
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
