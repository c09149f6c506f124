package plan

import (
	"crypto/sha256"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/google/renameio/v2"

	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/record"
)

// Mismatches returns the plan's files that are missing, or differ from SHA256SUMS or from the manifest.
func (f *Folder) Mismatches() (names []string) {
	files := slices.Concat([]string{FileManifest, FileTargets, FileRecords}, slices.Collect(maps.Keys(f.Provenance.Files)), slices.Collect(maps.Keys(f.Sums)))
	slices.Sort(files)
	for _, name := range slices.Compact(files) {
		sum, err := fileDigest(filepath.Join(f.Dir, filepath.Base(name)))
		if named, ok := f.Provenance.Files[name]; err != nil || sum != f.Sums[name] || ok && sum != named {
			names = append(names, name)
		}
	}
	return names
}

func fileDigest(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	return record.Digest(hash), err
}

// Arm lets the scripts in dir start.
func Arm(dir string, a Armed) error {
	text, err := document(a)
	if err == nil {
		err = renameio.WriteFile(filepath.Join(dir, FileArmed), text, 0o600, renameio.WithTempDir(dir))
	}
	if err != nil {
		return fault.Errorf("cannot arm the plan: %w", err).
			WithHint("See that its folder can be written to and has room")
	}
	return nil
}

// Disarm removes one isolation's armed.json from dir, and fails unless it is sure that the plan is
// disarmed. Elsewhere says that another host armed it, so a folder here may only share its name.
func Disarm(dir, isolation string, elsewhere bool) error {
	path := filepath.Join(dir, FileArmed)
	text, err := os.ReadFile(path)
	var a Armed
	switch {
	case err == nil && json.Unmarshal(text, &a) == nil && a.Isolation == isolation:
		return os.Remove(path)
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return err
	case elsewhere:
		return errors.New("it is on another host")
	case !IsFolder(dir):
		return errors.New("the folder is gone; if it was moved, it is still armed")
	}
	return nil
}
