package index

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/go-json-experiment/json"

	"pure.example/pure/internal/env"
	"pure.example/pure/pkg/platform"
	"pure.example/pure/pkg/record"
)

// version changes with the rules that make an index, so that an older one is rebuilt.
const version = 1

// header is a file's first line, after that line's SHA-256. The records follow, as zstd.
type header struct {
	Version   int               `json:"version"`
	Snapshots map[string]uint64 `json:"snapshots"` // the Seq of each that it holds, by id
	Records   int64             `json:"records"`
	Digest    string            `json:"digest"` // of the compressed records
	Future    int64             `json:"future,omitzero"`
	Until     time.Time         `json:"until,omitzero"` // see walk.until
}

// file is an open index. It stays whole if another process replaces it.
type file struct {
	header
	os     *os.File
	offset int64 // of the records
}

// prefix starts the paths of a scope's files.
func prefix(e *env.Env) string {
	sum := sha256.Sum256([]byte(e.Config.Scope))
	return filepath.Join(e.Store.Dir, "index", fmt.Sprintf("%x.", sum[:8]))
}

// open returns an index whose snapshots are all among those stored, or else nil.
func open(e *env.Env, path string, stored map[string]uint64) *file {
	f := &file{}
	var err error
	f.os, err = os.Open(path)
	if err != nil {
		return nil
	}
	line, _ := bufio.NewReader(f.os).ReadBytes('\n')
	sum, text, _ := bytes.Cut(bytes.TrimSpace(line), []byte(" "))
	f.offset = int64(len(line))
	current := string(sum) == record.DigestOf(sha256.Sum256(text)) && json.Unmarshal(text, &f.header) == nil &&
		f.Version == version && (f.Until.IsZero() || e.Now().Before(f.Until))
	for id := range f.Snapshots {
		current = current && stored[id] != 0
	}
	if !current {
		f.close()
		return nil
	}
	return f
}

// openWhole is open for a file whose records will be read.
func openWhole(e *env.Env, path string, stored map[string]uint64) *file {
	f := open(e, path, stored)
	if f == nil {
		return nil
	}
	if digest, err := digestOf(f.packed()); err != nil || digest != f.Digest {
		f.close()
		return nil
	}
	return f
}

func digestOf(r io.Reader) (string, error) {
	hash := sha256.New()
	_, err := io.Copy(hash, r)
	return record.Digest(hash), err
}

func (f *file) packed() io.Reader { return io.NewSectionReader(f.os, f.offset, 1<<62) }

func (f *file) records() record.Stream {
	content, err := record.Unpack(f.packed())
	if err != nil {
		return record.Fail(err)
	}
	return record.Stored(content)
}

func (f *file) close() {
	if f != nil {
		_ = f.os.Close()
	}
}

func write(path string, h header, records record.Stream) error {
	spool, err := record.NewSpool()
	if err != nil {
		return err
	}
	defer spool.Close()
	if err := spool.AddAll(records); err != nil {
		return err
	}
	packed, err := spool.Packed()
	if err != nil {
		return err
	}
	h.Version, h.Records = version, spool.Len()
	h.Digest, err = digestOf(io.NewSectionReader(packed, 0, packed.Size()))
	if err != nil {
		return err
	}
	text, err := json.Marshal(h)
	if err != nil {
		return err
	}
	if err := platform.MakePrivateDir(filepath.Dir(path)); err != nil {
		return err
	}
	return platform.ReplaceFile(path, func(w io.Writer) error {
		line := fmt.Appendf(nil, "%s %s\n", record.DigestOf(sha256.Sum256(text)), text)
		_, err := io.Copy(w, io.MultiReader(bytes.NewReader(line), packed))
		return err
	})
}
