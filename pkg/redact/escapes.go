package redact

import (
	"html"
	"sort"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Unescape undoes one layer of percent, backslash and HTML escapes, and leaves broken ones alone.
// The result is shorter than s, or is s.
func Unescape(s string) string { return unescape(s, nil) }

// offsetMap holds, for the end of each escape, its place after and before unescaping.
type offsetMap [][2]int32

// before returns where the byte at i of the unescaped text came from.
func (moved offsetMap) before(i int) int {
	n := sort.Search(len(moved), func(n int) bool { return int(moved[n][0]) > i })
	if n == 0 {
		return i
	}
	return i + int(moved[n-1][1]-moved[n-1][0])
}

func unescape(s string, moved *offsetMap) string {
	var b strings.Builder
	done := 0
	escapes := byteFinder{s: s, bytes: `%\&`}
	for i := escapes.next(0); i < len(s); i = escapes.next(i + 1) {
		var buf [utf8.UTFMax]byte
		plain, n := escapeAt(buf[:0], s[i:])
		if n == 0 {
			continue
		}
		if done == 0 {
			b.Grow(len(s))
		}
		b.WriteString(s[done:i])
		b.Write(plain)
		done = i + n
		i = done - 1
		if moved != nil {
			*moved = append(*moved, [2]int32{int32(b.Len()), int32(done)})
		}
	}
	if done == 0 {
		return s
	}
	b.WriteString(s[done:])
	return b.String()
}

// escapeAt appends what the escape that s starts with stands for, and returns its length, or 0.
func escapeAt(b []byte, s string) ([]byte, int) {
	switch c, rest := s[0], s[1:]; {
	case c == '&': // only with its semicolon, or a query's &copy=1 would be read as HTML
		if end := span(s[:min(len(s), 10)], 1, func(c byte) bool { return isAlnum(c) || c == '#' }); end > 2 &&
			strings.HasPrefix(s[end:], ";") {
			if plain := html.UnescapeString(s[:end+1]); utf8.RuneCountInString(plain) == 1 && len(plain) <= end {
				return append(b, plain...), end + 1
			}
		}
	case c == '%' && startsWithHex(rest, 2):
		return append(b, byte(hexValue(rest[:2]))), 3
	case c == '\\' && strings.HasPrefix(rest, "x") && startsWithHex(rest[1:], 2):
		return append(b, byte(hexValue(rest[1:3]))), 4
	case strings.HasPrefix(rest, "u") && startsWithHex(rest[1:], 4):
		return utf8.AppendRune(b, hexValue(rest[1:5])), 6
	case c == '\\' && rest != "":
		if n := strings.IndexByte(`"'/\nrt`, rest[0]); n >= 0 {
			return append(b, "\"'/\\\n\r\t"[n]), 2
		}
	}
	return b, 0
}

func startsWithHex(s string, n int) bool { return len(s) >= n && span(s[:n], 0, isHex) == n }

func hexValue(digits string) rune {
	n, _ := strconv.ParseInt(digits, 16, 32) // the caller has checked the digits
	return rune(n)
}

// Decode undoes every layer of escapes that Unescape knows, up to a fixed depth.
func Decode(s string) string {
	for range maxDepth {
		plain := Unescape(s)
		if len(plain) == len(s) {
			break
		}
		s = plain
	}
	return s
}
