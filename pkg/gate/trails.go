package gate

import (
	"fmt"
	"maps"
	"slices"

	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/record"
)

// trails holds the steps whose results the records carry now: of each stage, the latest.
type trails struct {
	seen    map[record.Trail]bool
	current []record.Step
}

func (t *trails) add(trail record.Trail) error {
	if t.seen[trail] {
		return nil
	}
	if t.seen == nil {
		t.seen = map[record.Trail]bool{}
	}
	t.seen[trail] = true
	steps, err := trail.Steps()
	latest := map[string]record.Step{}
	for _, step := range steps {
		latest[step.Stage] = step
		// These two select, so after them a shard may be missing with good reason.
		if step.Stage == record.StagePlan || step.Stage == record.StageCatalog {
			for name, earlier := range latest {
				earlier.Shard = nil
				latest[name] = earlier
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(latest)) {
		t.current = append(t.current, latest[name])
	}
	return err
}

// finished refuses what a check wrote although it did not pass, whichever records are left of it.
func (g *Gate) finished() *fault.Refusal {
	for _, step := range g.current {
		if step.Exit != fault.ExitDone && (step.Stage == record.StagePVP || step.Stage == record.StageProbe) {
			return &fault.Refusal{
				Gate:    "evidence",
				Figures: fmt.Sprintf("the records come from a %s run that ended with exit %d", step.Stage, step.Exit),
				Hint:    fmt.Sprintf("Mend what it reported, and run %s again", step.Stage),
			}
		}
	}
	return nil
}

func (g *Gate) allShards() *fault.Refusal {
	present := map[string]bool{}
	name := func(step record.Step, index int) string {
		return fmt.Sprintf("%s --shard %d/%d", step.Stage, index, len(step.Shard.Sizes))
	}
	sharded := slices.DeleteFunc(slices.Clone(g.current), func(s record.Step) bool { return s.Shard == nil })
	for _, step := range sharded {
		present[name(step, step.Shard.Index)] = true
	}
	for _, step := range sharded {
		for index, size := range step.Shard.Sizes {
			if size > 0 && !present[name(step, index)] {
				return &fault.Refusal{
					Gate:    "shard",
					Figures: fmt.Sprintf("the %d records of `%s` are missing", size, name(step, index)),
					Hint:    "Give the output of every shard, running that one again if it failed",
				}
			}
		}
	}
	return nil
}
