package index

import (
	"bufio"
	"context"
	"hash/maphash"
	"io"
	"slices"
	"time"

	"pure.example/pure/internal/env"
	"pure.example/pure/internal/store"
	"pure.example/pure/pkg/catalog"
	"pure.example/pure/pkg/provenance"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/verbose"
)

// Reading says what the records of a view came from.
type Reading struct {
	Inputs []record.Input
	Future int64 // dates that were removed, as they lay in the future
}

// walk reads snapshots and index files, the newest first.
type walk struct {
	Reading
	env     *env.Env
	horizon time.Time
	until   time.Time // when a date that was removed no longer lies ahead; zero if there is none

	trails  provenance.Index
	checked newestChecks
	covered map[string]bool // snapshots whose every record is in a later one
}

// newestChecks holds the time of each URL's newest check so far. A hash stands for the URL, to save memory.
type newestChecks struct {
	seed  maphash.Seed
	times map[uint64]int64
}

// isNewer reports whether a check at that time is the URL's first, or newer than its newest.
func (c newestChecks) isNewer(url string, at time.Time) bool {
	newest, found := c.times[maphash.String(c.seed, url)]
	return !found || at.UnixMicro() > newest
}

func (c newestChecks) set(url string, at time.Time) {
	c.times[maphash.String(c.seed, url)] = at.UnixMicro()
}

// walk gives the records of snapshots, and then those of files, which are older. Both lists start with the oldest.
func (v View) walk(
	ctx context.Context, e *env.Env, files []*file, snaps []store.Snapshot, take func(*record.Record) error,
) (*walk, error) {
	w := &walk{
		env: e, horizon: e.Now().Add(catalog.MaxAhead),
		checked: newestChecks{maphash.MakeSeed(), map[uint64]int64{}}, covered: map[string]bool{},
	}
	picked := func(r *record.Record) error {
		r = v.pick(w, r)
		if r == nil || ctx.Err() != nil {
			return ctx.Err()
		}
		return take(r)
	}
	for _, snap := range slices.Backward(snaps) {
		if w.covered[snap.Snapshot] {
			continue
		}
		if err := v.read(w, snap, picked); err != nil {
			return nil, err
		}
	}
	for _, f := range slices.Backward(files) {
		verbose.Log("index read", "view", v.name, "snapshots", len(f.Snapshots), "records", f.Records)
		w.Inputs, w.Future = append(w.Inputs, record.Input{Name: "index", Digest: f.Digest}), w.Future+f.Future
		w.expireAt(f.Until)
		if err := record.Each(f.records(), picked); err != nil {
			return nil, err
		}
	}
	return w, nil
}

func (w *walk) expireAt(t time.Time) {
	if !t.IsZero() && (w.until.IsZero() || t.Before(w.until)) {
		w.until = t
	}
}

// readSnapshot gives a snapshot's records, without the dates that lie in the future.
func (w *walk) readSnapshot(snap store.Snapshot, take func(*record.Record) error) error {
	return w.readLines(snap, take, func([]byte) bool { return true })
}

// readLines is readSnapshot for the lines that are wanted.
func (w *walk) readLines(snap store.Snapshot, take func(*record.Record) error, wanted func([]byte) bool) error {
	verbose.Log("snapshot read", "stage", snap.Stage, "snapshot", snap.Snapshot)
	w.Inputs = append(w.Inputs, record.Input{Name: snap.Stage, Digest: snap.Snapshot})
	content, err := w.env.Store.Open(snap)
	if err != nil {
		return err
	}
	kept, sink := io.Pipe()
	defer kept.Close()
	go func() { sink.CloseWithError(copyLines(sink, content, wanted)) }()
	return record.Each(record.Stored(kept), func(r *record.Record) error {
		if r.AsOf.After(w.horizon) {
			w.expireAt(r.AsOf.Add(-catalog.MaxAhead))
			r.AsOf = time.Time{}
			w.Future++
		}
		if catalog.CheckedAt(r).After(w.horizon) {
			w.expireAt(catalog.CheckedAt(r).Add(-catalog.MaxAhead))
			dropChecks(r)
			w.Future++
		}
		return take(r)
	})
}

func copyLines(to io.Writer, from io.Reader, wanted func([]byte) bool) error {
	buffered := bufio.NewWriterSize(to, 64<<10)
	for line, err := range record.Lines(from) {
		if err == nil && wanted(line) {
			_, err = buffered.Write(line)
		}
		if err != nil {
			return err
		}
	}
	return buffered.Flush()
}
