package record

import (
	"bytes"
	"crypto/sha256"
	"hash"
	"io"
	"os"

	"github.com/klauspost/compress/zstd"

	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/platform"
)

// Spool holds any number of records, or any bytes, compressed in a temporary file that has no
// name. Write all, then read as often as needed.
type Spool struct {
	file   *os.File
	packer *zstd.Encoder
	hash   hash.Hash
	line   bytes.Buffer
	size   int64
	count  int64
}

// NewSpool returns an empty spool. Close it after use.
func NewSpool() (*Spool, error) {
	file, err := NamelessFile()
	if err != nil {
		return nil, err
	}
	packer, err := zstd.NewWriter(file, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithWindowSize(1<<20),
		zstd.WithZeroFrames(true))
	return &Spool{file: file, packer: packer, hash: sha256.New()}, err
}

// NamelessFile returns a temporary file that nobody else can open, and that goes with the process.
func NamelessFile() (*os.File, error) {
	file, err := platform.NamelessFile(os.TempDir(), "pure-spool")
	return file, spoolError(err)
}

func spoolError(err error) error {
	if err == nil {
		return nil
	}
	return fault.Errorf("cannot use a temporary file: %w", err).
		WithHint("Free some space, or point TMPDIR at a writable folder")
}

// Add appends a record.
func (s *Spool) Add(r *Record) error {
	s.line.Reset()
	if err := Encode(&s.line, r); err != nil {
		return err
	}
	s.count++
	_, err := s.Write(s.line.Bytes())
	return err
}

// AddAll appends a stream, up to its error. Its records must not change until it returns.
func (s *Spool) AddAll(in Stream) error {
	n, err := encodeAll(s, in)
	s.count += n
	return err
}

func (s *Spool) Write(p []byte) (int, error) {
	s.hash.Write(p)
	s.size += int64(len(p))
	n, err := s.packer.Write(p)
	return n, spoolError(err)
}

// Len returns the number of records added.
func (s *Spool) Len() int64 { return s.count }

// Size returns the number of bytes written.
func (s *Spool) Size() int64 { return s.size }

// Digest returns the SHA-256 of the bytes written.
func (s *Spool) Digest() string { return Digest(s.hash) }

// Packed ends the writing, and returns the content as zstd.
func (s *Spool) Packed() (*io.SectionReader, error) {
	if err := s.packer.Close(); err != nil {
		return nil, spoolError(err)
	}
	size, err := s.file.Seek(0, io.SeekCurrent)
	return io.NewSectionReader(s.file, 0, size), err
}

// Open ends the writing, and returns the content.
func (s *Spool) Open() (io.Reader, error) {
	packed, err := s.Packed()
	if err != nil {
		return nil, err
	}
	return Unpack(packed)
}

// Unpack decompresses what Packed gave. It starts no goroutine, so it needs no closing.
func Unpack(packed io.Reader) (io.Reader, error) {
	return zstd.NewReader(packed, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindow))
}

// maxWindow bounds the memory that damaged data can ask for.
const maxWindow = 8 << 20

// UnpackTo writes to w what Packed gave. With ahead it decompresses on another core while w works, which pays
// for large content.
func UnpackTo(w io.Writer, packed io.Reader, ahead bool) error {
	concurrency := 1
	if ahead {
		concurrency = 2
	}
	content, err := zstd.NewReader(packed, zstd.WithDecoderConcurrency(concurrency), zstd.WithDecoderMaxWindow(maxWindow))
	if err != nil {
		return err
	}
	defer content.Close()
	_, err = content.WriteTo(w)
	return err
}

// All ends the writing, and returns the records.
func (s *Spool) All() Stream {
	content, err := s.Open()
	if err != nil {
		return Fail(err)
	}
	return Stored(content)
}

// Close frees the file.
func (s *Spool) Close() {
	_ = s.packer.Close()
	_ = s.file.Close()
}
