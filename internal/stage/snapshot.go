package stage

import (
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"pure.example/pure/internal/env"
	"pure.example/pure/internal/pipe"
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
func SnapshotList(e *env.Env) error {
	snaps, err := e.Store.List(e.Config.Scope, allKinds...)
	if err != nil {
		return err
	}
	return listSnapshots(e, snaps)
}

// StoredIDs returns "ID<tab>description" for a shell's completion, newest first. With no kind, it
// takes all. A store that cannot be read gives none.
func StoredIDs(e *env.Env, kinds ...store.Kind) (ids []string) {
	if len(kinds) == 0 {
		kinds = allKinds
	}
	e.Store.Wait = time.Second
	snaps, _ := e.Store.List(e.Config.Scope, kinds...)
	for _, s := range slices.Backward(snaps) {
		ids = append(ids, term.ShortID(s.Snapshot)+"\t"+s.Stage+", "+record.Date(s.At))
	}
	return ids
}

func listSnapshots(e *env.Env, snaps []store.Snapshot) error {
	rows := make([]snapshotRow, len(snaps))
	for i, s := range snaps {
		rows[i] = snapshotRow{s.Snapshot, s.Kind, s.Stage, s.Scope, s.At, s.Of, s.Size, s.Flags}
	}
	header := []string{"id", "kind", "stage", "at", "records", "bytes", "flags"}
	return pipe.List(e, pipe.Each(rows), header, func(s snapshotRow) []string {
		return []string{
			term.ShortID(s.ID), string(s.Kind), s.Stage, record.Date(s.At),
			strconv.FormatInt(s.Records, 10), strconv.FormatInt(s.Bytes, 10), strings.Join(s.Flags, " "),
		}
	})
}

// SnapshotCat writes a stored item. Records come as their stage wrote them or, if raw, as they
// were hashed: without that stage's trail entry.
func SnapshotCat(e *env.Env, id string, raw bool) error {
	out, err := pipe.OpenOutput(e)
	if err != nil {
		return err
	}
	snap, err := e.Store.Find(e.Config.Scope, id, allKinds...)
	if err != nil {
		return err
	}
	content, err := e.Store.Open(snap)
	if err != nil {
		return err
	}
	if raw || snap.Kind != store.KindRecords {
		return out.To(func(w io.Writer) error {
			_, err := io.Copy(w, content)
			return err
		})
	}
	return out.Write(content, snap.Step)
}

// SnapshotSalvage copies all that is sound into a new store in dir, and lists what is not.
func SnapshotSalvage(e *env.Env, dir string) error {
	if _, err := pipe.OpenOutput(e); err != nil {
		return err
	}
	got, err := e.Store.Salvage(dir, e.NewEntry(store.EventSalvaged))
	if err != nil {
		return err
	}
	err = pipe.List(e, pipe.Each(got.Losses), []string{"kind", "id", "scope", "detail"},
		func(l store.Loss) []string { return []string{l.Kind, l.ID, l.Scope, l.Detail} })
	e.Sayf("snapshot salvage: copied %d audit entries and %d items, lost %d\nUse --state %s, or move its files into %s",
		got.Entries, got.Items, len(got.Losses), dir, e.Store.Dir)
	return err
}
