package pipe

import (
	"errors"
	"strings"

	"github.com/go-json-experiment/json"

	"pure.example/pure/internal/env"
	"pure.example/pure/internal/store"
	"pure.example/pure/internal/term"
	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/report"
	"pure.example/pure/pkg/result"
	"pure.example/pure/pkg/verbose"
)

// store saves the snapshot and its audit entry. A failure makes it the snapshot of an unfinished run.
func (h *Held) store(failure error) error {
	s, j := &h.summary, h.job
	s.Report, s.Read, s.Snapshot = h.run.Report(), h.in.read.Load(), h.spool.Digest()
	h.Entry = AuditEntry(h.env, j.Name, h.run, errors.Join(failure, s.Verdict))
	h.Entry.Output = s.Snapshot
	h.countIntoEntry()
	h.Step = record.Step{
		Stage: j.Name, Snapshot: s.Snapshot, Of: h.spool.Len(), At: h.run.Now, Scope: h.run.Scope, Flags: s.Flags,
		Exit: h.Entry.Exit, Shard: h.in.shard(),
	}
	var items []store.Item
	if j.Result != nil && failure == nil {
		res := j.Result(&h.Step)
		h.Entry.Exit = h.Step.Exit
		item, err := resultItem(h.Step, res)
		if err != nil {
			return err
		}
		defer item.Content.Close()
		items, s.Result = append(items, item), report.Brief(res)
	}
	snapshot := store.Snapshot{Step: h.Step, Kind: store.KindRecords, Indexed: true}
	items = append(items, store.Item{Snapshot: snapshot, Content: h.spool})
	if j.Items != nil && failure == nil {
		items = append(items, j.Items(h.Step)...)
	}
	if j.Detail != nil && failure == nil {
		h.Entry.Detail = j.Detail()
	}
	if err := h.env.Store.AddThreats(h.run.Scope, h.env.Harm.Lasting(), 0); err != nil {
		return err
	}
	verbose.Log("store", "stage", j.Name, "records", h.Step.Of, "snapshot", h.Step.Snapshot)
	return h.env.Store.Put(h.Entry, items...)
}

// countIntoEntry adds the pipe's own counts to the audit entry. In the summary, the records that the
// stage left out join those that it skipped.
func (h *Held) countIntoEntry() {
	s, counts := &h.summary, h.Entry.Counts
	counts["kept"] = s.Kept
	if !h.job.Produces {
		counts["read"] = s.Read
	}
	for reason, n := range s.Skipped {
		counts[record.CountSkipped+reason] += n
	}
	for name, n := range s.Counts {
		if reason, ok := strings.CutPrefix(name, record.CountSkipped); ok {
			s.Skipped[reason] += n
			delete(s.Counts, name)
		}
	}
}

// storeUnfinished keeps the records that were done before a signal, since they may have taken hours.
// It returns the command's error.
func (h *Held) storeUnfinished() error {
	h.run.Flag(record.FlagInterrupted)
	if h.spool.Len() == 0 {
		return Failed(h.env, h.job.Name, h.run, ErrInterrupted)
	}
	if err := h.store(ErrInterrupted); err != nil {
		return errors.Join(ErrInterrupted, err)
	}
	return fault.Errorf("%w", ErrInterrupted).
		WithHint("The %d records that were finished: pure snapshot cat %s", h.Step.Of, term.ShortID(h.Step.Snapshot))
}

// FlagOutputFailed marks the audit entry that corrects the exit code of a run which was stored, and then
// could not be written.
const FlagOutputFailed = "output-failed"

// outputFailed audits that the run did not end as its entry says, and names the snapshot that holds its result.
func (h *Held) outputFailed(cause error) error {
	entry := h.env.NewEntry(h.job.Name)
	entry.Output, entry.Flags = h.Entry.Output, []string{FlagOutputFailed}
	entry.Exit = fault.ExitCode(errors.Join(cause, h.summary.Verdict))
	entry.Detail, _ = json.Marshal(map[string]uint64{"corrects": h.Entry.Seq})
	stored := fault.Errorf("the records are stored: pure snapshot cat %s", term.ShortID(h.Step.Snapshot))
	return errors.Join(cause, stored, h.env.Store.Append(entry))
}

// AuditEntry describes a run that ended with err. It names the gate that refused, but never quotes
// the error, which may hold a URL.
func AuditEntry(e *env.Env, name string, run *record.Run, err error) *store.Entry {
	told := run.Report()
	entry := e.NewEntry(name)
	entry.Inputs, entry.Counts, entry.Flags, entry.Exit = told.Inputs, told.Counts, told.Flags, fault.ExitCode(err)
	if refusal, ok := errors.AsType[*fault.Refusal](err); ok {
		entry.Detail, _ = json.Marshal(map[string]string{"gate": refusal.Gate})
	}
	return entry
}

// Failed audits a run that gave nothing, and returns its error.
func Failed(e *env.Env, name string, run *record.Run, err error) error {
	return errors.Join(err, e.Store.Append(AuditEntry(e, name, run, err)))
}

// ResultSuffix follows a command's name in the stage of its stored result.
const ResultSuffix = "-result"

// What the store's list says about a result, so that the history need not open each.
const (
	AboutRecords = "records" // the snapshot of its records
	AboutLine    = "line"
)

// LineOf returns the value of AboutLine.
func LineOf(res *result.Result) string {
	text, _ := json.Marshal(res.Line()) // without it, the history reads the result itself
	return string(text)
}

// resultItem returns a stage's result as an item for the store. Close its content after use.
func resultItem(step record.Step, res *result.Result) (store.Item, error) {
	spool, err := record.NewSpool()
	if err != nil {
		return store.Item{}, err
	}
	err = report.JSON(spool, res)
	about := map[string]string{"verdict": string(res.Verdict), AboutRecords: step.Snapshot, AboutLine: LineOf(res)}
	own := record.Step{Stage: step.Stage + ResultSuffix, Snapshot: spool.Digest(), At: step.At, Scope: step.Scope}
	return store.Item{Content: spool, Snapshot: store.Snapshot{Step: own, Kind: store.KindFile, About: about}}, err
}
