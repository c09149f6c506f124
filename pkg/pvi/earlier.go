package pvi

import (
	"crypto/sha256"
	"os"

	"github.com/go-json-experiment/json"

	"pure.example/pure/pkg/record"
)

// Earlier holds stored baselines by URL, in a temporary file that has no name.
type Earlier struct {
	file  *os.File
	size  int64
	index map[[16]byte]filePosition
}

type filePosition struct{ at, offset, length int64 }

// NewEarlier returns an empty set. Close it after use.
func NewEarlier() (*Earlier, error) {
	file, err := record.NamelessFile()
	return &Earlier{file: file, index: map[[16]byte]filePosition{}}, err
}

// Close frees the file.
func (e *Earlier) Close() { _ = e.file.Close() }

func urlHash(url string) [16]byte {
	sum := sha256.Sum256([]byte(url))
	return [16]byte(sum[:])
}

// Add takes in a record's baseline, unless a newer one is known.
func (e *Earlier) Add(r *record.Record) error {
	name := urlHash(r.URL)
	if r.PVI == nil || e.index[name].at > r.PVI.At.Unix() {
		return nil
	}
	text, err := json.Marshal(r.PVI)
	if err == nil {
		_, err = e.file.Write(text)
	}
	e.index[name] = filePosition{r.PVI.At.Unix(), e.size, int64(len(text))}
	e.size += int64(len(text))
	return err
}

func (e *Earlier) find(url string) (*record.PVI, error) {
	if e == nil {
		return nil, nil
	}
	at, ok := e.index[urlHash(url)]
	if !ok {
		return nil, nil
	}
	text, p := make([]byte, at.length), new(record.PVI)
	if _, err := e.file.ReadAt(text, at.offset); err != nil {
		return nil, err
	}
	return p, json.Unmarshal(text, p)
}
