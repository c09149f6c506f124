package results

import (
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

	subject result.Subject
}

// add takes in a record of the report. The first one that pvp has tested tells which run came before it.
func (b *baseRun) add(ctx context.Context, r *record.Record) error {
	if b.name != "" && !b.sought && (b.name != beforeLast || r.PVP != nil) {
		b.sought = true
		if err := b.open(ctx, r); err != nil {
			return fmt.Errorf("the earlier run: %w", err)
		}
	}
	if b.differ == nil {
		return nil
	}
	return b.differ.Add(r)
}

func (b *baseRun) open(ctx context.Context, first *record.Record) error {
	rules, err := b.env.Config.Expect.Parse()
	if err != nil {
		return err
	}
	records := pipe.NewSource(b.env, b.run).Records(ctx, []string{b.name})
	if b.name == beforeLast {
		records, err = b.previous(first)
		if records == nil {
			return err
		}
	}
	b.differ, err = diff.NewDiffer(record.Tap(records, b.describe), rules, b.env.Config.MinCoverage)
	if err == nil {
		b.differ.TakeChange = b.take
	}
	return err
}

// describe learns from the earlier run's records when it began, and on which path.
func (b *baseRun) describe(r *record.Record) {
	if r.PVP != nil && b.subject.Began.IsZero() {
		b.subject.Began, b.subject.Scope, b.subject.Firewall = r.PVP.At, r.PVP.Scope, r.PVP.Firewall()
	}
}

// previous returns the records of the last whole run of pvp through the same firewall before r's, or nil.
func (b *baseRun) previous(r *record.Record) (record.Stream, error) {
	e := b.env
	steps, err := r.Trail.Steps()
	if err != nil {
		return nil, err
	}
	own := record.Step{At: r.PVP.At}
	for _, step := range steps {
		if step.Stage == record.StagePVP {
			own = step
		}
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
		unfit[s.snap.About[pipe.AboutRecords]] = s.Firewall != r.PVP.Firewall() || s.Tested == 0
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
