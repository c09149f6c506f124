package plan

import (
	"bytes"
	"crypto/sha256"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/record"
)

// computeID returns the plan's id: the digest of its manifest with an empty id.
func (m Manifest) computeID() (string, error) {
	m.ID = ""
	text, err := indentedJSON(m)
	return digest(text), err
}

// Verify checks that every file is as plan wrote it. The id covers the manifest, and the manifest covers
// all other files, so writing SHA256SUMS again hides no change. It hashes the text and not the parsed
// values, which a later version of pure might encode differently.
func (f *Folder) Verify() error {
	wrong := f.Mismatches()
	manifest, err := os.ReadFile(filepath.Join(f.Dir, FileManifest))
	if err != nil {
		return err
	}
	withoutID := bytes.Replace(manifest, []byte(`"id": "`+f.ID+`"`), []byte(`"id": ""`), 1)
	if len(wrong) == 0 && digest(withoutID) != f.ID {
		wrong = append(wrong, FileManifest)
	}
	if len(wrong) == 0 && !f.recordsMatch() {
		wrong = append(wrong, FileRecords)
	}
	if len(wrong) > 0 {
		return fault.Errorf("in %s, these files are missing or not as plan wrote them: %s", f.Dir, strings.Join(wrong, ", ")).
			WithHint("On the machine that made it, `pure plan export` writes it again")
	}
	return nil
}

// Mismatches returns the plan's files that are missing, or differ from SHA256SUMS or from the manifest.
func (f *Folder) Mismatches() (names []string) {
	files := slices.AppendSeq([]string{FileManifest, FileTargets, FileRecords}, maps.Keys(f.Provenance.Files))
	files = slices.AppendSeq(files, maps.Keys(f.Sums))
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

// recordsMatch compares the records and their weights with the manifest. It hashes each record without its
// plan section, since that holds the id, which depends on the hash.
func (f *Folder) recordsMatch() bool {
	file, err := os.Open(filepath.Join(f.Dir, FileRecords))
	if err != nil {
		return false
	}
	defer file.Close()
	hash, weights := sha256.New(), sha256.New()
	for line, err := range record.Lines(file) {
		section := gjson.GetBytes(line, "plan")
		start := section.Index - len(`,"plan":`)
		if err != nil || start < 0 || section.Get("id").Str != f.ID {
			return false
		}
		hash.Write(line[:start])
		hash.Write(line[section.Index+len(section.Raw):])
		hashWeight(weights, section.Get("weight").Num)
	}
	return record.Digest(hash) == f.Provenance.Records && record.Digest(weights) == f.Provenance.Weights
}

func hashWeight(w io.Writer, weight float64) {
	_, _ = w.Write(append(strconv.AppendFloat(nil, weight, 'g', -1, 64), '\n'))
}
