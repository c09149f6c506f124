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

// StoredBriefly is Stored without the trails, and without the objects inside sections, such as hops. Those take
// most of the time, and no table shows them.
func StoredBriefly(r io.Reader) Stream {
	return (&Reader{trusted: true, brief: true}).Read(context.Background(), r)
}

// briefLine cuts the trail off a line that Encode wrote, and empties each object in a section or list of them.
// It works in place.
func briefLine(line []byte) []byte {
	end := bytes.LastIndex(line, []byte(trailMember))
	if end < 0 {
		return line
	}
	const inSection = 2
	brief, from, depth := line[:0], 0, 0
	for i := 0; i < end; i++ {
		switch line[i] {
		case '"':
			for i++; i < end && line[i] != '"'; i++ {
				if line[i] == '\\' {
					i++
				}
			}
		case '{', '[':
			if depth == inSection && (line[i] == '{' || line[i+1] == '{') {
				brief, from = append(brief, line[from:i+1]...), -1
			}
			depth++
		case '}', ']':
			depth--
			if depth == inSection && from < 0 {
				from = i
			}
		}
	}
	return append(append(brief, line[from:end]...), '}')
}
