package plan

import (
	"archive/tar"
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"strings"

	"pure.example/pure/pkg/record"
)

// File is a file of a plan's folder.
type File struct {
	Name string
	Data []byte
}

func digest(data []byte) string { return record.DigestOf(sha256.Sum256(data)) }

// pack writes a plan's folder to w as tar. The store keeps that whole, so that a later version of pure
// exports the same bytes.
func pack(w io.Writer, files []File, records *record.Spool) error {
	archive := tar.NewWriter(w)
	var sums bytes.Buffer
	add := func(name, sum string, size int64, content io.Reader) error {
		if sum != "" {
			fmt.Fprintf(&sums, "%s  %s\n", strings.TrimPrefix(sum, "sha256:"), name)
		}
		if err := archive.WriteHeader(&tar.Header{Name: name, Size: size, Mode: 0o600}); err != nil {
			return err
		}
		_, err := io.Copy(archive, content)
		return err
	}
	for _, f := range files {
		if err := add(f.Name, digest(f.Data), int64(len(f.Data)), bytes.NewReader(f.Data)); err != nil {
			return err
		}
	}
	content, err := records.Open()
	if err != nil {
		return err
	}
	if err := add(FileRecords, records.Digest(), records.Size(), content); err != nil {
		return err
	}
	if err := add(FileSums, "", int64(sums.Len()), &sums); err != nil {
		return err
	}
	return archive.Close()
}
