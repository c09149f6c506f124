package bench

import (
	"context"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"time"

	"pure.example/pure/internal/config"
	"pure.example/pure/internal/env"
	"pure.example/pure/internal/pipe"
	"pure.example/pure/internal/store"
	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/piepa"
	"pure.example/pure/pkg/plan"
	"pure.example/pure/pkg/record"
)

// StageApply names `piepa apply` in trails and the audit trail.
const StageApply = "piepa-apply"

const (
	// FlagDryRun marks an apply that changed nothing.
	FlagDryRun = "dry-run"
	// armMargin is the time beyond a plan's duration for which it is armed.
	armMargin = 10 * time.Minute
	// applyWait is how long an apply waits for a locked store, since the bench may be down meanwhile.
	applyWait = 10 * time.Second
)

// IsolateOptions holds the flags that apply and run share.
type IsolateOptions struct {
	For    time.Duration // how long a plan stays armed; 0 is its duration and a margin
	DryRun bool
}

// isolator is the stage that isolates the bench for its records.
type isolator struct {
	*env.Env
	IsolateOptions
	name, command string
	gatesOnly     bool                // the bench is left alone
	vet           func(*vetted) error // the last word before the bench is touched
	stays         bool                // the isolation outlasts this process

	vetted    *vetted
	survey    *piepa.Survey    // of a dry run
	isolation *piepa.Isolation // set as soon as there is a journal, even if the stage then fails
}

func newIsolator(e *env.Env, command string, o IsolateOptions) *isolator {
	return &isolator{Env: e, IsolateOptions: o, name: StageApply, command: command}
}

// silent returns an app that writes its records nowhere.
func silent(e *env.Env) *env.Env {
	quiet := *e
	quiet.Stdout, quiet.Output = io.Discard, env.Output{}
	return &quiet
}

// Run runs the stage. Whatever it returns, the caller owns t.isolation if that is set.
func (t *isolator) execute(ctx context.Context, files []string) error {
	spool, err := record.NewSpool()
	if err != nil {
		return err
	}
	defer spool.Close()
	t.Store.Wait = applyWait
	return pipe.Run(ctx, t.Env, pipe.Job{
		Name: t.name, Files: files, Screen: pipe.RefusingThreats,
		Stage: func(ctx context.Context, in record.Stream, run *record.Run) record.Stream {
			verdicts, err := t.isolate(ctx, in, run, spool)
			if err != nil {
				return record.Fail(err)
			}
			return unarmed(spool.All(), verdicts.Unusable)
		},
		Stored: func(entry *store.Entry) error {
			if t.isolation == nil {
				return nil
			}
			t.isolation.Local.Snapshot = entry.Output
			for _, folder := range t.vetted.folders {
				if err := Arm(ctx, t.Env, t.isolation, folder.Dir, folder.ID, t.vetted.hostsOf[folder.Dir]); err != nil {
					return err
				}
			}
			if t.stays {
				return t.isolation.Leave(ctx)
			}
			return nil
		},
	})
}

func (t *isolator) isolate(ctx context.Context, in record.Stream, run *record.Run, spool *record.Spool) (v piepa.Verdicts, err error) {
	c := t.Config
	if t.vetted, err = admit(t.Env, in, run, spool, !t.gatesOnly); err == nil && t.vet != nil {
		err = t.vet(t.vetted)
	}
	if err != nil || t.gatesOnly {
		return v, err
	}
	flags, err := c.Piepa.Check(c.Mode == config.ModeProduction)
	if err != nil {
		return v, err
	}
	for _, flag := range flags {
		run.Flag(flag)
	}
	bench, err := Open(t.Env, c.Piepa, c.Policy.PersonaPrefixes, true)
	if err != nil {
		return v, err
	}
	if t.DryRun {
		run.Flag(FlagDryRun)
		if t.survey, err = Controller(t.Env).DryRun(ctx, bench, t.vetted.targets); err != nil {
			return v, err
		}
		return t.survey.Verdicts, nil
	}
	j := piepa.Journal{Operator: c.Operator, TestID: c.TestID, Scope: c.Scope, For: int64(math.Ceil(t.For.Seconds()))}
	for _, folder := range t.vetted.folders {
		if j.TestID == "" {
			j.TestID = folder.TestID
		}
	}
	if t.isolation, v, err = Controller(t.Env).Apply(ctx, bench, j, t.command, t.vetted.targets); err == nil {
		describe(run, t.isolation.Journal, bench, v)
	}
	return v, err
}

// describe puts an isolation into the closing summary.
func describe(run *record.Run, j *piepa.Journal, b *piepa.Bench, v piepa.Verdicts) {
	confirmed := len(slices.DeleteFunc(slices.Clone(j.Routes), func(c piepa.Change) bool { return !strings.HasPrefix(c.Item, "witness/") }))
	run.Count("workloads paused", int64(len(j.Pods)))
	run.Count("routes withdrawn", int64(len(j.Routes)-confirmed))
	run.Count("prefixes confirmed gone at the witness", int64(confirmed))
	run.Count("hosts clear", int64(len(v.Clear)))
	run.Count("hosts unarmed", int64(len(v.Unusable)))
	if b.Routes != nil && confirmed == 0 {
		run.Notef("the routes are withdrawn locally; with no witness, no peer has confirmed it")
	}
	if len(v.Unusable) > 0 {
		run.Notef("these hosts have no usable DNS answer, and stay unarmed:%s", piepa.Lines(v.Unusable))
	}
}

// unarmed skips the records that lead to a host with no usable answer.
func unarmed(records record.Stream, unusable []piepa.Finding) record.Stream {
	problems := map[string]string{}
	for _, f := range unusable {
		problems[f.Item] = f.Problem
	}
	return record.Tap(records, func(r *record.Record) {
		for _, host := range chain(r) {
			if problem, ok := problems[host]; ok {
				r.SetSkip(StageApply, reasonUnresolved, host+": "+problem)
			}
		}
	})
}

// Arm lets the plan in dir request those of its hosts that the isolation has found clear.
func Arm(ctx context.Context, e *env.Env, i *piepa.Isolation, dir, id string, wanted map[string]bool) error {
	folder, err := openWhole(dir, id) // again, since an apply takes a while
	if err != nil {
		return err
	}
	armed := plan.Armed{Plan: id, Isolation: i.ID, Expires: e.Now().Add(time.Duration(folder.Load.Seconds)*time.Second + armMargin)}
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
	return i.Arm(ctx, piepa.Armed{Dir: dir, Expires: armed.Expires}, func() error { return plan.Arm(dir, armed) })
}

// openWhole opens a folder that holds the given plan, as it was written.
func openWhole(dir, id string) (*plan.Folder, error) {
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
	return nil, &fault.Refusal{Gate: "isolation", Figures: figures, Hint: "Write the plan again with `pure plan`; only what it wrote is armed"}
}

// watchedWriter notes a failure, and gives up a write that blocks once ctx has ended.
type watchedWriter struct {
	ctx    context.Context
	w      io.Writer
	failed bool
}

func (o *watchedWriter) Write(p []byte) (int, error) {
	done, own := make(chan error, 1), slices.Clone(p)
	go func() {
		_, err := o.w.Write(own)
		done <- err
	}()
	select {
	case err := <-done:
		if o.failed = o.failed || err != nil; err != nil {
			return 0, err
		}
		return len(p), nil
	case <-o.ctx.Done():
		return 0, pipe.ErrStopped
	}
}
