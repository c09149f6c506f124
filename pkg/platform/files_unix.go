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
