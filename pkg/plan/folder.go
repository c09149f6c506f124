package plan

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"pure.example/pure/pkg/fault"
)

// The files of a plan's folder, beside the engines' scripts.
const (
	FileManifest = "plan.json"
	FileTargets  = "targets.json"
	FileRecords  = "records.ndjson"
	FileSums     = "SHA256SUMS"
	FileReceipt  = "receipt.json" // outside the checksums
	FileArmed    = "armed.json"   // outside the checksums
)

// Folder is a plan on disk.
type Folder struct {
	Dir string // absolute
	Manifest
	Sums map[string]string // the digest that SHA256SUMS gives for each file
}

// IsFolder reports whether path is meant as a plan's folder.
func IsFolder(path string) bool {
	return exists(filepath.Join(path, FileManifest)) || exists(filepath.Join(path, stagingDir))
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// Open reads a folder's manifest and its list of checksums, and checks neither.
func Open(dir string) (*Folder, error) {
	f := &Folder{Sums: map[string]string{}}
	manifest, errManifest := os.ReadFile(filepath.Join(dir, FileManifest))
	sums, errSums := os.ReadFile(filepath.Join(dir, FileSums))
	err := errors.Join(errManifest, errSums)
	if err == nil {
		f.Dir, err = filepath.Abs(dir)
	}
	if err == nil && (json.Unmarshal(manifest, &f.Manifest) != nil || f.ID == "" || f.Format < 1) {
		err = errors.New(FileManifest + " is not one that pure wrote")
	}
	if err != nil {
		return nil, fault.Errorf("%s holds no whole plan: %w", dir, err).
			WithHint("Make one with `pure plan --out`")
	}
	if f.Format > Format {
		return nil, fault.Errorf("the plan in %s has format %d, and this pure reads up to %d", dir, f.Format, Format).
			WithHint("Upgrade pure")
	}
	for line := range strings.Lines(string(sums)) {
		sum, name, _ := strings.Cut(strings.TrimSpace(line), "  ")
		f.Sums[name] = "sha256:" + sum
	}
	return f, nil
}

// indentedJSON encodes v in a fixed order, and indented for people to read.
func indentedJSON(v any) ([]byte, error) {
	text, err := json.Marshal(v, json.Deterministic(true), jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true))
	return append(text, '\n'), err
}
