package redact

import (
	"encoding/base64"
	"strings"
	"unicode/utf8"
)

// Mask stands where a secret was.
const Mask = "[redacted]"

// maxDepth is how many encodings inside each other are undone. What is deeper counts as a credential.
const maxDepth = 8

// Scan returns the kind of the first sensitive thing in s that is among kinds, or 0. It reads
// shapes and name=value or JSON pairs, inside percent, backslash, HTML and base64 encodings too.
func Scan(s string, kinds Kind) Kind { return scan(s, kinds, 0) }

func scan(s string, kinds Kind, depth int) Kind {
	for ; depth <= maxDepth; depth++ {
		if kind := scanPairs(s, kinds); kind != 0 {
			return kind
		}
		plain := Unescape(s)
		if len(plain) == len(s) {
			if m := next(s, 0, kinds); m.Kind != 0 {
				return m.Kind
			}
			return scanBase64(s, kinds, depth)
		}
		s = plain
	}
	return kinds & Credential
}

func scanPairs(s string, kinds Kind) Kind {
	for i := 1; i < len(s)-1; i++ {
		nameEnd := i
		switch {
		case s[i] == ':' && (s[i-1] == '"' || s[i-1] == '\''):
			nameEnd--
		case s[i] != '=':
			continue
		}
		name := s[spanBack(s, nameEnd, isName):nameEnd]
		value := strings.TrimLeft(s[i+1:min(len(s), i+256)], ` "'`)
		if nameEnd < i {
			value = value[:strings.IndexAny(value+",", `"',}`)]
		} else if end := strings.IndexByte(value, '&'); end >= 0 {
			value = value[:end]
		}
		if kind := Pair(name, value) & kinds; kind != 0 {
			return kind
		}
	}
	return 0
}

func scanBase64(s string, kinds Kind, depth int) Kind {
	for i := 0; i < len(s); i++ {
		end := span(s, i, isBase64)
		if text, ok := DecodeBase64(s[i:end]); ok {
			if kind := scan(text, kinds, depth+1); kind != 0 {
				return kind
			}
		}
		i = end
	}
	return 0
}

// minBase64 is the shortest run that is decoded. Shorter ones give text by chance.
const minBase64 = 12

func alphabetOf(run string) *base64.Encoding {
	if strings.ContainsAny(run, "-_") {
		return base64.RawURLEncoding
	}
	return base64.RawStdEncoding
}

// DecodeBase64 decodes s, in either alphabet, if it is long enough and holds text.
func DecodeBase64(s string) (text string, ok bool) {
	s = strings.TrimRight(s, "=")
	if len(s) < minBase64 {
		return "", false
	}
	encoding := alphabetOf(s)
	// Nearly every long word fails within its first bytes.
	var head [9]byte
	if _, err := encoding.Decode(head[:], []byte(s[:minBase64])); err != nil || !isText(head[:]) {
		return "", false
	}
	b, err := encoding.DecodeString(s)
	if err != nil || !isText(b) || !utf8.Valid(b) {
		return "", false
	}
	return string(b), true
}

func isText(b []byte) bool {
	for _, c := range b {
		if c < ' ' && c != '\t' && c != '\r' && c != '\n' || c > 0xf4 {
			return false
		}
	}
	return true
}
