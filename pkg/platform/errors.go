package platform

import (
	"errors"
	"syscall"
)

var (
	// ErrGuardGone means that a Group was killed because its guard ended, or got no more heartbeats.
	ErrGuardGone = errors.New("the guard has ended")
	// ErrLocked means that another process holds a lock.
	ErrLocked = errors.New("locked by another process")
)

// IsErrno is errors.Is for a POSIX error, which Windows reports under numbers of its own.
func IsErrno(err error, posix syscall.Errno) bool {
	errno, _ := errors.AsType[syscall.Errno](err)
	return errors.Is(err, posix) || posixErrors[errno] == posix
}
