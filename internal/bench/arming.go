package bench

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"pure.example/pure/internal/env"
	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/piepa"
	"pure.example/pure/pkg/plan"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/verbose"
)

// armMargin is the time beyond a plan's duration for which it is armed.
const armMargin = 10 * time.Minute

// Arming is what plan needs to arm its own folder, in the pipeline `piepa apply | plan`.
type Arming struct {
	Isolation *piepa.Isolation // nil unless the records come from the apply that holds the bench
	Hosts     map[string]bool
}

// Watch passes the planned records on, and notes their hosts.
func (a *Arming) Watch(s record.Stream) record.Stream {
	a.Hosts = map[string]bool{}
	return record.Tap(s, func(r *record.Record) {
		for _, host := range r.Hosts() {
			a.Hosts[host] = true
		}
	})
}

// Resume returns the isolation that the plan's records came through, if it is still in force.
func Resume(ctx context.Context, e *env.Env, m *plan.Manifest, run *record.Run) (*piepa.Isolation, error) {
	applied := slices.DeleteFunc(slices.Clone(m.Provenance.Steps),
		func(s record.Step) bool { return s.Stage != StageApply })
	if len(applied) == 0 {
		return nil, nil
	}
	controller := Controller(e)
	ours := func(j *piepa.Journal) bool {
		return j != nil && slices.ContainsFunc(applied, func(s record.Step) bool { return s.Snapshot == j.Local.Snapshot })
	}
	if j, err := piepa.ReadJournal(controller.Path()); err != nil || !ours(j) {
		run.Notef("the plan is not armed: its records come from an isolation that has ended, or from another state directory")
		return nil, err
	}
	i, err := controller.Resume(ctx)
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

// Arm lets the plan in dir request those of its hosts that the isolation has found clear.
func Arm(ctx context.Context, e *env.Env, i *piepa.Isolation, dir, id string, wanted map[string]bool) error {
	folder, err := openUnchanged(dir, id) // checked again, since an apply takes a while
	if err != nil {
		return err
	}
	armed := plan.Armed{
		Plan:      id,
		Isolation: i.ID,
		Expires:   e.Now().Add(time.Duration(folder.Load.Seconds)*time.Second + armMargin),
	}
	if i.For > 0 {
		armed.Expires = e.Now().Add(time.Duration(i.For) * time.Second)
	}
	for _, target := range i.Local.Hosts {
		if wanted[target.Host] {
			armed.Hosts = append(armed.Hosts, target.Host)
		}
	}
	if len(armed.Hosts) == 0 {
		return fault.Errorf("no host of the plan in %s was found clear, so it cannot be armed", dir).
			WithHint("Check the resolvers in piepa.dns, and the records' skip.detail")
	}
	verbose.Log("plan arm", "plan", id, "hosts", len(armed.Hosts), "expires", armed.Expires)
	noted := piepa.Armed{Dir: dir, Plan: id, Expires: armed.Expires}
	return i.Arm(ctx, noted, func() error { return plan.Arm(dir, armed) })
}

// openUnchanged opens a folder that holds the given plan, as it was written.
func openUnchanged(dir, id string) (*plan.Folder, error) {
	folder, err := plan.Open(dir)
	if err != nil {
		return nil, err
	}
	figures := fmt.Sprintf("%s holds another plan than that of the records", dir)
	if names := folder.Mismatches(); len(names) > 0 {
		figures = fmt.Sprintf("in %s, %s must match %s and the manifest", dir, strings.Join(names, ", "), plan.FileSums)
	} else if folder.ID == id {
		return folder, nil
	}
	return nil, &fault.Refusal{
		Gate:    "isolation",
		Figures: figures,
		Hint:    "Write the plan again with `pure plan`; only what it wrote is armed",
	}
}
