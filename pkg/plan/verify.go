package plan

import (
	"bytes"
	"crypto/sha256"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/record"
)

// name returns the plan's id: the digest of its manifest with an empty id.
func (m Manifest) name() (string, error) {
	m.ID = ""
	text, err := document(m)
	return digest(text), err
}

// Verify checks that every file is as plan wrote it. The id covers the manifest, and the manifest
// all else, so writing SHA256SUMS again hides no change. It works on the text, which any later pure reads alike.
func (f *Folder) Verify() error {
	wrong := f.Mismatches()
	manifest, err := os.ReadFile(filepath.Join(f.Dir, FileManifest))
	if err != nil {
		return err
	}
	if len(wrong) == 0 && digest(bytes.Replace(manifest, []byte(`"id": "`+f.ID+`"`), []byte(`"id": ""`), 1)) != f.ID {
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

// recordsMatch hashes the records without their plan sections, which hold the id that covers them.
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
