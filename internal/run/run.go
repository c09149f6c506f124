// Package run is `pure run`: it runs a load command on an isolated bench, and judges the test.
package run

import (
	"context"
	"errors"
	"os/exec"

	"pure.example/pure/internal/bench"
	"pure.example/pure/internal/config"
	"pure.example/pure/internal/env"
	"pure.example/pure/pkg/piepa"
	"pure.example/pure/pkg/platform"
	"pure.example/pure/pkg/record"
)

// stageRun names the stage of a run in lab mode, which applies the gates and isolates nothing.
const stageRun = "run"

// Options holds the flags of run that are not settings of the config.
type Options struct {
	bench.Options
	Expect string // the decrypt mode that at least one host must have; empty is active
}

// Run isolates the bench, runs a command under watch, and restores the bench whatever happened.
func Run(ctx context.Context, e *env.Env, files, command []string, o Options) (err error) {
	if err := piepa.CheckPlatform(); err != nil && e.Config.Mode != config.ModeLab {
		return err
	}
	if _, err := exec.LookPath(command[0]); err != nil {
		return errCannotRun(err)
	}
	ctx = platform.CatchSignals(ctx)
	t, err := newTest(e, command, o)
	if err != nil {
		return err
	}
	defer t.close()
	// This covers every early return and a panic. Restore does nothing until a journal exists.
	defer func() { err = errors.Join(err, t.Restore(ctx)) }()

	lab, stage := e.Config.Mode == config.ModeLab, bench.StageApply
	if lab {
		stage = stageRun
	}
	held, err := t.Hold(ctx, stage, files, func(ctx context.Context, in record.Stream, run *record.Run) error {
		if err := t.Admit(in, run, !lab); err != nil {
			return err
		}
		err := t.prepare(ctx)
		if err != nil || lab {
			return err
		}
		return t.Isolate(ctx, run, stageRun)
	})
	if err != nil {
		return err
	}
	defer held.Close()
	if err := t.Arm(ctx, held.Entry.Output); err != nil {
		return err
	}
	held.PrintSummary()
	if err := t.removeOldResults(); err != nil {
		return err
	}

	e.Store.Wait = bench.RestoreWait
	res := record.TestResult{Began: e.Now()}
	loadErr := supervise(ctx, t.watchers, func(ctx context.Context) error { return t.runLoad(ctx, command) })
	res.Ended = e.Now()
	restoreErr := t.Restore(ctx)
	return t.conclude(ctx, res, loadErr, restoreErr)
}
