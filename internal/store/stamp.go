package store

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"

	bolt "go.etcd.io/bbolt"

	"pure.example/pure/pkg/platform"
	"pure.example/pure/pkg/record"
)

// stampSize is fixed, so that a stamp is overwritten in place even on a full disk.
const stampSize = 512

// stamp is what the last write knew of the file. A file that still matches it needs no whole check before
// the next write, and one that has lost its head was rolled back. Losing the stamp costs one whole check.
type stamp struct {
	File string `json:"file"` // the fingerprint; empty once damage was found
	Head Head   `json:"head"`
}

func (s *Store) stampPath() string { return filepath.Join(s.Dir, "pure.head") }

func (s *Store) readStamp() stamp {
	var st stamp
	text, _ := os.ReadFile(s.stampPath())
	if _, ok := decodeChecked(bytes.TrimRight(text, " "), &st); !ok {
		return stamp{}
	}
	return st
}

func (s *Store) writeStamp(st stamp) {
	value, _, _ := encodeChecked(st)
	file, err := os.OpenFile(s.stampPath(), os.O_WRONLY|os.O_CREATE|platform.NoFollow, 0o600)
	if err == nil {
		_, _ = file.Write(append(value, bytes.Repeat([]byte{' '}, stampSize-len(value))...))
		_ = file.Close()
	}
}

// renewStamp stamps the file as it is now. If that cannot be read, the next write checks the whole file.
func (s *Store) renewStamp(h *handle) {
	var st stamp
	err := h.db.View(func(tx *bolt.Tx) (err error) {
		st.Head, err = head(tx)
		return err
	})
	if err == nil {
		st.File, err = fingerprint(h.file, h.pages.pageSize)
	}
	if err == nil {
		s.writeStamp(st)
	}
}

// distrust makes every later write check the whole file first.
func (s *Store) distrust() {
	if st := s.readStamp(); st.File != "" {
		s.writeStamp(stamp{Head: st.Head})
	}
}

// fingerprint changes when anything else writes the file, and when its free list decays.
func fingerprint(file *os.File, pageSize int64) (string, error) {
	info, err := file.Stat()
	if err != nil {
		return "", err
	}
	return pageFile{file, info.Size(), pageSize}.fingerprint(info)
}

// fingerprint takes the file's size, time and id from info, which may be older than the pages.
func (f pageFile) fingerprint(info os.FileInfo) (string, error) {
	m, err := f.newestMeta()
	if err != nil {
		return "", err
	}
	list, ids, err := f.freeList(m)
	hash := sha256.New()
	fmt.Fprintln(hash, info.Size(), info.ModTime().UnixNano(), platform.FileID(info), m, list)
	hash.Write(ids)
	return record.Digest(hash), err
}
