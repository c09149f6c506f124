package stage

import (
	"errors"
	"io"
	"testing"
	"time"

	"pure.example/pure/internal/env"
	"pure.example/pure/internal/store"
	"pure.example/pure/pkg/harm"
	"pure.example/pure/pkg/normalize"
	"pure.example/pure/pkg/record"
)

func TestThreatsOfUnindexedSnapshotsOutlivePruning(t *testing.T) {
	state := t.TempDir()
	open := func() *env.Env {
		e := &env.Env{Stdout: io.Discard, Stderr: io.Discard, Clock: time.Now}
		if err := e.Configure("", map[string]any{"state": state}); err != nil {
			t.Fatal(err)
		}
		return e
	}
	spool, err := record.NewSpool()
	if err != nil {
		t.Fatal(err)
	}
	defer spool.Close()
	threat := &record.Skip{By: record.StageDiscover, Reason: record.ReasonUnsafe, Detail: "threat"}
	err = spool.AddAll(record.Of(&record.Record{URL: "https://bad.test/", Skip: threat},
		&record.Record{URL: "https://miner.test/", Category: "threat"}, &record.Record{URL: "https://good.test/"}))
	e := open()
	step := record.Step{Stage: record.StageDiscover, Snapshot: spool.Digest(), Of: 3, Scope: e.Config.Scope}
	item := store.Item{Snapshot: store.Snapshot{Step: step, Kind: store.KindRecords}, Content: spool}
	err = errors.Join(err, e.Store.Put(e.NewEntry(step.Stage), item),
		SnapshotPrune(t.Context(), e, PruneOptions{Given: true}))
	if err != nil {
		t.Fatal(err)
	}

	later := open()
	left, err := later.Store.List(step.Scope, store.KindRecords)
	if err := errors.Join(err, later.LoadThreats(t.Context())); err != nil || len(left) > 0 {
		t.Fatal(left, err)
	}
	kinds := map[string]harm.Kind{"bad.test": harm.Threat, "miner.test": harm.Threat, "good.test": harm.None}
	for host, want := range kinds {
		u, _ := normalize.Parse(host + "/page")
		if got := later.Harm.Covers(u); got != want {
			t.Errorf("%s is %q, want %q", host, got, want)
		}
	}
}
