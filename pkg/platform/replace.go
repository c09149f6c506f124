// Package platform holds what depends on the operating system: files, locks, signals and processes.
package platform

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"syscall"

	"pure.example/pure/pkg/fault"
)

// CanReplace reports why ReplaceFile would fail, and leaves nothing behind.
func CanReplace(path string) error {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return fault.Errorf("cannot write %s: it is a folder", path).WithHint("Name a file")
	}
	errDry := errors.New("dry run")
	if err := ReplaceFile(path, func(io.Writer) error { return errDry }); !errors.Is(err, errDry) {
		return err
	}
	return nil
}

// WriteFile is ReplaceFile for text that is in memory.
func WriteFile(path string, text []byte) error {
	return ReplaceFile(path, func(w io.Writer) error {
		_, err := w.Write(text)
		return err
	})
}

// ReplaceFile makes path appear whole or not at all, readable by its owner only.
func ReplaceFile(path string, write func(io.Writer) error) (err error) {
	defer func() {
		_, system := errors.AsType[syscall.Errno](err)
		if !system {
			return
		}
		if _, hint := fault.Split(err); hint == "" { // else it is about another file, which write was reading
			err = fault.Errorf("cannot write %s: %w", path, err).
				WithHint("Name a file in a folder that you can write to and that has room")
		}
	}()
	// A device or a pipe, such as /dev/null, is written to and not replaced.
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		f, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		return errors.Join(write(f), f.Close())
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	return replace(path, write)
}

// MakeReadable lets every user read a file that ReplaceFile wrote. A device or a pipe stays as it is.
func MakeReadable(path string) error {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return err
	}
	return os.Chmod(path, 0o644) //nolint:gosec // the caller knows that it holds nothing private
}
