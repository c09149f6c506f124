package record

import (
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// mostListed is how many lines a list in a message has. The records or the journal hold everything.
const mostListed = 20

// Listed joins the first lines of a list, and says how many more there are.
func Listed(lines []string) string {
	if more := len(lines) - mostListed; more > 0 {
		lines = append(lines[:mostListed:mostListed], fmt.Sprintf("… and %d more", more))
	}
	return strings.Join(lines, "\n")
}

// Escape spells out what a terminal would obey or hide: control characters, newlines among them,
// direction overrides and bytes that are not UTF-8.
func Escape(s string) string {
	unsafe := func(r rune) bool { return !unicode.IsGraphic(r) || r == utf8.RuneError }
	if !strings.ContainsFunc(s, unsafe) {
		return s
	}
	var b strings.Builder
	for _, r := range s {
		if unsafe(r) {
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

// Date returns t as RFC 3339 in UTC, and nothing for the zero time.
func Date(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format(time.RFC3339)
}
