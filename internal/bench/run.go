package bench

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"sync"
	"time"

	"pure.example/pure/internal/config"
	"pure.example/pure/internal/env"
	"pure.example/pure/internal/pipe"
	"pure.example/pure/internal/results"
	"pure.example/pure/pkg/engine"
	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/gate"
	"pure.example/pure/pkg/piepa"
	"pure.example/pure/pkg/plan"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/report"
	"pure.example/pure/pkg/watch"
)

// stageRun names the gates of a run in lab mode, which makes no apply.
const stageRun = "run"

// watcher keeps an eye on something that a test depends on.
type watcher interface {
	// Before may keep the load from starting. The bench is isolated by then.
	Before(context.Context) error
	// During runs beside the load until its context ends. An error stops the load.
	During(context.Context) error
	// After gives the verdict, before the bench is restored. It is called whenever Before was, with
	// the error of its own Before or During, if any. Its context has ended if the user interrupted.
	After(ctx context.Context, own error) error
}

// test is what a watcher may know of a run.
type test struct {
	*vetted
	isolation *piepa.Isolation // nil in lab mode, and until the bench is isolated
	decrypt   *watch.Test
	input     *record.Spool
	reference *engine.Reference
	load      engine.Outcome
}

// usable gives the records that the load may request.
func (t *test) usable() record.Stream {
	return func(yield func(*record.Record, error) bool) {
		for r, err := range t.records.All() {
			if (err != nil || gate.Unusable(r) == "") && !yield(r, err) {
				return
			}
		}
	}
}

// readRecords keeps what the load is judged by. Records with no plan get the fallback thresholds.
func (t *test) readRecords(fallback plan.Thresholds) error {
	t.reference = engine.NewReference(t.folders, fallback)
	return record.Each(t.records.All(), func(r *record.Record) error {
		if gate.Unusable(r) == "" {
			t.reference.Add(r)
		}
		return t.input.Add(r)
	})
}

// RunOptions holds the flags of run that are no settings.
type RunOptions struct {
	IsolateOptions
	Expect string // the decrypt mode that at least one host must have; empty is active
}

// watchers is the table of watchers. Each is made once the gates have passed, while the records can
// still be read and before the bench is touched, so it may refuse. It is nil where it has no work.
var watchers = []func(*env.Env, *test) (watcher, error){
	newIsolationWatcher,
	newDecryptWatcher,
}

// Run isolates the bench, runs a command under watch, and restores the bench whatever happened.
func Run(ctx context.Context, e *env.Env, files, command []string, o RunOptions) error {
	if _, err := exec.LookPath(command[0]); err != nil {
		return cannotRun(err)
	}
	ctx = holdSignals(ctx)
	decrypt, err := newDecryptTest(e, o.Expect)
	if err != nil {
		return err
	}
	summary, err := os.CreateTemp("", "pure-summary-*.json")
	if err != nil {
		return fault.Errorf("cannot make a file for the engine's summary: %w", err).
			WithHint("Point TMPDIR at a writable folder")
	}
	_ = summary.Close()
	defer os.Remove(summary.Name())
	// The result is made from the records once the load has ended, which the stage's own spool does not outlast.
	input, err := record.NewSpool()
	if err != nil {
		return err
	}
	defer input.Close()

	var (
		t        = newIsolator(silent(e), stageRun, o.IsolateOptions)
		current  = test{decrypt: decrypt, input: input}
		watching []watcher
		env      []string
		cleanUp  = func() {}
	)
	defer func() { cleanUp() }()
	if t.gatesOnly = e.Config.Mode == config.ModeLab; t.gatesOnly {
		t.name = stageRun
	}
	t.vet = func(v *vetted) error {
		current.vetted = v
		if err := canRun(ctx, e, &current); err != nil {
			return err
		}
		if err := current.readRecords(e.Config.Plan.Thresholds()); err != nil {
			return err
		}
		for _, newWatcher := range watchers {
			if w, err := newWatcher(e, &current); err != nil {
				return err
			} else if w != nil {
				watching = append(watching, w)
			}
		}
		loadEnv, remove, err := loadEnvironment(e, &current)
		if err == nil {
			env, cleanUp = loadEnv, remove
		}
		return err
	}
	err = t.execute(ctx, files)
	current.isolation = t.isolation
	restore := sync.OnceValue(func() error {
		if t.isolation == nil {
			return nil
		}
		defer t.isolation.Close()
		return giveBack(ctx, e, t.isolation)
	})
	defer func() { _ = restore() }() // after a panic too
	if err == nil {
		err = current.forgetResults()
	}
	if err != nil {
		return errors.Join(err, restore())
	}
	e.Store.Wait = restoreWait
	for _, name := range summaryVariables {
		env = append(env, name+"="+summary.Name())
	}
	res := record.TestResult{Began: e.Now()}
	err = supervise(ctx, watching, func(ctx context.Context) error {
		proxy, err := proxyVariables(ctx, decrypt.Client.Path)
		if err != nil {
			return err
		}
		start := time.Now()
		err = runLoad(ctx, e, command, append(env, proxy...))
		current.load.Lasted, current.load.Succeeded = time.Since(start), err == nil
		return err
	})
	res.Ended = e.Now()
	restoreErr := restore()
	text, copyErr := engineSummary(summary.Name())
	res.Engine = text
	err = errors.Join(current.judge(&res, err), restoreErr, copyErr)
	err = errors.Join(err, results.Complete(e, input.All(), current.folders, &res))
	res.Exit = fault.ExitCode(err)
	err = errors.Join(err, keepResult(e, &current, res))
	writeReports(ctx, e, &current)
	e.Sayf("run: the test is %s\n%s", res.Verdict, report.Brief(res.Result))
	return err
}

// canRun refuses a plan whose scripts would go round the firewall, or would not start.
func canRun(ctx context.Context, e *env.Env, t *test) error {
	for _, folder := range t.folders {
		if folder.Proxy && e.Config.DUT.Proxy == "" {
			return &fault.Refusal{
				Gate: "proxy", Figures: fmt.Sprintf("the plan in %s was checked through a proxy, and none is set", folder.Dir),
				Hint: "Set dut.proxy, or give --proxy",
			}
		}
		if folder.Mode != config.ModeLab && e.Config.Mode == config.ModeLab {
			return &fault.Refusal{
				Gate: "isolation", Figures: fmt.Sprintf("the plan in %s is for production, and in lab mode run isolates nothing", folder.Dir),
				Hint: "Leave out --mode lab, or make the plan in lab mode too",
			}
		}
	}
	if dut := e.Config.DUT; dut.Interface != "" && dut.Proxy == "" {
		return t.decrypt.CheckRoutes(ctx, dut.Interface, t.usable())
	}
	return nil
}

// supervise runs the load between the watchers' checks. A watcher's verdict replaces the error of
// a load that it has stopped.
func supervise(ctx context.Context, watching []watcher, load func(context.Context) error) error {
	own := make([]error, len(watching))
	failed := func(err error) bool { return err != nil }
	for i, w := range watching {
		if own[i] = w.Before(ctx); own[i] != nil {
			watching = watching[:i+1]
			break
		}
	}
	var loadErr error
	if !slices.ContainsFunc(own, failed) && ctx.Err() == nil {
		running, stop := context.WithCancel(ctx)
		var group sync.WaitGroup
		for i, w := range watching {
			group.Go(func() {
				if own[i] = w.During(running); own[i] != nil {
					stop()
				}
			})
		}
		if loadErr = load(running); running.Err() != nil {
			loadErr = nil
		}
		stop()
		group.Wait()
	}
	if ctx.Err() != nil {
		loadErr = pipe.ErrStopped
	}
	for i, w := range watching {
		own[i] = w.After(ctx, own[i])
	}
	if ctx.Err() != nil && !slices.ContainsFunc(own, failed) { // the last checks were cut short
		loadErr = pipe.ErrStopped
	}
	return errors.Join(append(own, loadErr)...)
}
