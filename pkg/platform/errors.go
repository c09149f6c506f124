package platform

import (
	"errors"
	"net"
	"strings"
	"syscall"
)

var (
	// ErrGuardGone means that a Group was killed because its guard ended, or got no more heartbeats.
	ErrGuardGone = errors.New("the guard has ended")
	// ErrLocked means that another process holds a lock.
	ErrLocked = errors.New("locked by another process")
)

// Errno returns the system error in err, or 0. Windows has numbers of its own, which become the POSIX ones.
func Errno(err error) syscall.Errno {
	errno, _ := errors.AsType[syscall.Errno](err)
	if posix, known := posixErrors[errno]; known {
		return posix
	}
	return errno
}

// IsErrno is errors.Is for a POSIX error, on any system.
func IsErrno(err error, posix syscall.Errno) bool {
	return errors.Is(err, posix) || Errno(err) == posix
}

// LookupFailedWith is IsErrno for the error of a lookup, which keeps only the text of its cause.
func LookupFailedWith(err error, posix syscall.Errno) bool {
	dnsErr, ofLookup := errors.AsType[*net.DNSError](err)
	if !ofLookup {
		return false
	}
	for own, meaning := range posixErrors {
		if meaning == posix && strings.HasSuffix(dnsErr.Err, own.Error()) {
			return true
		}
	}
	return strings.HasSuffix(dnsErr.Err, posix.Error())
}
