package lists

import (
	"bytes"
	"errors"
	"math"
	"slices"
	"strings"
	"unicode"

	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/input"
	"pure.example/pure/pkg/normalize"
)

var errNoRows = errors.New("no line is a rank and a domain, as in 1,example.com")

// layout says where a row has its rank and its name.
type layout struct{ rank, name, width int }

// topRows calls found for each row, and returns how many other lines there were. Without a header
// a row is exactly a rank and a name, so that a table of visits is never taken for a list.
func topRows(text []byte, found func(rank int, name []byte)) (skipped int64, err error) {
	columns, rows := layout{0, 1, 2}, 0
	var cells [][]byte
	for line := range bytes.FieldsFuncSeq(text, func(r rune) bool { return r == '\n' || r == '\r' }) {
		cells = splitCells(cells[:0], line)
		if len(cells) == 0 || bytes.HasPrefix(cells[0], []byte("#")) && len(cells[0]) > 1 {
			continue
		}
		if rank, ok := columns.read(cells); ok {
			rows++
			found(rank, cells[columns.name])
		} else if header, ok := headerOf(cells); ok {
			columns = header
		} else {
			skipped++
		}
	}
	if rows == 0 {
		return skipped, errNoRows
	}
	if skipped > maxTitle+int64(rows) {
		return skipped, fault.Errorf("%d lines are not a rank and a domain, and only %d are", skipped, rows).
			WithHint("If it is no top list, name its format with --format")
	}
	return skipped, nil
}

// splitCells splits at the line's separator, and drops the empty cells at both ends.
func splitCells(cells [][]byte, line []byte) [][]byte {
	// Never a space: "1. a.test" is a typed list, and "12 a.test" a count of visits.
	// The comma comes last, since it may also group a number's digits.
	const separators = "\t;|,"
	best, quoted := len(separators)-1, false
	for _, c := range line {
		quoted = quoted != (c == '"')
		if !quoted && (c == '\t' || c == ';' || c == '|') {
			best = min(best, strings.IndexByte(separators, c))
		}
	}
	start, quoted := 0, false
	for i := range len(line) + 1 {
		if i < len(line) && (quoted || line[i] != separators[best]) {
			quoted = quoted != (line[i] == '"')
			continue
		}
		if cell := bytes.TrimFunc(line[start:i], isPaddingOrQuote); len(cell) > 0 || len(cells) > 0 {
			cells = append(cells, cell)
		}
		start = i + 1
	}
	for len(cells) > 0 && len(cells[len(cells)-1]) == 0 {
		cells = cells[:len(cells)-1]
	}
	return cells
}

func isPaddingOrQuote(r rune) bool { return r == '"' || r == '\'' || isPadding(r) }

func (l layout) read(cells [][]byte) (rank int, ok bool) {
	if len(cells) <= max(l.rank, l.name) || len(cells) > l.width {
		return 0, false
	}
	n, ok := input.WholeNumber(string(cells[l.rank]))
	name := cells[l.name]
	if _, host, hasScheme := bytes.Cut(name, []byte("://")); hasScheme {
		name = host
	}
	isName := len(name) > 1 && !bytes.ContainsAny(name, " /@?") && !normalize.IsIP(string(name)) &&
		bytes.ContainsFunc(name, func(r rune) bool { return r > '9' && r != ':' })
	return int(n), ok && n > 0 && n <= math.MaxInt32 && isName && (bytes.Contains(name, []byte(".")) || l.width > 2)
}

// headerOf reads a header. One that names clients or users is a report on traffic, to which the
// anonymity rule must apply.
func headerOf(cells [][]byte) (layout, bool) {
	l := layout{-1, -1, len(cells)}
	for i, cell := range cells {
		switch name := strings.ToLower(strings.ReplaceAll(string(cell), " ", "")); {
		case strings.Contains(name, "user") || strings.Contains(name, "client") || strings.Contains(name, "source") ||
			strings.Contains(name, "src"):
			return l, false
		case l.rank < 0 && slices.Contains([]string{"rank", "globalrank", "position"}, name):
			l.rank = i
		case l.name < 0 && slices.Contains([]string{"domain", "origin", "site", "host", "website"}, name):
			l.name = i
		}
	}
	return l, l.rank >= 0 && l.name >= 0
}

// trafficWords are in the headers of reports on an organisation's own traffic, and in no published list's.
var trafficWords = []string{
	"count", "hits", "visits", "requests", "sessions", "connections", "queries", "bytes", "bandwidth",
	"action", "verdict", "blocked", "allowed", "user", "users", "client", "clients",
}

// isTrafficReport reports whether a header above the first row names a column of traffic.
func isTrafficReport(head []byte) bool {
	titles := 0
	for line := range bytes.FieldsFuncSeq(head, func(r rune) bool { return r == '\n' || r == '\r' }) {
		cells := splitCells(nil, line)
		titles++
		if titles > maxTitle || len(cells) > 0 && len(cells[0]) > 0 && unicode.IsDigit(rune(cells[0][0])) {
			break
		}
		words := strings.FieldsFunc(strings.ToLower(string(line)), func(r rune) bool { return !unicode.IsLetter(r) })
		isTraffic := func(word string) bool { return slices.Contains(trafficWords, word) }
		if _, isRow := (layout{1, 0, 2}).read(cells); !isRow && len(cells) > 1 && slices.ContainsFunc(words, isTraffic) {
			return true
		}
	}
	return false
}
