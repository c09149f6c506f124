// Package index keeps a scope's snapshots merged, so that reading them costs what the catalog's size
// costs and not what its history does. An index is derived from the snapshots alone: one that is missing,
// damaged or out of date is made again.
package index

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"pure.example/pure/internal/env"
	"pure.example/pure/internal/store"
	"pure.example/pure/pkg/catalog"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/verbose"
)

const (
	// An index is renewed once minBacklog snapshots with twice its records are waiting, or maxBacklog of any size.
	minBacklog, maxBacklog = 4, 64
	// partSize is how many audit entries one part spans. After a pruning, only the parts that it touched
	// are read from their snapshots again.
	partSize = 64
	// maxUnasked is the most records that a stage indexes on the side, since that takes memory.
	maxUnasked = 50_000
)

// View is one way to merge a scope's snapshots.
type View struct {
	name  string
	wants func(stage string) bool
	read  func(*walk, store.Snapshot, func(*record.Record) error) error
	pick  func(*walk, *record.Record) *record.Record // nil drops the record
}

func (v View) among(all []store.Snapshot) []store.Snapshot {
	return slices.DeleteFunc(slices.Clone(all), func(s store.Snapshot) bool { return s.Of == 0 || !v.wants(s.Stage) })
}

func seqByID(snaps []store.Snapshot) map[string]uint64 {
	seqs := make(map[string]uint64, len(snaps))
	for _, snap := range snaps {
		seqs[snap.Snapshot] = snap.Seq
	}
	return seqs
}

// backlog returns the snapshots that an index lacks, and whether it is time to renew it. f may be nil.
func backlog(f *file, snaps []store.Snapshot) (waiting []store.Snapshot, due bool) {
	var h header
	if f != nil {
		h = f.header
	}
	var records int64
	for _, snap := range snaps {
		if h.Snapshots[snap.Snapshot] != snap.Seq {
			waiting, records = append(waiting, snap), records+snap.Of
		}
	}
	return waiting, len(waiting) >= maxBacklog || len(waiting) >= minBacklog && records >= 2*h.Records
}

// Read gives the view's records to take. It may leave out those of snapshots from before since.
func (v View) Read(ctx context.Context, e *env.Env, since time.Time, take func(*record.Record) error) (Reading, error) {
	all, err := e.Store.List(e.Config.Scope, store.KindRecords)
	if err != nil {
		return Reading{}, err
	}
	snaps := v.among(all)
	v.renew(ctx, e, snaps)
	f := openWhole(e, prefix(e)+v.name, seqByID(snaps))
	defer f.close()
	waiting, _ := backlog(f, snaps)
	waiting = slices.DeleteFunc(waiting, func(s store.Snapshot) bool { return s.At.Before(since) })
	var files []*file
	if f != nil {
		files = append(files, f)
	}
	w, err := v.walk(ctx, e, files, waiting, take)
	if err != nil {
		return Reading{}, err
	}
	return w.Reading, nil
}

// renew makes the index again if that is due. A failure only costs time: a reader then takes the snapshots,
// and meets any error of theirs itself.
func (v View) renew(ctx context.Context, e *env.Env, snaps []store.Snapshot) {
	path, stored := prefix(e)+v.name, seqByID(snaps)
	f := openWhole(e, path, stored)
	waiting, due := backlog(f, snaps)
	files := []*file{f}
	defer func() {
		for _, f := range files {
			f.close()
		}
	}()
	if !due {
		return
	}
	var err error
	if f == nil {
		files, waiting, err = v.parts(ctx, e, snaps)
	}
	if err == nil {
		err = v.build(ctx, e, path, files, waiting, stored)
	}
	verbose.Log("index renewed", "view", v.name, "snapshots", len(waiting), "ok", err == nil)
}

// parts returns an index of each past span of the audit trail, and the snapshots of the present span.
func (v View) parts(
	ctx context.Context, e *env.Env, snaps []store.Snapshot,
) (files []*file, rest []store.Snapshot, err error) {
	for {
		span := snaps[0].Seq / partSize
		end := slices.IndexFunc(snaps, func(s store.Snapshot) bool { return s.Seq/partSize > span })
		if end < 0 {
			return files, snaps, nil
		}
		path, held := fmt.Sprint(prefix(e), v.name, ".", span), seqByID(snaps[:end])
		f := openWhole(e, path, held)
		if f == nil || !maps.Equal(f.Snapshots, held) {
			f.close()
			err = v.build(ctx, e, path, nil, snaps[:end], held)
			f = openWhole(e, path, held)
		}
		if f == nil || err != nil {
			return append(files, f), nil, errors.Join(err, fs.ErrNotExist)
		}
		files, snaps = append(files, f), snaps[end:]
	}
}

func (v View) build(
	ctx context.Context, e *env.Env, path string, files []*file, snaps []store.Snapshot, held map[string]uint64,
) error {
	var merged catalog.Merger
	defer merged.Close()
	w, err := v.walk(ctx, e, files, snaps, merged.Add)
	if err != nil {
		return err
	}
	for _, f := range files {
		f.close() // Windows replaces no open file
	}
	return write(path, header{Snapshots: held, Future: w.Future, Until: w.until}, merged.Records())
}

// CatchUp renews the indexes that a stage has added to, if they are small enough. With no stage, it takes all.
func CatchUp(ctx context.Context, e *env.Env, stage string) {
	wanted := slices.DeleteFunc(slices.Clone(views), func(v View) bool { return stage != "" && !v.wants(stage) })
	if len(wanted) == 0 {
		return
	}
	all, _ := e.Store.List(e.Config.Scope, store.KindRecords) // a reader reports a store that fails
	for _, v := range wanted {
		snaps := v.among(all)
		f := open(e, prefix(e)+v.name, seqByID(snaps))
		f.close()
		waiting, due := backlog(f, snaps)
		large := f != nil && f.Records > maxUnasked ||
			slices.ContainsFunc(waiting, func(s store.Snapshot) bool { return s.Of > maxUnasked })
		if due && !large {
			v.renew(ctx, e, snaps)
		}
	}
}

// Sweep removes the scope's files that hold anything of a snapshot which is gone.
func Sweep(e *env.Env) error {
	all, err := e.Store.List(e.Config.Scope, store.KindRecords)
	if err != nil {
		return err
	}
	dir, scope := filepath.Split(prefix(e))
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	stored := seqByID(all)
	for _, entry := range entries {
		if !strings.Contains(entry.Name(), scope) { // a killed write leaves a file with a dot before it
			continue
		}
		f := open(e, dir+entry.Name(), stored)
		f.close()
		if f == nil {
			err = errors.Join(err, os.RemoveAll(dir+entry.Name()))
		}
	}
	return err
}
