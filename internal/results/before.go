package results

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"pure.example/pure/internal/env"
	"pure.example/pure/internal/pipe"
	"pure.example/pure/internal/store"
	"pure.example/pure/internal/term"
	"pure.example/pure/pkg/diff"
	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/result"
)

// beforeLast is the value of --before that stands for the previous stored run.
const beforeLast = "last"

// baseRun compares a report's records with the run that --before names.
type baseRun struct {
	env    *env.Env
	name   string
	run    *record.Run // its flags are kept apart, as they say nothing of the report's own input
	differ *diff.Differ
	sought bool
	take   func(*record.Record) // is given each change

	snapshot string // of the earlier run's records, if it is known
	subject  result.Subject
}

// add takes in a record of the report. The first one that pvp has tested tells which run came before it.
func (b *baseRun) add(ctx context.Context, r *record.Record) error {
	if b.name != "" && !b.sought && (b.name != beforeLast || r.PVP != nil) {
		b.sought = true
		if err := b.open(ctx, r); err != nil {
			return err
		}
	}
	if b.differ == nil {
		return nil
	}
	return b.differ.Add(r)
}

func (b *baseRun) open(ctx context.Context, first *record.Record) (err error) {
	var records record.Stream
	if b.name == beforeLast {
		records, err = b.previous(first)
	} else {
		records = pipe.NewSource(b.env, b.run).Records(ctx, []string{b.name})
	}
	switch {
	case err != nil:
		return fmt.Errorf("the earlier run: %w", err)
	case records == nil:
		return nil
	}
	b.differ, err = newDiffer(b.env, record.Tap(records, b.describe))
	if err == nil {
		b.differ.TakeChange = b.take
	}
	return err
}

// describe learns from the earlier run's records when it began, and on which path.
func (b *baseRun) describe(r *record.Record) {
	if r.PVP == nil || !b.subject.Began.IsZero() {
		return
	}
	b.subject.Began, b.subject.Scope, b.subject.Firewall = r.PVP.At, r.PVP.Scope, r.PVP.Firewall()
	step, _ := lastCheck(r) // a trail that cannot be read names no stored result
	b.snapshot = cmp.Or(b.snapshot, step.Snapshot)
}

// storedSubject describes the earlier run. Its operator, test id and labels are in no record, so they are
// known only if the history holds its result.
func (b *baseRun) storedSubject(history []stored) (result.Subject, error) {
	subject := b.subject
	at := slices.IndexFunc(history, func(s stored) bool { return s.records() == b.snapshot })
	if at < 0 || b.snapshot == "" {
		return subject, nil
	}
	res, err := history[at].read(b.env)
	if err != nil {
		return subject, err
	}
	subject.Operator, subject.TestID, subject.Labels = res.Subject.Operator, res.Subject.TestID, res.Subject.Labels
	return subject, nil
}

// lastCheck returns the last run of pvp in the trail of r, or a step with only the time of its visit.
func lastCheck(r *record.Record) (record.Step, error) {
	steps, err := r.Trail.Steps()
	for _, step := range slices.Backward(steps) {
		if step.Stage == record.StagePVP {
			return step, err
		}
	}
	return record.Step{At: r.PVP.At}, err
}

// previous returns the records of the last whole run of pvp through the same firewall before r's, or nil.
func (b *baseRun) previous(r *record.Record) (record.Stream, error) {
	e := b.env
	own, err := lastCheck(r)
	if err != nil {
		return nil, err
	}
	if own.Shard != nil {
		return nil, fault.Usagef("the store cannot tell which shards make up one run").
			WithHint("Give --before a file that holds all shards of the earlier run")
	}
	snaps, err := e.Store.List(e.Config.Scope, store.KindRecords)
	if err != nil {
		return nil, err
	}
	history, err := readHistory(e)
	if err != nil {
		return nil, err
	}
	unfit := map[string]bool{}
	for _, s := range history {
		unfit[s.records()] = s.Firewall != r.PVP.Firewall() || s.Tested == 0
	}
	if at := slices.IndexFunc(snaps, func(s store.Snapshot) bool { return s.Snapshot == own.Snapshot }); at >= 0 {
		snaps = snaps[:at]
	}
	for _, s := range slices.Backward(snaps) {
		if s.Stage != record.StagePVP || s.At.After(own.At) || unfit[s.Snapshot] || s.Shard != nil ||
			slices.Contains(s.Flags, record.FlagInterrupted) {
			continue
		}
		e.Sayf("report: the earlier run is %s, of %s", term.ShortID(s.Snapshot), record.Date(s.At))
		b.snapshot = s.Snapshot
		b.run.AddInput(record.Input{Name: s.Stage, Digest: s.Snapshot})
		content, err := e.Store.Open(s)
		if err != nil {
			return nil, err
		}
		return record.Stored(content), nil
	}
	e.Sayf("report: scope %s holds no earlier run of pvp through this firewall, so nothing is compared", e.Config.Scope)
	return nil, nil
}

// finish returns the comparison, or nil if none was asked for or the report is of a first run.
func (b *baseRun) finish() (*diff.Comparison, error) {
	switch {
	case b.name != "" && !b.sought:
		return nil, fault.Usagef("--before compares records of pvp, and the input has none").
			WithHint("pure diff compares two result files")
	case b.differ == nil:
		return nil, nil
	}
	return b.differ.Finish()
}

func (b *baseRun) close() {
	if b.differ != nil {
		b.differ.Close()
	}
}
