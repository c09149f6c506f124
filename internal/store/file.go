package store

import (
	"errors"
	"io/fs"
	"os"
	"runtime/debug"
	"strconv"
	"syscall"

	bolt "go.etcd.io/bbolt"
	bolterr "go.etcd.io/bbolt/errors"

	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/platform"
)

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
	_, system := errors.AsType[syscall.Errno](err)
	if err != nil && file != nil && !system && !errors.Is(err, bolterr.ErrTimeout) {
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

// create builds the file under another name and moves it into place, because a full disk or a
// kill in between would leave a stub that no later run could open.
func (s *Store) create() (err error) {
	if s.Dir == "" {
		return fault.Errorf("there is no home folder to keep the store in").WithHint("Give a folder with --state")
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
