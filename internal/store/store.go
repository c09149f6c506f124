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
	"syscall"
	"time"

	bolt "go.etcd.io/bbolt"
	bolterr "go.etcd.io/bbolt/errors"

	"pure.example/pure/pkg/fault"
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
}

// New returns the store in dir. It touches nothing: the first write makes the file.
func New(dir string) *Store { return &Store{Dir: dir, Wait: time.Minute} }

// Path returns the file's name.
func (s *Store) Path() string { return filepath.Join(s.Dir, "pure.db") }

// Ready makes the store if there is none, and checks that it can be written. It lets a long run
// fail at its start rather than at its end.
func (s *Store) Ready() error {
	if err := s.create(); err != nil {
		return err
	}
	return s.open(false, func(db *bolt.DB) error { return db.View(inspect) })
}

// view runs fn on a store that may not exist yet, which reads as empty.
func (s *Store) view(fn func(*bolt.Tx) error) error {
	err := s.open(true, func(db *bolt.DB) error { return db.View(inspected(fn)) })
	if errors.Is(err, errAbsent) {
		return nil
	}
	return err
}

func (s *Store) update(fn func(*bolt.Tx) error) error {
	if err := s.create(); err != nil {
		return err
	}
	return s.open(false, func(db *bolt.DB) error { return db.Update(inspected(fn)) })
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
	if info, err := os.Stat(tx.DB().Path()); err != nil {
		return err
	} else if info.Size() < tx.Size() {
		return damage("the file is cut short")
	}
	meta := tx.Bucket(bucketMeta)
	if meta == nil {
		return damage("it has no format version")
	}
	if format, err := strconv.Atoi(string(meta.Get(keyFormat))); err != nil || format < 1 {
		return damage("it has no format version")
	} else if format > Format {
		return fault.Errorf("it has format %d, and this pure reads up to %d", format, Format).
			WithHint("Upgrade pure, or give another --state")
	}
	for _, name := range buckets {
		if tx.Bucket(name) == nil {
			return damage("it has lost its %s", name)
		}
	}
	_, err := head(tx)
	return err
}

// open holds the file for the length of fn. bbolt panics or faults on some damage; that becomes an error.
func (s *Store) open(readOnly bool, fn func(*bolt.DB) error) (err error) {
	var file *os.File
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if p := recover(); p != nil {
			err = damage("its pages cannot be read")
			// The mapping that is left behind would keep the lock.
			_ = syscall.Flock(int(file.Fd()), syscall.LOCK_UN)
			_ = file.Close()
		}
		err = s.withHint(err)
	}()
	db, err := bolt.Open(s.Path(), 0o600, &bolt.Options{
		ReadOnly: readOnly, Timeout: s.Wait,
		OpenFile: func(name string, flag int, mode os.FileMode) (*os.File, error) {
			info, err := os.Stat(name)
			if errors.Is(err, fs.ErrNotExist) {
				return nil, errAbsent
			} else if err == nil && info.Size() == 0 { // bbolt would start afresh
				return nil, damage("the file is empty")
			}
			file, err = os.OpenFile(name, flag&^os.O_CREATE, mode)
			return file, err
		},
	})
	if _, system := errors.AsType[syscall.Errno](err); err != nil && file != nil && !system &&
		!errors.Is(err, bolterr.ErrTimeout) {
		return damage("%v", err)
	} else if err != nil {
		return err
	}
	return errors.Join(fn(db), db.Close())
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
		hint = "It was left as it is. Restore it from a backup, or move it aside to start a new one"
	case errors.Is(err, bolterr.ErrTimeout):
		err, hint = fmt.Errorf("locked for %v", s.Wait), "Look for a pure that was stopped while it held the file"
	case errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT):
		hint = "Free some space, or give another --state"
	case errors.Is(err, fs.ErrPermission), errors.Is(err, syscall.EROFS):
		hint = "Give a folder that you can write to with --state"
	}
	return fault.Errorf("store %s: %w", s.Path(), err).WithHint("%s", hint)
}

// create builds the file under another name and links it into place, because a full disk or a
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
	if err := os.MkdirAll(s.Dir, 0o700); err != nil {
		return err
	}
	tmp, err := os.CreateTemp(s.Dir, ".new")
	if err != nil {
		return err
	}
	defer os.Remove(tmp.Name())
	defer tmp.Close()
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
	if err := os.Link(tmp.Name(), s.Path()); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil // another stage was first
}
