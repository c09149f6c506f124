package term

import (
	"io"
	"os"
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"

	"golang.org/x/term"

	"pure.example/pure/pkg/platform"
)

const (
	maxColumns = 80
	minColumns = 40
)

// colours holds the graphic renditions of ECMA-48, by the word that gets them.
var colours = map[string]string{
	"PASS": "1;32", "FAIL": "1;31", "UNPROVEN": "1;33", "fail": "31", "unproven": "33", "warn": "33", "note": "2",
}

// colouredWord finds a verdict, or a finding's severity. Users' text is escaped, so it starts no line.
var colouredWord = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\s*(?:[a-z-]+: )?(PASS|FAIL|UNPROVEN): |^\s*(fail|unproven|warn|note) [a-z-]+[ :]`)
})

// Style is how a stream shows text. The zero Style, which files and pipes have, changes nothing.
type Style struct {
	Columns int
	Colour  bool
}

// StyleOf returns the style of a stream.
func StyleOf(stream io.Writer) Style {
	f, isFile := stream.(*os.File)
	if !isFile || !IsTerminal(f) {
		return Style{}
	}
	s := Style{Columns: maxColumns, Colour: os.Getenv("NO_COLOR") == "" && platform.EnableColour(f)}
	if columns, _, err := term.GetSize(int(f.Fd())); err == nil && columns >= minColumns {
		s.Columns = min(columns, maxColumns)
	}
	return s
}

// Apply wraps and colours the lines of text.
func (s Style) Apply(text string) string {
	if s == (Style{}) {
		return text
	}
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = s.colour(s.wrap(line))
	}
	return strings.Join(lines, "\n")
}

// wrap breaks a line between words. A row of a table and a command stay whole, so that they can be read and copied.
func (s Style) wrap(line string) string {
	words := strings.TrimLeft(line, " ")
	if strings.Contains(words, "  ") || strings.HasPrefix(words, "reproduce: ") {
		return line
	}
	indent := line[:len(line)-len(words)]
	var b strings.Builder
	used, separator := 0, indent
	for word := range strings.SplitSeq(words, " ") {
		width := utf8.RuneCountInString(word)
		if used > 0 && used+len(separator)+width > s.Columns {
			b.WriteString("\n")
			used, separator = 0, indent+"    "
		}
		b.WriteString(separator + word)
		used, separator = used+len(separator)+width, " "
	}
	return b.String()
}

func (s Style) colour(line string) string {
	at := colouredWord().FindStringSubmatchIndex(line)
	if !s.Colour || at == nil {
		return line
	}
	from, to := max(at[2], at[4]), max(at[3], at[5])
	return line[:from] + "\x1b[" + colours[line[from:to]] + "m" + line[from:to] + "\x1b[0m" + line[to:]
}
