package redact

import (
	"bytes"
	"slices"
	"strings"
)

// nameDistance is how far from a value its name is looked for, in a tag or an object.
const nameDistance = 512

// named finds the values that have a sensitive name: in queries, forms, headers, JSON, programs, HTML,
// XML and multipart bodies.
func (m Masker) named(found []Match, s string) []Match {
	signs := byteFinder{s: s, bytes: "=:>"}
	for i := signs.next(1); i < len(s)-1; i = signs.next(i + 1) {
		if s[i] != '>' {
			found = m.pair(found, s, i)
		} else if !m.Code {
			found = m.element(found, s, i)
		}
	}
	return found
}

// Field returns what a field holds, among the masker's kinds.
func (m Masker) Field(name, value string) Kind {
	if value == Blank || len(name) > 128 {
		return 0
	}
	kind := Pair(name, value)
	if kind == 0 && !isPlainWord(value) {
		var buf [32]byte
		folded := fold(buf[:0], name)
		if owner, ok := bytes.CutSuffix(folded, []byte("key")); ok && !isIndex(string(owner)) {
			kind = Credential
		}
		switch string(folded) {
		case "policy", "secwebsocketprotocol", "viewstate":
			kind = Credential
		case "ga", "gid", "cid", "gclid", "fbclid", "msclkid", "fbp":
			kind = Personal
		}
	}
	return kind & m.Kinds
}

// IsSensitiveName reports whether a field of this name can hold something sensitive.
func (m Masker) IsSensitiveName(name string) bool { return m.Field(name, "Some-Value-123") != 0 }

// isIndex reports whether a key of this owner's only orders or finds things. In a recording any
// other key is taken for a secret; a URL that is only requested is judged by isKeyName.
func isIndex(owner string) bool {
	return slices.ContainsFunc([]string{
		"sort", "cache", "surrogate", "partition", "row", "primary", "foreign", "public", "site", "idempotency",
		"websocket", "hot", "mon", "tur", "hoc",
	}, func(word string) bool { return strings.HasSuffix(owner, word) })
}

func (m Masker) take(found []Match, s, name string, start, end int, kind Kind) []Match {
	if kind == 0 || start >= end {
		return found
	}
	if kind != Address {
		m.Learn.Add(name, s[start:end], kind)
	}
	return append(found, Match{start, end, kind})
}

func isQuote(c byte) bool { return c == '"' || c == '\'' || c == '`' }
func isSpace(c byte) bool { return c == ' ' || c == '\t' }
func isName(c byte) bool  { return isDotted(c) || c == '[' || c == ']' }

// pair reads the name before and the value after the = or : at s[i].
func (m Masker) pair(found []Match, s string, i int) []Match {
	start := span(s, i+1, isSpace)
	if start == len(s) {
		return found
	}
	// In a program a value is a literal, or a parameter of a URL in one.
	if m.Code && !isQuote(s[start]) {
		if at := spanBack(s, i, isToken) - 1; s[i] != '=' || at < 1 || s[at] != '?' && (s[at] != '&' || s[at-1] == '&') {
			return found
		}
	}
	nameEnd := spanBack(s, i, isSpace)
	quotedName := nameEnd > 0 && isQuote(s[nameEnd-1])
	if quotedName {
		nameEnd--
	}
	nameStart := max(0, nameEnd-128)
	nameStart += spanBack(s[nameStart:], nameEnd-nameStart, isName)
	name := s[nameStart:nameEnd]
	holder := strings.EqualFold(name, "value") || name == "content"
	if len(name) < 2 || !holder && name != "name" && name != "code" && name != "state" && !m.IsSensitiveName(name) {
		return found
	}

	var end int
	switch line := nameStart == 0 || s[nameStart-1] == '\n'; {
	case isQuote(s[start]):
		end = stringEnd(s, start)
		start++
	case quotedName && (s[start] == '[' || s[start] == '{'):
		return m.nested(found, s, name, start)
	case quotedName:
		end = span(s, start, isDotted)
	case s[i] == ':' && line:
		end = span(s, start, func(c byte) bool { return c != '\r' && c != '\n' && c != 0 })
		m.LearnHeader(name, s[start:end])
	default:
		end = span(s, start, func(c byte) bool { return c > ' ' && strings.IndexByte(`&;#"<>\`, c) < 0 })
		if s[i] == ':' && (isPlainWord(s[start:end]) || strings.HasPrefix(s[start:], "//")) { // prose, or a scheme
			return found
		}
	}
	value := s[start:end]
	switch {
	case name == "name" && strings.HasSuffix(s[:nameStart], "form-data; "):
		return m.part(found, s, value, end)
	case holder:
		name = m.nameAround(s, nameStart, end, value)
	// a label or a route
	case m.Code && (isPlainWord(value) || strings.ContainsAny(value, " /") && Scan(value, Opaque) == 0):
		return found
	case (name == "code" || name == "state") && s[i] == '=' && value != Blank &&
		isCallback(strings.ReplaceAll(around(s, i, i), "?", "&")):
		return m.take(found, s, name, start, end, Credential)
	}
	return m.take(found, s, name, start, end, m.Field(name, value))
}

func around(s string, start, end int) string {
	return s[max(0, start-nameDistance):min(len(s), end+nameDistance)]
}

// stringEnd returns where the string that opens at s[open] ends: at its quote, or with its line.
func stringEnd(s string, open int) int {
	for i := open + 1; i < len(s); i++ {
		switch s[i] {
		case s[open], '\n':
			return i
		case '\\':
			i++
		}
	}
	return len(s)
}

// nested takes the strings in a JSON array or object that has a sensitive name, but not its keys or plain words.
func (m Masker) nested(found []Match, s, name string, open int) []Match {
	s = s[:min(len(s), open+16<<10)]
	for i, depth := open, 0; i < len(s); i++ {
		switch s[i] {
		case '[', '{':
			depth++
		case ']', '}':
			depth--
			if depth == 0 {
				return found
			}
		case '"':
			end := stringEnd(s, i)
			if value := s[i+1 : end]; !strings.HasPrefix(strings.TrimLeft(s[min(end+1, len(s)):], " "), ":") &&
				(s[open] == '[' || isPassword(name) || !isPlainWord(value) && !isCookieNoise(value)) {
				found = m.take(found, s, name, i+1, end, m.Field(name, value))
			}
			i = end
		}
	}
	return found
}

// nameAround returns the sensitive name, if any, that the same tag or object gives to a value, as in
// <input value="x" name="csrf"> and {"name":"password","value":"x"}.
func (m Masker) nameAround(s string, start, end int, value string) string {
	before, after := s[max(0, start-nameDistance):start], s[end:min(len(s), end+nameDistance)]
	before, after = before[strings.LastIndexAny(before, "<{")+1:], after[:strings.IndexAny(after+">", ">}")]
	previous := ""
	for _, text := range [...]string{before, after} {
		for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return r < 0x80 && !isName(byte(r)) }) {
			switch {
			case !equalsAny(previous, "name", "id", "key", "type", "property"):
			case m.Field(word, value) != 0:
				return word
			case word == "hidden" && Scan(value, Opaque) != 0:
				return "token"
			}
			previous = word
		}
	}
	return ""
}

// part takes the content of a multipart field whose name ends at s[from].
func (m Masker) part(found []Match, s, name string, from int) []Match {
	headers := s[from:min(len(s), from+nameDistance)]
	n, gap := strings.Index(headers, "\r\n\r\n"), 4
	if n < 0 {
		n, gap = strings.Index(headers, "\n\n"), 2
		if n < 0 {
			return found
		}
	}
	start := from + n + gap
	value, _, _ := strings.Cut(s[start:], "\n--")
	value = strings.TrimRight(value, "\r\n")
	return m.take(found, s, name, start, start+len(value), m.Field(name, value))
}

// element takes the text of an XML element whose opening tag ends at s[i].
func (m Masker) element(found []Match, s string, i int) []Match {
	from := max(0, i-nameDistance)
	open := strings.LastIndexAny(s[from:i], "<>")
	if open < 0 || s[from+open] != '<' {
		return found
	}
	name := s[from+open+1 : span(s, from+open+1, func(c byte) bool { return isDotted(c) || c == ':' })]
	name = name[strings.LastIndexByte(name, ':')+1:]
	if len(name) < 3 || !m.IsSensitiveName(name) {
		return found
	}
	start, stop := span(s, i+1, func(c byte) bool { return c <= ' ' }), "<"
	if strings.HasPrefix(s[start:], "<![CDATA[") {
		start, stop = start+len("<![CDATA["), "]]>"
	}
	value, _, _ := strings.Cut(s[start:], stop)
	value = strings.TrimSpace(value)
	if name == "code" && strings.ContainsAny(value, " \n(") { // the HTML element
		return found
	}
	return m.take(found, s, name, start, start+len(value), m.Field(name, value))
}
