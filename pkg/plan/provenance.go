package plan

import (
	"slices"

	"pure.example/pure/pkg/record"
)

// origins gathers the steps and the lists behind the planned records, each once.
type origins struct {
	trails map[record.Trail]bool
	steps  []record.Step
	lists  []record.List
}

func (o *origins) add(r *record.Record) error {
	if l := r.List; l != nil && !slices.ContainsFunc(o.lists, func(known record.List) bool { return known.Same(l) }) {
		o.lists = append(o.lists, record.List{Name: l.Name, ID: l.ID, Date: l.Date, SHA256: l.SHA256})
	}
	if o.trails[r.Trail] {
		return nil
	}
	if o.trails == nil {
		o.trails = map[record.Trail]bool{}
	}
	o.trails[r.Trail] = true
	steps, err := r.Trail.Steps()
	for _, step := range steps {
		if !slices.ContainsFunc(o.steps, func(known record.Step) bool {
			return known.Stage == step.Stage && known.Snapshot == step.Snapshot && known.At.Equal(step.At) && slices.Equal(known.Flags, step.Flags)
		}) {
			o.steps = append(o.steps, step)
		}
	}
	return err
}

// sorted returns the steps by time, so that the order in which shards were joined does not show.
func (o *origins) sorted() []record.Step {
	return slices.SortedStableFunc(slices.Values(o.steps), func(a, b record.Step) int { return a.At.Compare(b.At) })
}

// flags returns own with the flags of every step, sorted.
func (o *origins) flags(own []string) []string {
	for _, step := range o.steps {
		own = append(own, step.Flags...)
	}
	slices.Sort(own)
	return slices.Compact(own)
}
