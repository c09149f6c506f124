package platform

import (
	"errors"
	"math"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/windows"
)

// TryLockDir locks a directory until the file is closed or the process ends. It fails with ErrLocked
// rather than wait.
func TryLockDir(path string) (*os.File, error) {
	f, err := openPrivate(filepath.Join(path, ".lock"), windows.OPEN_ALWAYS, windows.FILE_FLAG_DELETE_ON_CLOSE)
	if errors.Is(err, windows.ERROR_SHARING_VIOLATION) {
		return nil, ErrLocked
	}
	return f, err
}

// LockDir is TryLockDir, but waits for the lock.
func LockDir(path string) (*os.File, error) {
	for ; ; time.Sleep(50 * time.Millisecond) {
		f, err := TryLockDir(path)
		if !errors.Is(err, ErrLocked) {
			return f, err
		}
	}
}

// lockedByte is the one that bbolt locks, far past the end of its file.
func lockedByte() *windows.Overlapped {
	return &windows.Overlapped{Offset: math.MaxUint32, OffsetHigh: math.MaxUint32}
}

// LockForReading waits until no process has a bbolt file open for writing, and keeps such processes out.
func LockForReading(file *os.File) error {
	return windows.LockFileEx(windows.Handle(file.Fd()), 0, 0, 1, 0, lockedByte())
}

// Unlock gives up the lock on a bbolt file.
func Unlock(file *os.File) error {
	return windows.UnlockFileEx(windows.Handle(file.Fd()), 0, 1, 0, lockedByte())
}
