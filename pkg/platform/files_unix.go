//go:build unix

package platform

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"syscall"

	"github.com/google/renameio/v2"
)

// NoFollow is the flag with which opening a symbolic link fails.
const NoFollow = syscall.O_NOFOLLOW

// MappingTouchesFile reports whether bbolt sets a file's size, and so its time, whenever it opens it to write.
const MappingTouchesFile = false

// replace puts a private file in the place of whatever is at path.
func replace(path string, write func(io.Writer) error) error {
	f, err := renameio.NewPendingFile(path, renameio.WithTempDir(filepath.Dir(path)),
		renameio.WithStaticPermissions(0o600))
	if err != nil {
		return err
	}
	defer func() { _ = f.Cleanup() }()
	if err := write(f); err != nil {
		return err
	}
	return f.CloseAtomicallyReplace()
}

// WriteState atomically writes a file of pure's own, such as the journal. Unlike WriteFile, which is
// for names that users give, it replaces a link or a device and never writes through one.
func WriteState(path string, text []byte) error {
	return renameio.WriteFile(path, text, 0o600, renameio.WithTempDir(filepath.Dir(path)))
}

// SyncParent makes the creation or removal of path survive a power cut.
func SyncParent(path string) error {
	dir, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}

// FileID tells a file from another that has taken its name.
func FileID(info os.FileInfo) uint64 { return info.Sys().(*syscall.Stat_t).Ino }

// CheckWritable reports why this user cannot write to a file or folder that exists.
func CheckWritable(path string) error {
	const writable = 2
	return syscall.Access(path, writable)
}

// CreateTemp makes a private file in dir, under a new name that starts with prefix.
func CreateTemp(dir, prefix string) (*os.File, error) { return os.CreateTemp(dir, prefix) }

// NamelessFile makes a file in dir that nobody else can open, and that goes when it is closed or the
// process ends.
func NamelessFile(dir, prefix string) (*os.File, error) {
	file, err := os.CreateTemp(dir, prefix)
	if err != nil {
		return nil, err
	}
	return file, os.Remove(file.Name())
}

// MakePrivateDir makes a folder for this user alone. One that exists is left as it is.
func MakePrivateDir(path string) error { return os.MkdirAll(path, 0o700) }

// OpenFile is os.OpenFile for a file that another process may be moving into place.
func OpenFile(path string, flag int, mode os.FileMode) (*os.File, error) {
	return os.OpenFile(path, flag, mode)
}

// Rename is os.Rename. For Windows' sake, neither file may be open.
func Rename(from, to string) error { return os.Rename(from, to) }

// RenameIfFree moves a closed file, or fails with fs.ErrExist if the new name is taken.
func RenameIfFree(from, to string) error {
	err := os.Link(from, to)
	if err != nil {
		return err
	}
	return os.Remove(from)
}
