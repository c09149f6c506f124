package lists

import (
	"bytes"
	"errors"
	"math"
	"slices"
	"strings"

	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/input"
	"pure.example/pure/pkg/normalize"
)

var errNoRows = errors.New("no line is a rank and a domain, as in 1,example.com")

// layout says where a row has its rank and its name.
type layout struct{ rank, name, width int }

// topRows calls found for each row, and returns how many other lines there were. Without a header
// a row is exactly a rank and a name, so that a table of visits is never taken for a list.
func topRows(text []byte, found func(rank int, name []byte)) (junk int64, err error) {
	columns, rows := layout{0, 1, 2}, 0
	var cells [][]byte
	for line := range bytes.FieldsFuncSeq(text, func(r rune) bool { return r == '\n' || r == '\r' }) {
		if cells = splitCells(cells[:0], line); len(cells) == 0 || bytes.HasPrefix(cells[0], []byte("#")) && len(cells[0]) > 1 {
			continue
		}
		if rank, ok := columns.read(cells); ok {
			rows++
			found(rank, cells[columns.name])
		} else if header, ok := headerOf(cells); ok {
			columns = header
		} else {
			junk++
		}
	}
	if rows == 0 {
		return junk, errNoRows
	}
	if junk > maxTitle+int64(rows) {
		return junk, fault.Errorf("%d lines are not a rank and a domain, and only %d are", junk, rows).
			WithHint("If it is no top list, name its format with --format")
	}
	return junk, nil
}

// splitCells splits at the line's separator, and drops the empty cells at both ends.
func splitCells(cells [][]byte, line []byte) [][]byte {
	// Never a space: "1. a.test" is a typed list, and "12 a.test" a count of visits.
	// The comma comes last, since it may also group a number's digits.
	const separators = "\t;|,"
	best, quoted := len(separators)-1, false
	for _, c := range line {
		if quoted = quoted != (c == '"'); !quoted && (c == '\t' || c == ';' || c == '|') {
			best = min(best, strings.IndexByte(separators, c))
		}
	}
	start, quoted := 0, false
	for i := range len(line) + 1 {
		if i < len(line) && (quoted || line[i] != separators[best]) {
			quoted = quoted != (line[i] == '"')
			continue
		}
		if cell := bytes.TrimFunc(line[start:i], padded); len(cell) > 0 || len(cells) > 0 {
			cells = append(cells, cell)
		}
		start = i + 1
	}
	for len(cells) > 0 && len(cells[len(cells)-1]) == 0 {
		cells = cells[:len(cells)-1]
	}
	return cells
}

func padded(r rune) bool { return r == '"' || r == '\'' || padding(r) }

func (l layout) read(cells [][]byte) (rank int, ok bool) {
	if len(cells) <= max(l.rank, l.name) || len(cells) > l.width {
		return 0, false
	}
	n, ok := input.WholeNumber(string(cells[l.rank]))
	name := cells[l.name]
	if _, host, spelt := bytes.Cut(name, []byte("://")); spelt {
		name = host
	}
	return int(n), ok && n > 0 && n <= math.MaxInt32 && len(name) > 1 && !bytes.ContainsAny(name, " /@?") && !normalize.IsIP(string(name)) &&
		bytes.ContainsFunc(name, func(r rune) bool { return r > '9' && r != ':' }) && (bytes.Contains(name, []byte(".")) || l.width > 2)
}

// headerOf reads a header. One that names clients or users is a report on traffic, to which the
// anonymity rule must apply.
func headerOf(cells [][]byte) (layout, bool) {
	l := layout{-1, -1, len(cells)}
	for i, cell := range cells {
		switch name := strings.ToLower(strings.ReplaceAll(string(cell), " ", "")); {
		case strings.Contains(name, "user") || strings.Contains(name, "client") || strings.Contains(name, "source") || strings.Contains(name, "src"):
			return l, false
		case l.rank < 0 && slices.Contains([]string{"rank", "globalrank", "position"}, name):
			l.rank = i
		case l.name < 0 && slices.Contains([]string{"domain", "origin", "site", "host", "website"}, name):
			l.name = i
		}
	}
	return l, l.rank >= 0 && l.name >= 0
}
