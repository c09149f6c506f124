package app

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"

	"pure.example/pure/internal/store"
	"pure.example/pure/internal/term"
	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/report"
	"pure.example/pure/pkg/result"
)

var (
	errStopped     = errors.New("interrupted")
	errInterrupted = fmt.Errorf("%w; nothing was written", errStopped)
)

// orInterrupted names a signal as the cause of err, if one came.
func orInterrupted(ctx context.Context, err error) error {
	if err != nil && ctx.Err() != nil {
		return errInterrupted
	}
	return err
}

// job is one run of a stage.
type job struct {
	name  string
	stage record.Stage
	files []string // of records; none means standard input

	produces bool // the stage makes its own records, so there is no input
	drains   bool // a signal only tells the stage to finish
	// items returns what is stored with the snapshot, once the stage has ended well.
	items func(step record.Step) []store.Item
	// result returns the result of a run that ended well, and may add to the run's trail entry.
	result func(step *record.Step) *result.Result
	// detail returns what is particular to the stage, for the audit entry of a run that ended well.
	detail func() []byte
	// stored is called after the store has everything, and before anything is written.
	stored func(*store.Entry) error
}

// Pipe runs a stage on the records of files, or of standard input. It alone reads the input,
// stores the snapshot, audits, writes the output and prints the summary, in that order, so a
// stage that fails writes nothing.
func (a *App) Pipe(ctx context.Context, name string, files []string, s record.Stage) error {
	return a.execute(ctx, job{name: name, stage: s, files: files})
}

// Produce is Pipe for a stage that makes its own records. Its input stream is empty.
func (a *App) Produce(ctx context.Context, name string, s record.Stage) error {
	return a.execute(ctx, job{name: name, stage: s, produces: true})
}

// heldOutput is a stage's output, held back until it is stored.
type heldOutput struct {
	*record.Spool
	in      *source
	given   atomic.Int64
	summary term.Summary
}

func (a *App) execute(ctx context.Context, j job) error {
	out, err := a.openOutput()
	if err != nil {
		return err
	}
	if err := a.Store.Ready(); err != nil {
		return err
	}
	spool, err := record.NewSpool()
	if err != nil {
		return err
	}
	defer spool.Close()

	run := a.newRun()
	res := &heldOutput{Spool: spool, in: a.newSource(run), summary: term.Summary{Stage: j.name, Skipped: map[string]int64{}}}
	err = a.gather(ctx, j, run, res)
	if ctx.Err() != nil && (err != nil || !j.drains) {
		return a.interrupted(j, run, res)
	} else if err != nil {
		return a.failed(j, run, err)
	}

	step, entry, err := a.keep(j, run, res, nil)
	if err == nil && j.stored != nil {
		err = j.stored(entry)
	}
	var content io.Reader
	if err == nil {
		content, err = spool.Open()
	}
	if err == nil {
		err = out.write(content, step)
	}
	if err == nil && !a.Config.Quiet {
		res.summary.Print(a.Stderr)
	}
	return errors.Join(err, res.summary.Verdict)
}

// gather runs the stage to its end.
func (a *App) gather(ctx context.Context, j job, run *record.Run, res *heldOutput) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	if !a.Config.Quiet {
		defer term.Progress(a.Stderr, func() string { return res.status(j, run) })()
	}
	in := record.Of()
	if !j.produces {
		in = res.in.records(ctx, j.files)
	}
	switch j.name { // pvi and pvp screen their records once they have read them all
	case record.StageProbe, record.StagePlan:
		in = a.screened(ctx, in, run)
	case stageRun, StageApply:
		in = a.refusingThreats(ctx, in, run)
	}
	scopes := scopeCheck{scope: run.Scope}
	return res.AddAll(func(yield func(*record.Record, error) bool) {
		for r, err := range j.stage(ctx, in, run) {
			if err == nil {
				err = scopes.check(r)
			}
			if err == nil {
				res.count(r)
			}
			if !yield(r, err) {
				return
			}
		}
	})
}

func (res *heldOutput) count(r *record.Record) {
	if res.given.Add(1); r.Skip == nil {
		res.summary.Kept++
	} else {
		res.summary.Skipped[r.Skip.Reason]++
	}
}

func (res *heldOutput) status(j job, run *record.Run) string {
	if read := res.in.read.Load(); read > 0 {
		return fmt.Sprintf("%s: read %d, done %d", j.name, read, res.given.Load())
	}
	if figures := result.Figures(run.Report().Counts); figures != "" {
		return fmt.Sprintf("%s: %v, %s", j.name, time.Since(res.in.began).Round(time.Second), figures)
	}
	return ""
}

// keep stores the snapshot and its audit entry, and returns the records' new trail entry.
// A failure makes it the snapshot of an unfinished run.
func (a *App) keep(j job, run *record.Run, res *heldOutput, failure error) (record.Step, *store.Entry, error) {
	s := &res.summary
	s.Report, s.Read, s.Snapshot = run.Report(), res.in.read.Load(), res.Digest()
	step := record.Step{
		Stage: j.name, Snapshot: s.Snapshot, Of: res.Len(), At: run.Now, Scope: run.Scope, Flags: s.Flags,
		Exit: fault.ExitCode(errors.Join(failure, s.Verdict)), Shard: res.in.shard(),
	}
	entry := a.stageEntry(j, run, errors.Join(failure, s.Verdict))
	entry.Output, entry.Counts["kept"] = s.Snapshot, s.Kept
	if !j.produces {
		entry.Counts["read"] = s.Read
	}
	for reason, n := range s.Skipped {
		entry.Counts[record.CountSkipped+reason] += n
	}
	for name, n := range s.Counts {
		if reason, ok := strings.CutPrefix(name, record.CountSkipped); ok {
			s.Skipped[reason] += n
			delete(s.Counts, name)
		}
	}
	var items []store.Item
	if j.result != nil && failure == nil {
		concluded := j.result(&step)
		item, err := storedResult(step, concluded)
		if err != nil {
			return step, entry, err
		}
		defer item.Content.Close()
		items, s.Notes = append(items, item), append([]string{report.Brief(concluded)}, s.Notes...)
	}
	snapshot := store.Snapshot{Step: step, Kind: store.KindRecords, Indexed: true}
	items = append(items, store.Item{Snapshot: snapshot, Content: res.Spool})
	if j.items != nil && failure == nil {
		items = append(items, j.items(step)...)
	}
	if j.detail != nil && failure == nil {
		entry.Detail = j.detail()
	}
	if err := a.Store.AddThreats(run.Scope, a.harm.Lasting(), 0); err != nil {
		return step, entry, err
	}
	return step, entry, a.Store.Put(entry, items...)
}

// stageEntry names the gate that refused, but never quotes an error, which may hold a URL.
func (a *App) stageEntry(j job, run *record.Run, err error) *store.Entry {
	told := run.Report()
	e := a.entry(j.name)
	e.Inputs, e.Counts, e.Flags, e.Exit = told.Inputs, told.Counts, told.Flags, fault.ExitCode(err)
	if refusal, ok := errors.AsType[*fault.Refusal](err); ok {
		e.Detail, _ = json.Marshal(map[string]string{"gate": refusal.Gate})
	}
	return e
}

func (a *App) failed(j job, run *record.Run, err error) error {
	return errors.Join(err, a.Store.Append(a.stageEntry(j, run, err)))
}

// interrupted keeps what was finished, since it may have taken hours, but writes none of it.
func (a *App) interrupted(j job, run *record.Run, res *heldOutput) error {
	run.Flag(record.FlagInterrupted)
	err := errInterrupted
	if res.Len() == 0 {
		return a.failed(j, run, err)
	}
	step, _, storeErr := a.keep(j, run, res, err)
	if storeErr != nil {
		return errors.Join(err, storeErr)
	}
	return fault.Errorf("%w", err).
		WithHint("The %d records that were finished: pure snapshot cat %s", step.Of, term.ShortID(step.Snapshot))
}
