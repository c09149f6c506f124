package store

import (
	"errors"
	"fmt"
	"io/fs"
	"syscall"

	bolterr "go.etcd.io/bbolt/errors"

	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/platform"
)

// ErrDamaged marks a store that cannot be trusted. Nothing writes to such a file.
var ErrDamaged = errors.New("damaged")

// errAbsent is what a read gets where nothing was ever stored.
var errAbsent = errors.New("no store yet")

// errUnchecked stops a write to a file that is not as the last write left it.
var errUnchecked = errors.New("unchecked")

func damage(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrDamaged, fmt.Sprintf(format, args...))
}

// failed explains an error, and keeps later writes from a file that it shows to be damaged.
func (s *Store) failed(err error) error {
	if errors.Is(err, ErrDamaged) {
		s.distrust()
	}
	return s.withHint(err)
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
