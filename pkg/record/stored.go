package record

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"iter"
)

// Lines returns the lines that Encode wrote to r, each with its newline and valid until the next.
func Lines(r io.Reader) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		buffered := bufio.NewReaderSize(r, 64<<10)
		for {
			line, err := buffered.ReadSlice('\n')
			if errors.Is(err, bufio.ErrBufferFull) {
				start := bytes.Clone(line)
				line, err = buffered.ReadBytes('\n')
				line = append(start, line...)
			}
			if errors.Is(err, io.EOF) || !yield(line, err) || err != nil {
				return
			}
		}
	}
}

// Stored returns the records that Encode wrote to r. Unlike Read, it takes them on trust.
func Stored(r io.Reader) Stream { return (&Reader{trusted: true}).Read(context.Background(), r) }
