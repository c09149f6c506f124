package logs

import (
	"bytes"
	"strings"
)

// pairDelimiters may stand between two key=value pairs.
const pairDelimiters = " \t,;|"

// keyBefore returns where the key that ends at b[end] starts. A key may hold dots and hyphens.
func keyBefore(b []byte, end int) int {
	for end > 0 && keyBytes.has(b[end-1]) {
		end--
	}
	return end
}

// splitPairs adds a line's key=value pairs to p.fields, and returns the text before them. A value may be
// quoted, bare, empty, or bare with spaces. The first delimiter holds for the whole line.
func (p *parser) splitPairs(line []byte) (header []byte) {
	equals := find(line, 0, '=')
	header = line[:keyBefore(line, equals)]
	var delimiter []byte
	for start := len(header); equals < len(line); {
		key, from := line[start:equals], equals+1
		quoted := from < len(line) && (line[from] == '"' || line[from] == '\'')
		end := from
		if quoted {
			end = closingPairQuote(line, from)
		}
		start, equals = nextKey(line, min(end, len(line)), &delimiter)
		if quoted {
			p.fields.add(key, p.unescape(line[from+1:end], '\\', `"\]`), end < len(line))
		} else {
			p.fields.add(key, bytes.TrimSpace(bytes.TrimSuffix(line[from:start], delimiter)), true)
		}
	}
	return header
}

// nextKey finds the first key from line[from] on that follows the delimiter, and learns that if it is not known.
func nextKey(line []byte, from int, delimiter *[]byte) (start, equals int) {
	for equals = find(line, from, '='); equals < len(line); equals = find(line, equals+1, '=') {
		start = keyBefore(line, equals)
		switch {
		case start <= from || start == equals:
		case *delimiter != nil:
			if line[start-1] == (*delimiter)[len(*delimiter)-1] {
				return start, equals
			}
		case strings.IndexByte(pairDelimiters, line[start-1]) >= 0:
			*delimiter = line[start-1 : start]
			if line[start-1] == ' ' && start-2 >= from && strings.IndexByte(",;|", line[start-2]) >= 0 {
				*delimiter = line[start-2 : start]
			}
			return start, equals
		}
	}
	return len(line), len(line)
}

// closingPairQuote returns where the value that line[open] opens ends, or len(line). A value may hold raw quotes.
func closingPairQuote(line []byte, open int) int {
	for at := find(line, open+1, line[open]); at < len(line); at = find(line, at+1, line[open]) {
		rest := line[at+1:]
		switch {
		case line[at-1] == '\\' && escaped(line, at):
		case len(rest) == 0, rest[0] == ' ', rest[0] == '\t', string(rest) == "]", hasPrefix(rest, "] "):
			return at
		case strings.IndexByte(pairDelimiters, rest[0]) >= 0:
			next := bytes.TrimLeft(rest[1:], " ")
			if keyBefore(next, find(next[:min(len(next), 64)], 0, '=')) == 0 {
				return at
			}
		}
	}
	return len(line)
}

// isCEF reports whether line[at] is the first bar of a CEF or LEEF header.
func isCEF(line []byte, at int) bool {
	return endsCEFVersion(line[:at]) || at > 3 && hasSuffix(line[:at-3], "LEEF:")
}

// splitCEF adds the fields of a CEF or LEEF record to p.fields. A numbered field counts under its label too.
func (p *parser) splitCEF(line []byte, at int) {
	p.eachCEF(line, at, "", p.fields.add)
	const maxLabels = 32
	labels := 0
	for _, f := range p.fields {
		if numbered, ok := bytes.CutSuffix(f.key, []byte("Label")); ok && labels < maxLabels {
			labels++
			p.fields.add(f.value, p.fields.whole(string(numbered)), true)
		}
	}
}

// splitJSON adds the scalars of a JSON object to p.fields, under their dotted paths.
func (p *parser) splitJSON(object []byte) {
	p.json.reset(object)
	for w := &p.json; w.next() && len(p.fields) < maxFields; {
		if len(w.path) > maxKey {
			continue
		}
		start := len(p.arena)
		p.arena = append(p.arena, w.path...) // the walker reuses the path's memory
		key := p.arena[start:]
		p.fields.add(key, p.text(), w.whole)
	}
}

// cell is a cell of a table's row. Its quotes are still doubled.
type cell struct {
	text   []byte
	quoted bool
}

// splitCells appends the cells of a row, and reports whether the last one's quote is still open. A stray quote
// ends nothing, as firewalls leave some unescaped. encoding/csv cannot be used: one open quote makes it swallow
// the rows that follow.
func splitCells(cells []cell, line []byte, separator byte) (_ []cell, open bool) {
	for at := 0; at <= len(line) && len(cells) < maxFields; at++ {
		for at < len(line) && line[at] == ' ' {
			at++
		}
		if at == len(line) || line[at] != '"' {
			end := find(line, at, separator)
			cells, at = append(cells, cell{text: line[at:end]}), end
			continue
		}
		end, next := closingCellQuote(line, at, separator)
		cells = append(cells, cell{line[at+1 : end], true})
		if end == len(line) {
			return cells, true
		}
		at = next
	}
	return cells, false
}

// closingCellQuote returns where the cell that line[open] opens ends, and where the separator after it is.
func closingCellQuote(line []byte, open int, separator byte) (end, next int) {
	for end = find(line, open+1, '"'); end < len(line); end = find(line, end+1, '"') {
		next = end + 1
		for next < len(line) && line[next] == ' ' && separator != ' ' {
			next++
		}
		if next == len(line) || line[next] == separator {
			return end, next
		} else if line[end+1] == '"' {
			end++
		}
	}
	return len(line), len(line)
}

// cellText returns a cell's value.
func (p *parser) cellText(c cell) []byte {
	if c.quoted {
		return bytes.TrimSpace(p.unescape(c.text, '"', `"`))
	}
	return bytes.TrimSpace(c.text)
}
