package platform

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"golang.org/x/sys/windows"
)

// NoFollow is nothing here, where making a symbolic link takes a privilege.
const NoFollow = 0

// MappingTouchesFile reports whether bbolt sets a file's size, and so its time, whenever it opens it to write.
const MappingTouchesFile = true

// whenFree repeats do for two seconds while a file is in use. Virus scanners hold new files for a moment.
func whenFree(do func() error) error {
	for deadline := time.Now().Add(2 * time.Second); ; time.Sleep(20 * time.Millisecond) {
		err := do()
		inUse := errors.Is(err, windows.ERROR_SHARING_VIOLATION) || errors.Is(err, windows.ERROR_ACCESS_DENIED)
		if !inUse || time.Now().After(deadline) {
			return err
		}
	}
}

// OpenFile is os.OpenFile for a file that another process may be moving into place.
func OpenFile(path string, flag int, mode os.FileMode) (f *os.File, err error) {
	err = whenFree(func() error {
		f, err = os.OpenFile(path, flag, mode)
		return err
	})
	return f, err
}

// Rename is os.Rename. Neither file may be open.
func Rename(from, to string) error { return whenFree(func() error { return os.Rename(from, to) }) }

// RenameIfFree moves a closed file, or fails with fs.ErrExist if the new name is taken.
func RenameIfFree(from, to string) error {
	fromName, fromErr := windows.UTF16PtrFromString(from)
	toName, toErr := windows.UTF16PtrFromString(to)
	err := errors.Join(fromErr, toErr)
	if err == nil {
		err = whenFree(func() error { return windows.MoveFileEx(fromName, toName, windows.MOVEFILE_WRITE_THROUGH) })
	}
	if err != nil {
		return &fs.PathError{Op: "rename", Path: to, Err: err}
	}
	return nil
}

// replace puts a private file in the place of whatever is at path.
func replace(path string, write func(io.Writer) error) error {
	f, err := CreateTemp(filepath.Dir(path), "."+filepath.Base(path))
	if err != nil {
		return err
	}
	defer os.Remove(f.Name())
	err = write(f)
	if err != nil {
		_ = f.Close()
		return err
	}
	err = errors.Join(f.Sync(), f.Close())
	if err != nil {
		return err
	}
	return Rename(f.Name(), path)
}

// WriteState atomically writes a file of pure's own.
func WriteState(path string, text []byte) error {
	return replace(path, func(w io.Writer) error {
		_, err := w.Write(text)
		return err
	})
}

// SyncParent does nothing, since NTFS journals its folders and cannot be asked to flush one.
func SyncParent(string) error { return nil }

// FileID tells a file from another that has taken its name.
func FileID(info os.FileInfo) uint64 {
	return uint64(info.Sys().(*syscall.Win32FileAttributeData).CreationTime.Nanoseconds())
}

// CheckWritable reports why this user cannot write to a file or folder that exists.
func CheckWritable(path string) error {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return CheckRoom(path, 0)
	}
	f, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	return f.Close()
}
