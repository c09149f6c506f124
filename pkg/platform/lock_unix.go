//go:build unix

package platform

import (
	"errors"
	"fmt"
	"os"
	"syscall"
)

// TryLockDir locks a directory until the file is closed or the process ends. It fails with ErrLocked
// rather than wait. A lock on the directory itself needs no room on the disk.
func TryLockDir(path string) (*os.File, error) { return lockDir(path, syscall.LOCK_EX|syscall.LOCK_NB) }

// LockDir is TryLockDir, but waits for the lock.
func LockDir(path string) (*os.File, error) { return lockDir(path, syscall.LOCK_EX) }

func lockDir(path string, how int) (*os.File, error) {
	dir, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	err = syscall.Flock(int(dir.Fd()), how)
	if err == nil {
		return dir, nil
	}
	_ = dir.Close()
	if errors.Is(err, syscall.EWOULDBLOCK) {
		return nil, ErrLocked
	}
	return nil, fmt.Errorf("cannot lock %s: %w", path, err)
}

// LockForReading waits until no process has a bbolt file open for writing, and keeps such processes out.
func LockForReading(file *os.File) error { return syscall.Flock(int(file.Fd()), syscall.LOCK_SH) }

// Unlock gives up the lock on a bbolt file.
func Unlock(file *os.File) error { return syscall.Flock(int(file.Fd()), syscall.LOCK_UN) }
