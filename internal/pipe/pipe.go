// Package pipe reads a stage's input, stores and audits its result, and writes its output.
package pipe

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"

	"pure.example/pure/internal/env"
	"pure.example/pure/internal/store"
	"pure.example/pure/internal/term"
	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/report"
	"pure.example/pure/pkg/result"
)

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
	// Screen, if set, keeps known threats from the stage: it is Screened or RefusingThreats.
	Screen func(context.Context, *env.Env, record.Stream, *record.Run) record.Stream

	// Items returns what is stored with the snapshot, once the stage has ended well.
	Items func(step record.Step) []store.Item
	// Result returns the result of a run that ended well, and may add to the run's trail entry.
	Result func(step *record.Step) *result.Result
	// Detail returns what is particular to the stage, for the audit entry of a run that ended well.
	Detail func() []byte
	// Stored is called after the store has everything, and before anything is written.
	Stored func(*store.Entry) error
}

// Through runs a stage on the records of files, or of standard input. It alone reads the input,
// stores the snapshot, audits, writes the output and prints the summary, in that order, so a
// stage that fails writes nothing.
func Through(ctx context.Context, e *env.Env, name string, files []string, s record.Stage) error {
	return Run(ctx, e, Job{Name: name, Stage: s, Files: files})
}

// Produce is Pipe for a stage that makes its own records. Its input stream is empty.
func Produce(ctx context.Context, e *env.Env, name string, s record.Stage) error {
	return Run(ctx, e, Job{Name: name, Stage: s, Produces: true})
}

// heldOutput is a stage's output, held back until it is stored.
type heldOutput struct {
	*record.Spool
	in      *Source
	given   atomic.Int64
	summary term.Summary
}

func Run(ctx context.Context, e *env.Env, j Job) error {
	out, err := OpenOutput(e)
	if err != nil {
		return err
	}
	if err := e.Store.Ready(); err != nil {
		return err
	}
	spool, err := record.NewSpool()
	if err != nil {
		return err
	}
	defer spool.Close()

	run := e.NewRun()
	res := &heldOutput{Spool: spool, in: NewSource(e, run), summary: term.Summary{Stage: j.Name, Skipped: map[string]int64{}}}
	err = gather(ctx, e, j, run, res)
	if ctx.Err() != nil && (err != nil || !j.Drains) {
		return interrupted(e, j, run, res)
	} else if err != nil {
		return Failed(e, j, run, err)
	}

	step, entry, err := keep(e, j, run, res, nil)
	if err == nil && j.Stored != nil {
		err = j.Stored(entry)
	}
	var content io.Reader
	if err == nil {
		content, err = spool.Open()
	}
	if err == nil {
		err = out.Write(content, step)
	}
	if err == nil && !e.Config.Quiet {
		res.summary.Print(e.Stderr)
	}
	return errors.Join(err, res.summary.Verdict)
}

// gather runs the stage to its end.
func gather(ctx context.Context, e *env.Env, j Job, run *record.Run, res *heldOutput) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	if !e.Config.Quiet {
		defer term.Progress(e.Stderr, func() string { return res.status(j, run) })()
	}
	in := record.Of()
	if !j.Produces {
		in = res.in.Records(ctx, j.Files)
	}
	if j.Screen != nil {
		in = j.Screen(ctx, e, in, run)
	}
	scopes := ScopeCheck{Scope: run.Scope}
	return res.AddAll(func(yield func(*record.Record, error) bool) {
		for r, err := range j.Stage(ctx, in, run) {
			if err == nil {
				err = scopes.Check(r)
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

func (res *heldOutput) status(j Job, run *record.Run) string {
	if read := res.in.read.Load(); read > 0 {
		return fmt.Sprintf("%s: read %d, done %d", j.Name, read, res.given.Load())
	}
	if figures := result.Figures(run.Report().Counts); figures != "" {
		return fmt.Sprintf("%s: %v, %s", j.Name, time.Since(res.in.began).Round(time.Second), figures)
	}
	return ""
}

// keep stores the snapshot and its audit entry, and returns the records' new trail entry.
// A failure makes it the snapshot of an unfinished run.
func keep(e *env.Env, j Job, run *record.Run, res *heldOutput, failure error) (record.Step, *store.Entry, error) {
	s := &res.summary
	s.Report, s.Read, s.Snapshot = run.Report(), res.in.read.Load(), res.Digest()
	step := record.Step{
		Stage: j.Name, Snapshot: s.Snapshot, Of: res.Len(), At: run.Now, Scope: run.Scope, Flags: s.Flags,
		Exit: fault.ExitCode(errors.Join(failure, s.Verdict)), Shard: res.in.shard(),
	}
	entry := StageEntry(e, j, run, errors.Join(failure, s.Verdict))
	entry.Output, entry.Counts["kept"] = s.Snapshot, s.Kept
	if !j.Produces {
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
	if j.Result != nil && failure == nil {
		concluded := j.Result(&step)
		item, err := storedResult(step, concluded)
		if err != nil {
			return step, entry, err
		}
		defer item.Content.Close()
		items, s.Notes = append(items, item), append([]string{report.Brief(concluded)}, s.Notes...)
	}
	snapshot := store.Snapshot{Step: step, Kind: store.KindRecords, Indexed: true}
	items = append(items, store.Item{Snapshot: snapshot, Content: res.Spool})
	if j.Items != nil && failure == nil {
		items = append(items, j.Items(step)...)
	}
	if j.Detail != nil && failure == nil {
		entry.Detail = j.Detail()
	}
	if err := e.Store.AddThreats(run.Scope, e.Harm.Lasting(), 0); err != nil {
		return step, entry, err
	}
	return step, entry, e.Store.Put(entry, items...)
}

// StageEntry names the gate that refused, but never quotes an error, which may hold a URL.
func StageEntry(e *env.Env, j Job, run *record.Run, err error) *store.Entry {
	told := run.Report()
	entry := e.NewEntry(j.Name)
	entry.Inputs, entry.Counts, entry.Flags, entry.Exit = told.Inputs, told.Counts, told.Flags, fault.ExitCode(err)
	if refusal, ok := errors.AsType[*fault.Refusal](err); ok {
		entry.Detail, _ = json.Marshal(map[string]string{"gate": refusal.Gate})
	}
	return entry
}

func Failed(e *env.Env, j Job, run *record.Run, err error) error {
	return errors.Join(err, e.Store.Append(StageEntry(e, j, run, err)))
}

// interrupted keeps what was finished, since it may have taken hours, but writes none of it.
func interrupted(e *env.Env, j Job, run *record.Run, res *heldOutput) error {
	run.Flag(record.FlagInterrupted)
	err := ErrInterrupted
	if res.Len() == 0 {
		return Failed(e, j, run, err)
	}
	step, _, storeErr := keep(e, j, run, res, err)
	if storeErr != nil {
		return errors.Join(err, storeErr)
	}
	return fault.Errorf("%w", err).
		WithHint("The %d records that were finished: pure snapshot cat %s", step.Of, term.ShortID(step.Snapshot))
}

// storedResult returns a result as an item for the store. Close its content after use.
func storedResult(step record.Step, res *result.Result) (store.Item, error) {
	spool, err := record.NewSpool()
	if err != nil {
		return store.Item{}, err
	}
	err = report.JSON(spool, res)
	about := map[string]string{"verdict": string(res.Verdict), "records": step.Snapshot}
	own := record.Step{Stage: step.Stage + "-result", Snapshot: spool.Digest(), At: step.At, Scope: step.Scope}
	return store.Item{Content: spool, Snapshot: store.Snapshot{Step: own, Kind: store.KindFile, About: about}}, err
}
