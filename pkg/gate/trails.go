package gate

import (
	"fmt"
	"slices"

	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/provenance"
	"pure.example/pure/pkg/record"
)

// finished refuses what a check wrote although it did not pass, whichever records are left of it.
func (g *Gate) finished() *fault.Refusal {
	for _, run := range g.trails.Runs() {
		if run.Latest && run.Exit != fault.ExitDone && record.TraitsOf(run.Stage).MustPass {
			return &fault.Refusal{
				Gate:    "evidence",
				Figures: fmt.Sprintf("the records come from a %s run that ended with exit %d", run.Stage, run.Exit),
				Hint:    fmt.Sprintf("Mend what it reported, and run %s again", run.Stage),
			}
		}
	}
	return nil
}

func (g *Gate) allShards() *fault.Refusal {
	runs := slices.DeleteFunc(slices.Clone(g.trails.Runs()), func(run *provenance.Run) bool { return !run.Unpicked })
	missing := provenance.MissingShards(runs)
	if len(missing) == 0 {
		return nil
	}
	s := missing[0]
	return &fault.Refusal{
		Gate:    "shard",
		Figures: fmt.Sprintf("the %d records of `%s --shard %d/%d` are missing", s.Records, s.Stage, s.Index, s.Count),
		Hint:    "Give the output of every shard, running that one again if it failed",
	}
}
