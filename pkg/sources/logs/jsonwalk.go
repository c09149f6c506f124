package logs

import (
	"bytes"

	"github.com/go-json-experiment/json/jsontext"
)

// jsonWalker visits the scalars of a JSON object, with their paths: the keys joined by dots, arrays
// and collectors' wrappers left out. It is our own because some feeds are filled-in text with raw quotes and
// backslashes, which any JSON library refuses or misreads.
type jsonWalker struct {
	line []byte
	at   int

	path   []byte // of the current scalar
	value  []byte // a string's is still escaped
	whole  bool   // the line's end has not cut it
	starts []int  // for each open object, where its keys start in path
}

const maxDepth = 32

func (w *jsonWalker) reset(line []byte) {
	w.line, w.at, w.path, w.starts = line, 0, w.path[:0], w.starts[:0]
}

// next moves to the next scalar, and reports whether there is one.
func (w *jsonWalker) next() bool {
	line := w.line
	for at := w.at; at < len(line); {
		switch c := line[at]; c {
		case ',', ' ', '[', ']', ':', '\t':
			at++
		case '{':
			at++
			if len(w.starts) == maxDepth {
				return false
			} else if isWrapperKey(w.path) {
				w.path = w.path[:0]
			} else if len(w.starts) > 0 && len(w.path) > 0 {
				w.path = append(w.path, '.')
			}
			w.starts = append(w.starts, len(w.path))
		case '}':
			at++
			if len(w.starts) <= 1 {
				return false
			}
			w.path, w.starts = w.path[:max(0, w.starts[len(w.starts)-1]-1)], w.starts[:len(w.starts)-1]
		case '"':
			end := find(line, at+1, '"')
			isKey := at == 0 || line[at-1] != ':' && (line[at-1] != ' ' || at < 2 || line[at-2] != ':')
			if isKey && end+1 < len(line) && (line[end+1] == ':' || hasPrefix(line[end+1:], " :")) && len(w.starts) > 0 {
				w.path = append(w.path[:w.starts[len(w.starts)-1]], line[at+1:min(end, at+128)]...)
				at = end + 2
				continue
			}
			for end < len(line) && line[end-1] == '\\' && escaped(line, end) {
				end = find(line, end+1, '"')
			}
			whole := end < len(line)
			if whole && !endsString(line[end+1:]) {
				end, whole = endOfBrokenString(line, at+1, end)
			}
			w.value, w.whole, w.at = line[at+1:end], whole, end+1
			return true
		default:
			end := at + 1
			for end < len(line) && line[end] != ',' && line[end] != '}' && line[end] != ']' && line[end] != ' ' {
				end++
			}
			w.value, w.whole, w.at = line[at:end], end < len(line), end
			return true
		}
	}
	return false
}

// endOfBrokenString finds the end of a string that has a raw quote at line[quote]. Such a string often holds
// JSON itself, so it ends where its brackets are closed. If they never are, its end is in doubt.
func endOfBrokenString(line []byte, from, quote int) (end int, whole bool) {
	const maxDoubt = 4 << 10 // how far past a possible end a better one is looked for
	depth, possible := 0, len(line)
	for at := from; at < len(line) && at < possible+maxDoubt; at++ {
		switch line[at] {
		case '{', '[':
			depth++
		case '}', ']':
			depth--
		case '"':
			if at <= quote || escaped(line, at) || !endsString(line[at+1:]) {
				continue
			}
			if depth <= 0 && !startsString(line[at+1:]) {
				return at, true
			}
			possible = min(possible, at)
		}
	}
	return possible, false
}

// startsString reports whether b is a comma and a string that is no key.
func startsString(b []byte) bool {
	rest, ok := bytes.CutPrefix(b, []byte(`,"`))
	end := find(rest, 0, '"')
	return ok && end+1 < len(rest) && rest[end+1] != ':' && rest[end+1] != ' '
}

// endsString reports whether what follows a quote can follow a string.
func endsString(b []byte) bool {
	closed := false
	for i, c := range b {
		switch c {
		case ',':
			rest := bytes.TrimLeft(b[i+1:], " ")
			return len(rest) == 0 || rest[0] == '"' || closed || !isWord(rest[0]) || isDigit(rest[0])
		case '}', ']':
			closed = true
		case ' ':
		default:
			return false
		}
	}
	return true
}

// text returns the current scalar with its escapes undone, or as it is if they are broken.
func (p *parser) text() []byte {
	value := p.json.value
	if bytes.IndexByte(value, '\\') < 0 || !p.json.whole || p.json.line[p.json.at-1] != '"' || p.json.at < len(value)+2 {
		return value
	}
	start := len(p.arena)
	arena, err := jsontext.AppendUnquote(p.arena, p.json.line[p.json.at-len(value)-2:p.json.at])
	if err != nil {
		return value
	}
	p.arena = arena
	return arena[start:]
}
