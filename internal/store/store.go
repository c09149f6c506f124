// Package store keeps snapshots, plans and the audit trail in one bbolt file.
//
// bbolt locks the whole file and the stages of a pipeline run at once, so the file is open only
// for the length of a transaction, and no transaction waits on anything but the disk.
package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime/debug"
	"strconv"
	"sync/atomic"
	"syscall"
	"time"

	bolt "go.etcd.io/bbolt"
	bolterr "go.etcd.io/bbolt/errors"

	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/platform"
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

// ErrDamaged marks a store that cannot be trusted. Nothing writes to such a file.
var ErrDamaged = errors.New("damaged")

// errAbsent is what a read gets where nothing was ever stored.
var errAbsent = errors.New("no store yet")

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

// errUnchecked stops a write to a file that is not as the last write left it.
var errUnchecked = errors.New("unchecked")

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
	// A write that failed has touched the file too.
	var stampErr error
	st.File, stampErr = fingerprint(h.file, h.pages.pageSize)
	if stampErr == nil && h.db.View(func(tx *bolt.Tx) (err error) { st.Head, err = head(tx); return err }) == nil {
		s.writeStamp(st)
	}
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

// handle is the file while it is locked.
type handle struct {
	db    *bolt.DB
	file  *os.File
	found os.FileInfo // the file as it was before this handle touched it
	pages pageFile
	meta  meta
}

func (h *handle) check(spans []span) error { return h.withFormat(h.pages.checkSpans(h.meta, spans)) }

func (h *handle) checkAll() error { return h.withFormat(h.pages.checkStructure(h.meta)) }

// withFormat checks the format's number too. A newer format has buckets that look like damage here.
func (h *handle) withFormat(structure error) error {
	if structure != nil && !errors.Is(structure, errUnknownBucket) {
		return structure
	}
	return h.db.View(func(tx *bolt.Tx) error {
		var format int
		if bucket := tx.Bucket(bucketMeta); bucket != nil {
			format, _ = strconv.Atoi(string(bucket.Get(keyFormat)))
		}
		switch {
		case format < 1:
			return damage("it has no format version")
		case format > Format:
			return fault.Errorf("it has format %d, and this pure reads up to %d", format, Format).
				WithHint("Upgrade pure, or give another --state")
		}
		return structure
	})
}

// open holds the file for the length of fn. bbolt panics or faults on some damage; that becomes an error.
func (s *Store) open(readOnly bool, fn func(*handle) error) (err error) {
	var file *os.File
	var found os.FileInfo
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if p := recover(); p != nil {
			err = damage("its pages cannot be read")
			// The mapping that is left behind would keep the lock.
			_ = platform.Unlock(file)
			_ = file.Close()
		}
		err = s.failed(err)
	}()
	db, err := bolt.Open(s.Path(), 0o600, &bolt.Options{
		ReadOnly: readOnly, Timeout: s.Wait,
		OpenFile: func(name string, flag int, mode os.FileMode) (*os.File, error) {
			var err error
			found, err = os.Stat(name)
			if errors.Is(err, fs.ErrNotExist) {
				return nil, errAbsent
			} else if err == nil && found.Size() == 0 { // bbolt would start afresh
				return nil, damage("the file is empty")
			}
			file, err = platform.OpenFile(name, flag&^os.O_CREATE, mode)
			return file, err
		},
	})
	if _, system := errors.AsType[syscall.Errno](err); err != nil && file != nil && !system &&
		!errors.Is(err, bolterr.ErrTimeout) {
		return damage("%v", err)
	} else if err != nil {
		return err
	}
	info, err := file.Stat()
	if err != nil {
		return errors.Join(err, db.Close())
	}
	if !platform.MappingTouchesFile || found == nil {
		found = info
	}
	h := &handle{db: db, file: file, found: found, pages: pageFile{file, info.Size(), int64(db.Info().PageSize)}}
	h.meta, err = h.pages.newestMeta()
	if err == nil {
		err = fn(h)
	}
	return errors.Join(err, db.Close())
}

// failed explains an error, and keeps later writes from a file that it shows to be damaged.
func (s *Store) failed(err error) error {
	if errors.Is(err, ErrDamaged) {
		s.distrust()
	}
	return s.withHint(err)
}

func damage(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrDamaged, fmt.Sprintf(format, args...))
}

func (s *Store) withHint(err error) error {
	var hint string
	switch {
	case err == nil:
		return nil
	case errors.Is(err, ErrDamaged):
		hint = "It was left as it is. Copy what is sound with `pure snapshot salvage --out DIR`, or restore a backup"
	case errors.Is(err, bolterr.ErrTimeout):
		err, hint = fmt.Errorf("locked for %v", s.Wait), "Look for a pure that was stopped while it held the file"
	case platform.IsErrno(err, syscall.ENOSPC), platform.IsErrno(err, syscall.EDQUOT):
		hint = "Free some space, or give another --state"
	case errors.Is(err, fs.ErrPermission), platform.IsErrno(err, syscall.EROFS):
		hint = "Give a folder that you can write to with --state"
	}
	return fault.Errorf("store %s: %w", s.Path(), err).WithHint("%s", hint)
}

// create builds the file under another name and moves it into place, because a full disk or a
// kill in between would leave a stub that no later run could open.
func (s *Store) create() (err error) {
	if s.Dir == "" {
		return fault.Errorf("there is no home folder to keep the store in").
			WithHint("Give a folder with --state")
	}
	if _, err := os.Lstat(s.Path()); err == nil {
		return nil
	}
	defer func() { err = s.withHint(err) }()
	if err := platform.MakePrivateDir(s.Dir); err != nil {
		return err
	}
	tmp, err := platform.CreateTemp(s.Dir, ".new")
	if err != nil {
		return err
	}
	defer os.Remove(tmp.Name())
	_ = tmp.Close()
	db, err := bolt.Open(tmp.Name(), 0o600, nil)
	if err != nil {
		return err
	}
	err = db.Update(func(tx *bolt.Tx) error {
		for _, name := range buckets {
			if _, err := tx.CreateBucket(name); err != nil {
				return err
			}
		}
		return tx.Bucket(bucketMeta).Put(keyFormat, []byte(strconv.Itoa(Format)))
	})
	if err := errors.Join(err, db.Close()); err != nil {
		return err
	}
	_ = os.Remove(s.stampPath()) // that of a store which was moved aside
	err = platform.RenameIfFree(tmp.Name(), s.Path())
	if !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil // another stage was first
}
