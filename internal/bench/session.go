// Package bench is `pure piepa`: it isolates the test bench for a set of records, arms their plan so that
// its scripts may start, and restores the bench.
package bench

import (
	"cmp"
	"context"
	"math"
	"time"

	"pure.example/pure/internal/config"
	"pure.example/pure/internal/env"
	"pure.example/pure/internal/pipe"
	"pure.example/pure/pkg/piepa"
	"pure.example/pure/pkg/plan"
	"pure.example/pure/pkg/record"
)

// StageApply names `piepa apply` in trails and the audit trail.
const StageApply = "piepa-apply"

// applyWait is how long an apply waits for a locked store. It is short, since the bench may be down meanwhile.
const applyWait = 10 * time.Second

// Options holds the flags that apply and run share.
type Options struct {
	For time.Duration // how long a plan stays armed; 0 is its duration and a margin
}

// Session is one command's use of the bench. Call Admit and Isolate within Hold, then Arm, and at the
// end Restore, unless the isolation is meant to stay. Close it after use.
type Session struct {
	Plans     []*plan.Folder   // that the admitted records belong to
	Isolation *piepa.Isolation // set once there is a journal, even if Isolate then fails

	env     *env.Env
	options Options

	records     *record.Spool
	targets     []piepa.Target
	targetIndex map[string]int             // by host
	planHosts   map[string]map[string]bool // by folder
	unusable    []piepa.Finding            // the hosts with no usable DNS answer
	restored    bool
}

// NewSession returns a session that has touched nothing yet.
func NewSession(e *env.Env, o Options) *Session {
	return &Session{env: e, options: o, targetIndex: map[string]int{}, planHosts: map[string]map[string]bool{}}
}

// Close frees the records and the lock, and leaves the bench as it is.
func (s *Session) Close() {
	if s.Isolation != nil {
		s.Isolation.Close()
	}
	if s.records != nil {
		s.records.Close()
	}
}

// Records gives all records that Admit read, skipped ones too.
func (s *Session) Records() record.Stream { return s.records.All() }

// Hold runs work as a stage on the records of files, and stores the records that it admitted.
func (s *Session) Hold(
	ctx context.Context, stage string, files []string, work func(context.Context, record.Stream, *record.Run) error,
) (*pipe.Held, error) {
	s.env.Store.Wait = applyWait
	return pipe.Hold(ctx, s.env, pipe.Job{
		Name: stage, Files: files, Screen: pipe.RefusingThreats,
		Stage: func(ctx context.Context, in record.Stream, run *record.Run) record.Stream {
			if err := work(ctx, in, run); err != nil {
				return record.Fail(err)
			}
			return skipUnresolved(s.Records(), s.unusable)
		},
	})
}

// open checks the bench's config, flags what it leaves out, and opens the bench.
func (s *Session) open(run *record.Run) (*piepa.Bench, error) {
	c := s.env.Config
	flags, err := c.Piepa.Check(c.Mode == config.ModeProduction)
	if err != nil {
		return nil, err
	}
	for _, flag := range flags {
		run.Flag(flag)
	}
	return Open(s.env, c.Piepa, c.Policy.PersonaPrefixes, true)
}

// Isolate isolates the bench for the admitted hosts. Command names the caller in the journal.
func (s *Session) Isolate(ctx context.Context, run *record.Run, command string) error {
	bench, err := s.open(run)
	if err != nil {
		return err
	}
	c, seconds := s.env.Config, int64(math.Ceil(s.options.For.Seconds()))
	j := piepa.Journal{Operator: c.Operator, TestID: c.TestID, Scope: c.Scope, For: seconds}
	for _, folder := range s.Plans {
		j.TestID = cmp.Or(j.TestID, folder.TestID)
	}
	isolation, verdicts, err := Controller(s.env).Apply(ctx, bench, j, command, s.targets)
	s.Isolation, s.unusable = isolation, verdicts.Unusable
	if err == nil {
		summarise(run, isolation.Journal, bench, verdicts)
	}
	return err
}

// Arm notes the snapshot of the stored records in the journal, and arms their plans. It does nothing
// without an isolation.
func (s *Session) Arm(ctx context.Context, snapshot string) error {
	if s.Isolation == nil {
		return nil
	}
	s.Isolation.Local.Snapshot = snapshot
	for _, folder := range s.Plans {
		if err := Arm(ctx, s.env, s.Isolation, folder.Dir, folder.ID, s.planHosts[folder.Dir]); err != nil {
			return err
		}
	}
	return nil
}

// Restore puts the bench back. It does nothing without an isolation, or when called again.
func (s *Session) Restore(ctx context.Context) error {
	if s.Isolation == nil || s.restored {
		return nil
	}
	s.restored, s.env.Store.Wait = true, RestoreWait
	defer s.Isolation.Close()
	if err := s.Isolation.Restore(ctx); err != nil {
		return err
	}
	sayRestored(s.env, s.Isolation.Journal)
	return nil
}

// summarise puts an isolation into the closing summary.
func summarise(run *record.Run, j *piepa.Journal, b *piepa.Bench, v piepa.Verdicts) {
	routes := map[string]int64{}
	for _, c := range j.Routes {
		routes[c.Does]++
	}
	confirmed := routes[piepa.DoesConfirm]
	run.Count("workloads paused", int64(len(j.Pods)))
	run.Count("routes withdrawn", routes[piepa.DoesWithdraw])
	run.Count("prefixes confirmed gone at the witness", confirmed)
	run.Count("hosts clear", int64(len(v.Clear)))
	run.Count("hosts unarmed", int64(len(v.Unusable)))
	if b.Routes != nil && confirmed == 0 {
		run.Notef("the routes are withdrawn locally; with no witness, no peer has confirmed it")
	}
	if len(v.Unusable) > 0 {
		run.Notef("these hosts have no usable DNS answer, and stay unarmed:%s", piepa.Lines(v.Unusable))
	}
}

// skipUnresolved skips the records that lead to a host with no usable answer.
func skipUnresolved(records record.Stream, unusable []piepa.Finding) record.Stream {
	problems := map[string]string{}
	for _, f := range unusable {
		problems[f.Item] = f.Problem
	}
	return record.Tap(records, func(r *record.Record) {
		for _, host := range redirectHosts(r) {
			if problem, ok := problems[host]; ok {
				r.SetSkip(StageApply, reasonUnresolved, host+": "+problem)
			}
		}
	})
}
