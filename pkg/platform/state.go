package platform

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
)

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
