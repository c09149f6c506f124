package bench

import (
	"context"
	"slices"

	"pure.example/pure/internal/env"
	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/piepa"
	"pure.example/pure/pkg/plan"
	"pure.example/pure/pkg/record"
)

// Arming is plan's part in `piepa apply | plan`.
type Arming struct {
	Isolation *piepa.Isolation // nil unless the records come from the apply that holds the bench
	Hosts     map[string]bool
}

// watchForever passes the planned records on, and notes their hosts.
func (m *Arming) Watch(s record.Stream) record.Stream {
	m.Hosts = map[string]bool{}
	return record.Tap(s, func(r *record.Record) {
		for _, host := range r.Hosts() {
			m.Hosts[host] = true
		}
	})
}

// Resume takes up the isolation that the plan's records came through, if it is the present one.
func Resume(ctx context.Context, e *env.Env, m *plan.Manifest, run *record.Run) (*piepa.Isolation, error) {
	applied := slices.DeleteFunc(slices.Clone(m.Provenance.Steps), func(s record.Step) bool { return s.Stage != StageApply })
	if len(applied) == 0 {
		return nil, nil
	}
	site := Controller(e)
	ours := func(j *piepa.Journal) bool {
		return j != nil && slices.ContainsFunc(applied, func(s record.Step) bool { return s.Snapshot == j.Local.Snapshot })
	}
	if j, err := piepa.ReadJournal(site.Path()); err != nil || !ours(j) {
		run.Notef("the plan is not armed: its records come from an isolation that has ended, or from another state directory")
		return nil, err
	}
	i, err := site.Resume(ctx)
	if err != nil {
		return nil, fault.Errorf("%w", err).
			WithHint("No plan is armed. See `pure piepa status`, and run `pure piepa restore`")
	}
	if !ours(i.Journal) {
		i.Close()
		return nil, fault.Errorf("the bench is now held by %v", i.Journal).WithHint("See `pure piepa status`")
	}
	run.Notef("it is armed, under isolation %s", i.ID)
	return i, nil
}
