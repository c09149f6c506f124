package redact

import (
	"cmp"
	"slices"
	"strings"

	"pure.example/pure/pkg/normalize"
)

// Blank is what a Masker leaves. Unlike Mask it needs no escaping in a URL, a cookie or a header.
const Blank = "REDACTED"

// Masker blanks the sensitive parts of a text and leaves the rest as it was written. It looks
// through encodings, and blanks what it finds in the outermost one.
type Masker struct {
	Kinds Kind
	Code  bool   // the text is a program, where only a literal is a value
	Known *Known // values to find again; may be nil
	Learn *Known // takes the values that were found by a name or a pattern; may be nil
}

// Mask returns s without what is sensitive, and calls count for each part that it blanked.
func (m Masker) Mask(s string, count func(Kind)) string {
	found := m.find(s, 0)
	// A blank can change how its neighbours read, and a second cleaning must find nothing.
	for range maxDepth {
		var blanks offsetMap
		s = blank(s, found, count, &blanks)
		if len(blanks) == 0 {
			return s
		}
		found = m.findNear(s, blanks, 0)
	}
	return Blank
}

// LearnFrom adds the secrets in s to m.Learn, and masks nothing.
func (m Masker) LearnFrom(s string) { m.find(s, 0) }

func blank(s string, found []Match, count func(Kind), blanks *offsetMap) string {
	if len(found) == 0 {
		return s
	}
	slices.SortFunc(found, func(a, b Match) int { return cmp.Compare(a.Start, b.Start) })
	var b strings.Builder
	b.Grow(len(s))
	done := 0
	for i := 0; i < len(found); {
		m := found[i]
		for i++; i < len(found) && found[i].Start < m.End; i++ {
			m.End, m.Kind = max(m.End, found[i].End), m.Kind|found[i].Kind
		}
		text, with := s[m.Start:m.End], Blank
		if strings.HasSuffix(strings.TrimRight(s[max(0, m.Start-4):m.Start], " "), `":`) &&
			strings.Trim(text, "0123456789.-") == "" {
			with = "0" // a JSON number
		}
		if text != with && text != "" {
			b.WriteString(s[done:m.Start])
			b.WriteString(with)
			count(m.Kind)
			done, *blanks = m.End, append(*blanks, [2]int32{int32(b.Len()), int32(m.End)})
		}
	}
	b.WriteString(s[done:])
	return b.String()
}

func (m Masker) find(s string, depth int) (found []Match) {
	if len(s) < 4 {
		return nil
	}
	if depth > maxDepth {
		return []Match{{0, len(s), Credential}}
	}
	for shape := range Find(s, m.Kinds) {
		found = append(found, shape)
		if shape.Kind&(Credential|Personal) != 0 {
			value := s[shape.Start:shape.End]
			m.Learn.Add("", value[strings.LastIndexAny(value[:min(len(value), 7)], " +")+1:], shape.Kind)
			if user, password, ok := strings.Cut(value, ":"); ok && !strings.Contains(user, "\n") {
				m.Learn.Add("password", password, shape.Kind)
			}
		}
	}
	found = m.Known.find(found, s)
	found = m.named(found, s)
	found = m.inPaths(found, s)
	found = m.inBase64(found, s, depth)

	var moved offsetMap
	if plain := unescape(s, &moved); len(plain) < len(s) {
		for _, inner := range m.findNear(plain, moved, depth+1) {
			found = append(found, Match{moved.before(inner.Start), moved.before(inner.End), inner.Kind})
		}
	}
	return found
}

// findNear is find for a text that has been searched already, and has since changed in a few places.
func (m Masker) findNear(s string, changes offsetMap, depth int) (found []Match) {
	const margin = 192
	for i := 0; i < len(changes); {
		start, end := spanBack(s, max(0, int(changes[i][0])-margin), isBase64), 0
		for ; i < len(changes) && (end == 0 || int(changes[i][0])-margin <= end); i++ {
			if next := min(len(s), int(changes[i][0])+margin); next > end {
				end = span(s, next, isBase64)
			}
		}
		near := m.find(s[start:end], depth)
		if end < len(s) && slices.ContainsFunc(near, func(m Match) bool { return start+m.End == end }) { // a value goes on
			near, i = m.find(s[start:], depth), len(changes)
		}
		for _, m := range near {
			found = append(found, Match{start + m.Start, start + m.End, m.Kind})
		}
	}
	return found
}

// inPaths finds the segments of URLs that are secret by their position, as in /reset/VALUE.
func (m Masker) inPaths(found []Match, s string) []Match {
	inURL := func(c byte) bool { return c > ' ' && strings.IndexByte(`"'<>\?#`, c) < 0 }
	for at := 0; at < len(s); {
		var u normalize.URL
		start := at
		if at > 0 || s[0] != '/' || s[1] == '/' || s[1] == '*' { // else a path alone, as in a header
			n := strings.Index(s[at:], "://")
			if n < 0 {
				break
			}
			start = span(s, at+n+3, func(c byte) bool { return inURL(c) && c != '/' })
			u.Host = strings.ToLower(s[at+n+3 : start])
		}
		at = max(span(s[:min(len(s), start+4096)], start, inURL), 1)
		for start < at {
			u.Path = s[start:at]
			n, _ := cleanPrefix(u, Credential)
			if n == len(u.Path) {
				break
			}
			end := start + n + strings.IndexByte(u.Path[n:]+"/", '/')
			if n == secretPathAt(u, false) {
				end = at
			}
			// The other finders blank just the value, if a name, a pattern or an encoding identifies it.
			if segment := s[start+n : end]; Scan(segment, Credential) == 0 && !strings.Contains(segment, Blank) &&
				!startsWithCNPJ(s[start+n:]) {
				found = append(found, Match{start + n, end, Credential})
				m.Learn.Add("", segment, Credential)
			}
			start, u.Host = max(end, start+1), ""
		}
	}
	return found
}
