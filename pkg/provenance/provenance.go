// Package provenance says which runs of which stages a set of records comes from.
package provenance

import (
	"slices"

	"pure.example/pure/pkg/record"
)

// Index gathers the trails of records, and parses each distinct trail once. The zero Index is empty.
type Index struct {
	trails map[record.Trail]*parsed
	runs   []*Run
}

type parsed struct {
	steps []record.Step
	runs  []*Run
}

// Run is one run of a stage, with what the records say of it.
type Run struct {
	record.Step
	Records int64 // that name it

	Latest   bool // some record has had no later run of this stage
	Unpicked bool // and no later stage picked that record from among others
	Merged   bool // catalog may have replaced some of its records with newer ones
}

// Add takes in a record's trail, and returns its steps, which the caller must not change.
func (x *Index) Add(trail record.Trail) ([]record.Step, error) {
	p := x.trails[trail]
	if p == nil {
		steps, err := trail.Steps()
		if err != nil {
			return nil, err
		}
		if x.trails == nil {
			x.trails = map[record.Trail]*parsed{}
		}
		p = &parsed{steps, x.runsOf(steps)}
		x.trails[trail] = p
	}
	for _, run := range p.runs {
		run.Records++
	}
	return p.steps, nil
}

func (x *Index) runsOf(steps []record.Step) (runs []*Run) {
	for i, step := range steps {
		run := x.find(step)
		followedBy := func(is func(stage string) bool) bool {
			return slices.ContainsFunc(steps[i+1:], func(later record.Step) bool { return is(later.Stage) })
		}
		if !followedBy(func(stage string) bool { return stage == step.Stage }) {
			run.Latest = true
			run.Unpicked = run.Unpicked || !followedBy(func(stage string) bool { return record.TraitsOf(stage).Selects })
			run.Merged = run.Merged || followedBy(func(stage string) bool { return stage == record.StageCatalog })
		}
		if !slices.Contains(runs, run) {
			runs = append(runs, run)
		}
	}
	return runs
}

func (x *Index) find(step record.Step) *Run {
	for _, run := range x.runs {
		sameOutput := run.Stage == step.Stage && run.Snapshot == step.Snapshot
		if sameOutput && run.At.Equal(step.At) && slices.Equal(run.Flags, step.Flags) {
			return run
		}
	}
	x.runs = append(x.runs, &Run{Step: step})
	return x.runs[len(x.runs)-1]
}

// Runs returns every run, in the order in which they were met.
func (x *Index) Runs() []*Run { return x.runs }

// Steps returns the step of every run, in the same order.
func (x *Index) Steps() (steps []record.Step) {
	for _, run := range x.runs {
		steps = append(steps, run.Step)
	}
	return steps
}

// Latest returns the runs of a stage whose results the records still carry.
func (x *Index) Latest(stage string) []*Run {
	return slices.DeleteFunc(slices.Clone(x.runs), func(run *Run) bool { return !run.Latest || run.Stage != stage })
}

// Shard is one part of a sharded run.
type Shard struct {
	Stage        string
	Index, Count int
	Records      int64
}

// MissingShards returns the shards that hold records, belong with one of runs, and are not among them.
func MissingShards(runs []*Run) (missing []Shard) {
	known := map[Shard]bool{}
	for _, run := range runs {
		if run.Shard != nil {
			known[Shard{Stage: run.Stage, Index: run.Shard.Index, Count: len(run.Shard.Sizes)}] = true
		}
	}
	for _, run := range runs {
		for i := 0; run.Shard != nil && i < len(run.Shard.Sizes); i++ {
			shard := Shard{Stage: run.Stage, Index: i, Count: len(run.Shard.Sizes)}
			if !known[shard] && run.Shard.Sizes[i] > 0 {
				known[shard] = true
				shard.Records = run.Shard.Sizes[i]
				missing = append(missing, shard)
			}
		}
	}
	return missing
}
