package bench

import (
	"context"
	"errors"
	"io"
	"slices"

	"pure.example/pure/internal/env"
	"pure.example/pure/internal/pipe"
	"pure.example/pure/internal/term"
	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/piepa"
	"pure.example/pure/pkg/platform"
	"pure.example/pure/pkg/record"
)

// flagDryRun marks an apply that changed nothing.
const flagDryRun = "dry-run"

// Apply is `pure piepa apply`. It isolates the bench, arms the records' plan, and passes the records on.
func Apply(ctx context.Context, e *env.Env, files []string, o Options) (err error) {
	if err := piepa.CheckPlatform(); err != nil {
		return err
	}
	ctx = platform.CatchSignals(ctx)
	out, watched := &watchedWriter{ctx: ctx, w: e.Stdout}, *e
	if !term.IsTerminal(e.Stdout) { // a terminal gets a table, and has no next stage
		watched.Stdout = out
	}
	s, stays := NewSession(&watched, o), false
	defer s.Close()
	defer func() {
		if !stays {
			err = errors.Join(err, s.Restore(ctx))
		}
	}()

	held, err := s.Hold(ctx, StageApply, files, func(ctx context.Context, in record.Stream, run *record.Run) error {
		if err := s.Admit(in, run, true); err != nil {
			return err
		}
		return s.Isolate(ctx, run, "piepa apply")
	})
	if err != nil {
		return err
	}
	defer held.Close()
	if err := s.Arm(ctx, held.Entry.Output); err != nil {
		return err
	}
	if err := s.Isolation.Leave(ctx); err != nil {
		return err
	}
	if err := held.Write(); err != nil {
		return err
	}
	if ctx.Err() != nil {
		return pipe.ErrStopped
	}
	if out.failed && len(s.Isolation.Armed) == 0 {
		return fault.Errorf("the next stage has gone, so no plan will be armed").
			WithHint("Fix what that stage reported, and run the pipeline again")
	}
	stays = true
	// Even --quiet prints this, since the next stage may fail and leave the bench isolated.
	term.Say(e.Stderr, "piepa: the bench is isolated (%s) until you run `pure piepa restore`", s.Isolation.ID)
	return nil
}

// DryRun makes every check of Apply, and lists the changes that it would make.
func DryRun(ctx context.Context, e *env.Env, files []string) error {
	s := NewSession(e, Options{})
	defer s.Close()
	var rows []benchRow
	held, err := s.Hold(ctx, StageApply, files, func(ctx context.Context, in record.Stream, run *record.Run) error {
		if err := s.Admit(in, run, true); err != nil {
			return err
		}
		bench, err := s.open(run)
		if err != nil {
			return err
		}
		run.Flag(flagDryRun)
		survey, err := Controller(e).DryRun(ctx, bench, s.targets)
		if err != nil {
			return err
		}
		s.unusable = survey.Unusable
		for _, c := range slices.Concat(survey.Pods, survey.Routes) {
			rows = append(rows, benchRow{c.Item, "would-change", c.Does})
		}
		for _, f := range survey.Unusable {
			rows = append(rows, benchRow{"host/" + f.Item, "unarmed", f.Problem})
		}
		return nil
	})
	if err != nil {
		return err
	}
	defer held.Close()
	held.PrintSummary()
	return listBench(e, rows)
}

// watchedWriter records whether a write failed, and gives up a write that blocks once ctx has ended.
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
		o.failed = o.failed || err != nil
		if err != nil {
			return 0, err
		}
		return len(p), nil
	case <-o.ctx.Done():
		return 0, pipe.ErrStopped
	}
}
