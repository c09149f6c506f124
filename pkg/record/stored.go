package record

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"iter"
	"slices"

	"github.com/go-json-experiment/json"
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

// StoredBriefly is Stored without the trails, and with only these members of the sections pvi and pvp. The
// others take most of the time.
func StoredBriefly(r io.Reader, members ...string) Stream {
	return (&Reader{trusted: true, brief: members}).Read(context.Background(), r)
}

// decodeStored decodes a line that Encode wrote.
func decodeStored(line []byte) (*Record, error) {
	r := new(Record)
	if json.Unmarshal(line, r, encoding) != nil {
		return decode(line) // its error quotes nothing
	}
	return r, nil
}

// briefLine returns what StoredBriefly keeps of a line that Encode wrote. It works in place.
func briefLine(line []byte, members []string) []byte {
	brief := line[:len("{")]
	for rest := line[len("{"):]; len(rest) > 1 && !bytes.HasPrefix(rest, []byte(trailMember[1:])); {
		if !bytes.HasPrefix(rest, []byte(`"pvi":{`)) && !bytes.HasPrefix(rest, []byte(`"pvp":{`)) {
			end := memberEnd(rest) + 1
			brief, rest = append(brief, rest[:end]...), rest[end:]
			continue
		}
		brief, rest = append(brief, rest[:len(`"pvi":{`)]...), rest[len(`"pvi":{`):]
		for more := true; more; {
			end := memberEnd(rest)
			name, _, _ := bytes.Cut(rest[min(1, end):end], []byte(`"`))
			more = rest[end] == ','
			if slices.Contains(members, string(name)) {
				brief = append(append(brief, rest[:end]...), ',')
			}
			rest = rest[end+1:]
		}
		brief = append(bytes.TrimSuffix(brief, []byte(",")), '}')
	}
	return append(bytes.TrimSuffix(brief, []byte(",")), '}')
}

// memberEnd returns the index of the comma or brace that ends the first member of valid JSON.
func memberEnd(text []byte) int {
	for i, depth := 0, 0; i < len(text); i++ {
		switch text[i] {
		case '"':
			for i++; i < len(text) && text[i] != '"'; i++ {
				if text[i] == '\\' {
					i++
				}
			}
		case '{', '[':
			depth++
		case ',', '}', ']':
			if depth == 0 {
				return i
			} else if text[i] != ',' {
				depth--
			}
		}
	}
	return len(text) - 1
}
