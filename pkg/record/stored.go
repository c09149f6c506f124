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

// StoredBriefly is Stored without the hops and trails, which take most of the time and which no table shows.
func StoredBriefly(r io.Reader) Stream {
	return (&Reader{trusted: true, brief: true}).Read(context.Background(), r)
}

// briefLine cuts the trail and each visit's hops out of a line that Encode wrote, in place.
func briefLine(line []byte) []byte {
	end := bytes.LastIndex(line, []byte(trailMember))
	if end < 0 {
		return line
	}
	rest, brief := line[:end], line[:0]
	for {
		before, after, found := bytes.Cut(rest, []byte(`"hops":[`))
		brief = append(brief, before...)
		if !found {
			return append(brief, '}')
		}
		brief, rest = append(brief, `"hops":[`...), after[arrayEnd(after):]
	}
}

// arrayEnd returns the place of the bracket that closes the JSON array whose content text starts with.
func arrayEnd(text []byte) int {
	depth, quoted := 0, false
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '"':
			quoted = !quoted
		case '\\':
			i++
		case '[':
			if !quoted {
				depth++
			}
		case ']':
			if !quoted && depth == 0 {
				return i
			} else if !quoted {
				depth--
			}
		}
	}
	return len(text)
}
