package app

import (
	"errors"
	"io"
	"testing"
	"time"

	"pure.example/pure/internal/store"
	"pure.example/pure/pkg/harm"
	"pure.example/pure/pkg/normalize"
	"pure.example/pure/pkg/record"
)

func TestThreatsOfUnindexedSnapshotsOutlivePruning(t *testing.T) {
	state := t.TempDir()
	open := func() *App {
		a := &App{Stdout: io.Discard, Stderr: io.Discard, Now: time.Now}
		if err := a.Configure("", map[string]any{"state": state}); err != nil {
			t.Fatal(err)
		}
		return a
	}
	spool, err := record.NewSpool()
	if err != nil {
		t.Fatal(err)
	}
	defer spool.Close()
	threat := &record.Skip{By: record.StageDiscover, Reason: record.ReasonUnsafe, Detail: "threat"}
	err = spool.AddAll(record.Of(
		&record.Record{URL: "https://bad.test/", Skip: threat},
		&record.Record{URL: "https://miner.test/", Category: "threat"},
		&record.Record{URL: "https://good.test/"},
	))
	a := open()
	step := record.Step{Stage: record.StageDiscover, Snapshot: spool.Digest(), Of: 3, Scope: a.Config.Scope}
	item := store.Item{Snapshot: store.Snapshot{Step: step, Kind: store.KindRecords}, Content: spool}
	if err := errors.Join(err, a.Store.Put(a.entry(step.Stage), item), a.SnapshotPrune(0, 0, false)); err != nil {
		t.Fatal(err)
	}

	later := open()
	left, err := later.Store.List(step.Scope, store.KindRecords)
	if err := errors.Join(err, later.loadThreats(t.Context())); err != nil || len(left) > 0 {
		t.Fatal(left, err)
	}
	kinds := map[string]harm.Kind{"bad.test": harm.Threat, "miner.test": harm.Threat, "good.test": harm.None}
	for host, want := range kinds {
		u, _ := normalize.Parse(host + "/page")
		if got := later.harm.Covers(u); got != want {
			t.Errorf("%s is %q, want %q", host, got, want)
		}
	}
}
