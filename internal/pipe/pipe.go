// Package pipe reads a stage's input, stores and audits its result, and writes its output.
package pipe

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"pure.example/pure/internal/env"
	"pure.example/pure/internal/index"
	"pure.example/pure/internal/store"
	"pure.example/pure/internal/term"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/result"
)

// The errors of a command that a signal ended.
var (
	ErrStopped     = errors.New("interrupted")
	ErrInterrupted = fmt.Errorf("%w; nothing was written", ErrStopped)
)

// OrInterrupted names a signal as the cause of err, if one came.
func OrInterrupted(ctx context.Context, err error) error {
	if err != nil && ctx.Err() != nil {
		return ErrInterrupted
	}
	return err
}

// Job is one run of a stage.
type Job struct {
	Name  string
	Stage record.Stage
	Files []string // of records; none means standard input

	Produces bool // the stage makes its own records, so there is no input
	Drains   bool // a signal only tells the stage to finish

	// Live, if set, reports whether the stage has heard its records live, so that no second run can get them.
	Live func() bool

	// Screen, if set, keeps known threats from the stage: it is Screened or RefusingThreats.
	Screen func(context.Context, *env.Env, record.Stream, *record.Run) record.Stream

	// These give what is stored beside the records of a stage that ended well. Each may be nil.
	Items  func(step record.Step) []store.Item
	Result func(step *record.Step) *result.Result // may add to the stage's trail entry
	Detail func() []byte                          // for the audit entry

	// Stored is called after the store has everything, and before anything is written.
	Stored func(*store.Entry) error
}

// Run reads the input, runs the stage, stores and audits its records, writes them and prints the
// summary, in that order. So a stage that fails writes nothing.
func Run(ctx context.Context, e *env.Env, j Job) error {
	h, err := Hold(ctx, e, j)
	if err != nil {
		return err
	}
	defer h.Close()
	if j.Stored != nil {
		if err := j.Stored(h.Entry); err != nil {
			return errors.Join(h.outputFailed(err), h.summary.Verdict)
		}
	}
	err = h.Write()
	// Looking at the indexes lists the whole store, so most small runs leave it to a later one.
	if h.Step.Of >= largeRun || h.Entry.Seq%smallRunsPerLook == 0 {
		index.CatchUp(ctx, e, j.Name)
	}
	return err
}

const largeRun, smallRunsPerLook = 500, 7 // a prime, so that each stage of a nightly job gets its turn

// Produce is Run for a stage that makes its own records. Its input stream is empty.
func Produce(ctx context.Context, e *env.Env, name string, s record.Stage) error {
	return Run(ctx, e, Job{Name: name, Stage: s, Produces: true})
}

// Held is the output of a stage that has been stored and audited, and not yet written.
type Held struct {
	Step  record.Step  // the records' new trail entry
	Entry *store.Entry // in the audit trail

	env     *env.Env
	job     Job
	run     *record.Run
	in      *Source
	out     *Writer
	spool   *record.Spool
	given   atomic.Int64
	heard   []*record.Record // all records of a live stage, for a rescue
	summary term.Summary
}

// Hold is the part of Run before the writing. Close the result after use.
func Hold(ctx context.Context, e *env.Env, j Job) (*Held, error) {
	out, err := OpenOutput(e)
	if err != nil {
		return nil, err
	}
	if err := e.Store.Ready(); err != nil {
		return nil, err
	}
	spool, err := record.NewSpool()
	if err != nil {
		return nil, err
	}
	run := e.NewRun()
	h := &Held{env: e, job: j, run: run, in: NewSource(e, run), out: out, spool: spool}
	h.summary = term.Summary{Stage: j.Name, Skipped: map[string]int64{}}

	err = h.gather(ctx)
	switch {
	case ctx.Err() != nil && (err != nil || !j.Drains):
		err = h.storeUnfinished()
	case err != nil:
		err = Failed(e, j.Name, run, err)
	default:
		err = h.store(nil)
	}
	if err != nil {
		h.Close()
		return nil, h.rescue(err)
	}
	h.heard = nil
	return h, nil
}

// Records gives the stage's records, without their new trail entry.
func (h *Held) Records() record.Stream { return h.spool.All() }

// Write writes the records and the summary. It also returns the error that the stage concluded with.
func (h *Held) Write() error {
	content, err := h.spool.Open()
	if err == nil {
		err = h.out.Write(content, h.Step)
	}
	if err != nil {
		return errors.Join(h.outputFailed(err), h.summary.Verdict)
	}
	h.PrintSummary()
	return h.summary.Verdict
}

// PrintSummary prints the stage's closing summary, unless --quiet hides it.
func (h *Held) PrintSummary() {
	if !h.env.Config.Quiet {
		h.summary.Print(h.env.Stderr)
	}
}

// Close frees the records.
func (h *Held) Close() { h.spool.Close() }

// gather runs the stage to its end.
func (h *Held) gather(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	if !h.env.Config.Quiet {
		defer term.Progress(h.env.Stderr, h.progress)()
	}
	in := record.Of()
	if !h.job.Produces {
		in = h.in.Records(ctx, h.job.Files)
	}
	if h.job.Screen != nil {
		in = h.job.Screen(ctx, h.env, in, h.run)
	}
	scopes := ScopeCheck{Scope: h.run.Scope}
	return h.spool.AddAll(func(yield func(*record.Record, error) bool) {
		for r, err := range h.keepingLive(h.job.Stage(ctx, in, h.run)) {
			if err == nil {
				err = scopes.Check(r)
			}
			if err == nil {
				h.count(r)
			}
			if !yield(r, err) {
				return
			}
		}
	})
}

func (h *Held) count(r *record.Record) {
	h.given.Add(1)
	if r.Skip == nil {
		h.summary.Kept++
	} else {
		h.summary.Skipped[r.Skip.Reason]++
	}
}

func (h *Held) progress() string {
	if read := h.in.read.Load(); read > 0 {
		return fmt.Sprintf("%s: read %d, done %d", h.job.Name, read, h.given.Load())
	}
	if figures := result.Figures(h.run.Report().Counts); figures != "" {
		return fmt.Sprintf("%s: %v, %s", h.job.Name, time.Since(h.in.began).Round(time.Second), figures)
	}
	return ""
}
