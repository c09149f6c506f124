package record

import (
	"bytes"
	"cmp"
	"hash/crc32"
	"io"
	"os"

	"github.com/klauspost/compress/s2"
)

// indexedBuffer is how much an IndexedSpool holds before it needs a file.
const indexedBuffer = 1 << 20

// IndexedSpool holds records in a temporary file that has no name, and gives them back in any order, so that
// ranking them needs only their keys in memory. The zero value is empty. Close it after use.
type IndexedSpool struct {
	file    *os.File
	written int64
	tail    []byte   // what follows the file's content
	dict    *s2.Dict // the first record, which the others resemble
	line    bytes.Buffer
	packed  []byte
}

// Position is where a record lies in an IndexedSpool.
type Position struct {
	offset              int64
	packed, length, sum uint32
}

// Compare puts records into a fixed order of their content, the longer one last.
func (p Position) Compare(other Position) int {
	return cmp.Or(cmp.Compare(p.length, other.length), cmp.Compare(p.sum, other.sum))
}

// Add appends a record.
func (s *IndexedSpool) Add(r *Record) (Position, error) {
	s.line.Reset()
	if err := Encode(&s.line, r); err != nil {
		return Position{}, err
	}
	line := s.line.Bytes()
	if s.dict == nil {
		s.dict = s2.MakeDict(bytes.Clone(line), nil)
	}
	s.packed = s.dict.Encode(s.packed[:cap(s.packed)], line) //nolint:staticcheck // its successor has no dictionaries
	p := Position{s.written + int64(len(s.tail)), uint32(len(s.packed)), uint32(len(line)), crc32.ChecksumIEEE(line)}
	s.tail = append(s.tail, s.packed...)
	if len(s.tail) < indexedBuffer {
		return p, nil
	}
	return p, s.flush()
}

func (s *IndexedSpool) flush() (err error) {
	if s.file == nil {
		s.file, err = NamelessFile()
		if err != nil {
			return err
		}
	}
	n, err := s.file.Write(s.tail)
	s.written, s.tail = s.written+int64(n), s.tail[:0]
	return spoolError(err)
}

// readLine returns the line at p, in buf if that has room.
func (s *IndexedSpool) readLine(p Position, buf []byte) ([]byte, error) {
	if p.offset >= s.written {
		return s.dict.Decode(buf[:cap(buf)], s.tail[p.offset-s.written:][:p.packed])
	}
	packed := make([]byte, p.packed)
	if _, err := s.file.ReadAt(packed, p.offset); err != nil {
		return nil, spoolError(err)
	}
	return s.dict.Decode(buf[:cap(buf)], packed)
}

// Get returns one record.
func (s *IndexedSpool) Get(p Position) (*Record, error) {
	line, err := s.readLine(p, nil)
	if err != nil {
		return nil, err
	}
	r, err := decodeStored(line)
	if err == nil && r.Trail == "[]" { // as Encode writes none
		r.Trail = ""
	}
	return r, err
}

// Lines returns the records at these positions as Encode wrote them, for Stored. Add must not be called meanwhile.
func (s *IndexedSpool) Lines(positions []Position) io.Reader {
	return &indexedReader{spool: s, positions: positions}
}

type indexedReader struct {
	spool      *IndexedSpool
	positions  []Position
	line, rest []byte
}

func (r *indexedReader) Read(p []byte) (n int, err error) {
	for n < len(p) && err == nil {
		if len(r.rest) == 0 && len(r.positions) == 0 {
			return n, io.EOF
		}
		if len(r.rest) == 0 {
			r.line, err = r.spool.readLine(r.positions[0], r.line)
			r.rest, r.positions = r.line, r.positions[1:]
		}
		copied := copy(p[n:], r.rest)
		n, r.rest = n+copied, r.rest[copied:]
	}
	return n, err
}

// Close frees the file.
func (s *IndexedSpool) Close() {
	if s.file != nil {
		_ = s.file.Close()
	}
}
