package input

import (
	"bufio"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Text decodes r as its byte order mark says, and drops the mark. Without one, the bytes pass as
// they are.
func Text(r io.Reader) io.Reader { return text(r) }

// Text returns f decoded by Text. Only the result may be read from then on.
func (f *File) Text() *File { return &File{f.Name, f.Size, f.Written, text(f.Reader)} }

func text(r io.Reader) *bufio.Reader {
	if f, ok := r.(*File); ok {
		r = f.Reader
	}
	b := bufio.NewReaderSize(r, HeadSize)
	first, err := peek(b, 1)
	if err != nil {
		return bufio.NewReaderSize(errorReader{err}, HeadSize)
	}
	// The decoder copies all it reads, 4 KiB at a time, and every mark starts at 0xEF or above.
	if len(first) == 0 || first[0] < 0xef {
		return b
	}
	return bufio.NewReaderSize(transform.NewReader(b, unicode.BOMOverride(transform.Nop)), HeadSize)
}

// errorReader returns the error that a peek has already consumed.
type errorReader struct{ err error }

func (f errorReader) Read([]byte) (int, error) { return 0, f.err }
