package app

import (
	"context"
	"slices"

	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/piepa"
	"pure.example/pure/pkg/plan"
	"pure.example/pure/pkg/record"
)

// arming is plan's part in `piepa apply | plan`.
type arming struct {
	isolation *piepa.Isolation // nil unless the records come from the apply that holds the bench
	hosts     map[string]bool
}

// watch passes the planned records on, and notes their hosts.
func (m *arming) watch(s record.Stream) record.Stream {
	m.hosts = map[string]bool{}
	return record.Tap(s, func(r *record.Record) {
		for _, host := range r.Hosts() {
			m.hosts[host] = true
		}
	})
}

// resume takes up the isolation that the plan's records came through, if it is the present one.
func (a *App) resume(ctx context.Context, m *plan.Manifest, run *record.Run) (*piepa.Isolation, error) {
	applied := slices.DeleteFunc(slices.Clone(m.Provenance.Steps), func(s record.Step) bool { return s.Stage != StageApply })
	if len(applied) == 0 {
		return nil, nil
	}
	site := a.site()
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
