package redact

import "strings"

func isDigit(c byte) bool  { return c-'0' < 10 }
func isLower(c byte) bool  { return c-'a' < 26 }
func isUpper(c byte) bool  { return c-'A' < 26 }
func isLetter(c byte) bool { return isLower(c | 0x20) }
func isAlnum(c byte) bool  { return classes[c]&alnum != 0 }
func isHex(c byte) bool    { return isDigit(c) || (c|0x20)-'a' < 6 }
func isToken(c byte) bool  { return classes[c]&token != 0 }
func isDotted(c byte) bool { return isToken(c) || c == '.' }

func isBase64(c byte) bool { return classes[c]&base64Digit != 0 }

const (
	alnum = 1 << iota
	token
	base64Digit
)

// classes spares the loops over whole bodies a branch for each range.
var classes = func() (table [256]uint8) {
	for i := range table {
		switch c := byte(i); {
		case isLetter(c) || isDigit(c):
			table[i] = alnum | token | base64Digit
		case c == '-' || c == '_':
			table[i] = token | base64Digit
		case c == '+' || c == '/':
			table[i] = base64Digit
		}
	}
	return table
}()

// span returns the end of the run of bytes in class that starts at i.
func span(s string, i int, class func(byte) bool) int {
	for i < len(s) && class(s[i]) {
		i++
	}
	return i
}

// spanBack returns the start of the run of bytes in class that ends at i.
func spanBack(s string, i int, class func(byte) bool) int {
	for i > 0 && class(s[i-1]) {
		i--
	}
	return i
}

// nextWord cuts the first word off s. Words end at punctuation, at a camelCase hump and between
// letters and digits. The word is empty when none is left.
func nextWord(s string) (word, rest string) {
	start := 0
	for start < len(s) && !isAlnum(s[start]) {
		start++
	}
	if start == len(s) {
		return "", ""
	}
	end := span(s, start, isUpper)
	switch {
	case isDigit(s[start]):
		end = span(s, start, isDigit)
	case end-start < 2:
		end = span(s, end, isLower)
	case end < len(s) && isLower(s[end]):
		end-- // the K of APIKey
	}
	return s[start:end], s[end:]
}

// fold appends the letters and digits of s to buf in lower case, as far as buf has room.
func fold(buf []byte, s string) []byte {
	for i := 0; i < len(s) && len(buf) < cap(buf); i++ {
		if isAlnum(s[i]) {
			buf = append(buf, s[i]|0x20)
		}
	}
	return buf
}

// byteFinder finds any of three bytes in a text, with one fast search for each.
type byteFinder struct {
	s, bytes string
	after    [3]int // the place after the next of each; 0 before it has been looked for
}

// next returns the first place from i on that holds one of the bytes, or len(s). i must not fall.
func (m *byteFinder) next(i int) int {
	for n := range m.after {
		if m.after[n] > i {
			continue
		}
		m.after[n] = len(m.s) + 1
		if at := strings.IndexByte(m.s[min(i, len(m.s)):], m.bytes[n]); at >= 0 {
			m.after[n] = i + at + 1
		}
	}
	return min(m.after[0], m.after[1], m.after[2]) - 1
}
