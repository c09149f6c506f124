// Package store keeps snapshots, plans and the audit trail in one bbolt file.
//
// bbolt locks the whole file and the stages of a pipeline run at once, so the file is open only
// for the length of a transaction, and no transaction waits on anything but the disk.
package store

import (
	"errors"
	"path/filepath"
	"sync/atomic"
	"time"

	bolt "go.etcd.io/bbolt"
)

// Format is the version of the file's layout.
const Format = 1

var (
	bucketMeta      = []byte("meta")
	bucketAudit     = []byte("audit")
	bucketChunks    = []byte("chunks")
	bucketPending   = []byte("pending")
	bucketSnapshots = []byte("snapshots")
	bucketPlans     = []byte("plans")
	buckets         = [][]byte{bucketMeta, bucketAudit, bucketChunks, bucketPending, bucketSnapshots, bucketPlans}

	keyFormat = []byte("format")
	keyHead   = []byte("head")
)

// Store is the file in a state directory.
type Store struct {
	Dir  string
	Wait time.Duration // for another process's transaction
	// NewEntry begins an audit entry of the store's own.
	NewEntry func(event string) *Entry

	damaged atomic.Pointer[error] // what a whole check has found, so that it is made only once
}

// New returns the store in dir. It touches nothing: the first write makes the file.
func New(dir string) *Store {
	return &Store{Dir: dir, Wait: time.Minute, NewEntry: func(event string) *Entry { return &Entry{Event: event} }}
}

// Path returns the file's name.
func (s *Store) Path() string { return filepath.Join(s.Dir, "pure.db") }

// Ready makes the store if there is none, and checks that it can be written. It lets a long run
// fail at its start rather than at its end.
func (s *Store) Ready() error { return s.update(nil) }

// view runs fn on a store that may not exist yet, which reads as empty. The spans are the keys that it reads.
func (s *Store) view(fn func(*bolt.Tx) error, spans ...span) error {
	err := s.open(true, func(h *handle) error {
		if err := h.check(spans); err != nil {
			return err
		}
		return h.db.View(inspected(fn))
	})
	if errors.Is(err, errAbsent) {
		return nil
	}
	return err
}

// update runs fn in a transaction that writes the keys of the spans. It checks the pages on their way,
// and the whole file if anything else has touched it or has found it damaged.
func (s *Store) update(fn func(*bolt.Tx) error, spans ...span) error {
	if err := s.create(); err != nil {
		return err
	}
	err := s.open(false, func(h *handle) error { return s.write(h, fn, spans, false) })
	if !errors.Is(err, errUnchecked) {
		return err
	}
	if found := s.damaged.Load(); found != nil {
		return *found
	}
	// The check does not hold the file, since it takes long in a large store.
	if _, err := s.checkContent(""); err != nil {
		if errors.Is(err, ErrDamaged) {
			s.damaged.Store(&err)
		}
		return err
	}
	return s.open(false, func(h *handle) error { return s.write(h, fn, spans, true) })
}

func (s *Store) write(h *handle, fn func(*bolt.Tx) error, spans []span, checked bool) error {
	if err := h.check(spans); err != nil {
		return err
	}
	before, err := h.pages.fingerprint(h.found)
	st := s.readStamp()
	switch {
	case err != nil:
		return err
	case before != st.File && !checked:
		return errUnchecked
	}
	rolledBack := false
	err = h.db.View(inspected(func(tx *bolt.Tx) error {
		rolledBack = checked && !holds(tx, st.Head)
		return nil
	}))
	if err == nil && rolledBack {
		err = h.db.Update(func(tx *bolt.Tx) error { return s.noteRollBack(tx, st.Head) })
	}
	if err != nil {
		return err
	}
	if fn != nil {
		err = h.db.Update(fn)
	}
	s.renewStamp(h) // a write that failed has touched the file too
	return err
}

func inspected(fn func(*bolt.Tx) error) func(*bolt.Tx) error {
	return func(tx *bolt.Tx) error {
		if err := inspect(tx); err != nil {
			return err
		}
		return fn(tx)
	}
}

// inspect makes the checks that are cheap enough for every transaction.
func inspect(tx *bolt.Tx) error {
	for _, name := range buckets {
		if tx.Bucket(name) == nil {
			return damage("it has lost its %s", name)
		}
	}
	if _, err := head(tx); err != nil {
		return err
	}
	return checkSequence(tx)
}
