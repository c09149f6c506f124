package app

import (
	"context"
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"pure.example/pure/internal/store"
	"pure.example/pure/internal/term"
	"pure.example/pure/pkg/record"
)

var allKinds = []store.Kind{store.KindRecords, store.KindFile, store.KindPlan}

// snapshotRow is a stored item as users see it.
type snapshotRow struct {
	ID      string     `json:"id"`
	Kind    store.Kind `json:"kind"`
	Stage   string     `json:"stage"`
	Scope   string     `json:"scope"`
	At      time.Time  `json:"at"`
	Records int64      `json:"records"`
	Bytes   int64      `json:"bytes"`
	Flags   []string   `json:"flags"`
}

// SnapshotList lists what the scope has stored, oldest first.
func (a *App) SnapshotList() error {
	snaps, err := a.Store.List(a.Config.Scope, allKinds...)
	if err != nil {
		return err
	}
	return a.listSnapshots(snaps)
}

// StoredIDs returns "ID<tab>description" for a shell's completion, newest first. With no kind, it
// takes all. A store that cannot be read gives none.
func (a *App) StoredIDs(kinds ...store.Kind) (ids []string) {
	if len(kinds) == 0 {
		kinds = allKinds
	}
	a.Store.Wait = time.Second
	snaps, _ := a.Store.List(a.Config.Scope, kinds...)
	for _, s := range slices.Backward(snaps) {
		ids = append(ids, term.ShortID(s.Snapshot)+"\t"+s.Stage+", "+record.Date(s.At))
	}
	return ids
}

func (a *App) listSnapshots(snaps []store.Snapshot) error {
	rows := make([]snapshotRow, len(snaps))
	for i, s := range snaps {
		rows[i] = snapshotRow{s.Snapshot, s.Kind, s.Stage, s.Scope, s.At, s.Of, s.Size, s.Flags}
	}
	return list(a, each(rows), []string{"id", "kind", "stage", "at", "records", "bytes", "flags"}, func(s snapshotRow) []string {
		return []string{
			term.ShortID(s.ID), string(s.Kind), s.Stage, record.Date(s.At),
			strconv.FormatInt(s.Records, 10), strconv.FormatInt(s.Bytes, 10), strings.Join(s.Flags, " "),
		}
	})
}

// SnapshotCat writes a stored item. Records come as their stage wrote them or, if raw, as they
// were hashed: without that stage's trail entry.
func (a *App) SnapshotCat(id string, raw bool) error {
	out, err := a.openOutput()
	if err != nil {
		return err
	}
	snap, err := a.Store.Find(a.Config.Scope, id, allKinds...)
	if err != nil {
		return err
	}
	content, err := a.Store.Open(snap)
	if err != nil {
		return err
	}
	if raw || snap.Kind != store.KindRecords {
		return out.to(func(w io.Writer) error {
			_, err := io.Copy(w, content)
			return err
		})
	}
	return out.write(content, snap.Step)
}

// SnapshotPrune removes, and lists, the scope's snapshots that are older than age, except the
// newest keep of each stage and those that a plan needs.
func (a *App) SnapshotPrune(age time.Duration, keep int, dryRun bool) (err error) {
	retention := store.Retention{Since: a.Now().Add(-age), Keep: keep}
	var old []store.Snapshot
	verb := "removed"
	if dryRun {
		verb = "would remove"
		old, err = a.Store.Prunable(a.Config.Scope, retention)
	} else if err = a.loadThreats(context.Background()); err == nil { // they must outlive their snapshots
		old, err = a.Store.Prune(a.entry("snapshot-prune"), retention)
	}
	if err != nil {
		return err
	}
	defer a.sayf("snapshot prune: %s %d", verb, len(old))
	return a.listSnapshots(old)
}

// readStored gives the records of a snapshot that a trail names, if this store has it.
func (a *App) readStored(id string, take func(*record.Record) error) (found bool, err error) {
	snap, err := a.Store.Find(a.Config.Scope, id, store.KindRecords)
	if errors.Is(err, store.ErrNotFound) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	return true, a.readSnapshot(snap, take)
}

func (a *App) readSnapshot(snap store.Snapshot, take func(*record.Record) error) error {
	content, err := a.Store.Open(snap)
	if err != nil {
		return err
	}
	return record.Each(record.Stored(content), take)
}
