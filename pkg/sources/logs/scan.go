package logs

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"unicode/utf8"
)

func hasPrefix(b []byte, s string) bool { return len(b) >= len(s) && string(b[:len(s)]) == s }

func hasSuffix(b []byte, s string) bool { return len(b) >= len(s) && string(b[len(b)-len(s):]) == s }

func contains(b []byte, s string) bool { return bytes.Contains(b, []byte(s)) }

func isDigit(c byte) bool { return c-'0' < 10 }

// byteSet tests a byte without a branch to mispredict. A member's element is 1.
type byteSet [256]uint8

// wordBytesAnd returns the set of letters, digits, the underscore and the bytes that more accepts.
func wordBytesAnd(more func(c byte) bool) (s byteSet) {
	for i := range s {
		if c := byte(i); isDigit(c) || toLower(c)-'a' < 26 || c == '_' || more(c) {
			s[i] = 1
		}
	}
	return s
}

func (s *byteSet) has(c byte) bool { return s[c] != 0 }

func (s *byteSet) hasAll(b []byte) bool {
	all := uint8(1)
	for _, c := range b {
		all &= s[c]
	}
	return all != 0
}

var (
	wordBytes = wordBytesAnd(func(byte) bool { return false })
	keyBytes  = wordBytesAnd(func(c byte) bool { return c == '.' || c == '-' })
	hostBytes = wordBytesAnd(func(c byte) bool { return c == '.' || c == '-' || c >= utf8.RuneSelf })
)

func isWord(c byte) bool { return wordBytes.has(c) }

func toLower(c byte) byte {
	if c-'A' < 26 {
		return c | 0x20
	}
	return c
}

// word is a buffer for a keyword in lower case.
type word [32]byte

// lower returns as much of b as fits, in lower case.
func (w *word) lower(b []byte) []byte {
	b = b[:min(len(b), len(w))]
	for i, c := range b {
		w[i] = toLower(c)
	}
	return w[:len(b)]
}

// digits returns how many digits b starts with.
func digits(b []byte) int {
	n := 0
	for n < len(b) && isDigit(b[n]) {
		n++
	}
	return n
}

// number returns the decimal that b is, or 0.
func number(b []byte) int64 {
	if len(b) > 18 {
		return 0
	}
	var n int64
	for _, c := range b {
		if !isDigit(c) {
			return 0
		}
		n = n*10 + int64(c-'0')
	}
	return n
}

// find returns the index of the first c from b[at] on, or len(b). Fields are a few bytes long,
// where eight bytes at a time beat the call to bytes.IndexByte.
func find(b []byte, at int, c byte) int {
	for ; at+8 <= len(b); at += 8 {
		if n := firstIn(b[at:at+8:at+8], c); n < 8 {
			return at + n
		}
	}
	for at < len(b) && b[at] != c {
		at++
	}
	return at
}

// firstIn returns the index of the first c in eight bytes, or 8.
func firstIn(b []byte, c byte) int {
	const ones = 0x0101010101010101
	x := binary.LittleEndian.Uint64(b) ^ ones*uint64(c)
	return bits.TrailingZeros64((x-ones)&^x&(ones<<7)) >> 3
}

// allIn returns a word in which the top bit of a byte is set where eight bytes have c.
func allIn(b []byte, c byte) uint64 {
	const ones, low = 0x0101010101010101, 0x7f7f7f7f7f7f7f7f
	x := binary.LittleEndian.Uint64(b) ^ ones*uint64(c)
	return ^(x&low + low | x | low)
}

// wordBefore returns where the word that ends at b[end] starts.
func wordBefore(b []byte, end int) int {
	for end > 0 && isWord(b[end-1]) {
		end--
	}
	return end
}

// escaped reports whether an odd number of backslashes stands before b[at].
func escaped(b []byte, at int) bool {
	odd := false
	for ; at > 0 && b[at-1] == '\\'; at-- {
		odd = !odd
	}
	return odd
}

// unescape drops each escape byte that stands before one of special.
func (p *parser) unescape(b []byte, escape byte, special string) []byte {
	if bytes.IndexByte(b, escape) < 0 {
		return b
	}
	start := len(p.arena)
	for i := 0; i < len(b); i++ {
		if b[i] == escape && i+1 < len(b) && bytes.IndexByte([]byte(special), b[i+1]) >= 0 {
			i++
		}
		p.arena = append(p.arena, b[i])
	}
	return p.arena[start:]
}

// setOnce sets a field that is not set yet.
func setOnce(field *[]byte, value []byte) {
	if *field == nil {
		*field = value
	}
}
