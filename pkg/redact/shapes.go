package redact

import (
	"iter"
	"net/netip"
	"slices"
	"strings"
	"sync"
)

// Match is a sensitive value at s[Start:End].
type Match struct {
	Start, End int
	Kind       Kind
}

// Find yields, in order and without overlap, the values in s that match a sensitive pattern.
// It decodes nothing and reads no names: Scan does.
func Find(s string, kinds Kind) iter.Seq[Match] {
	return func(yield func(Match) bool) {
		for m := next(s, 0, kinds); m.Kind != 0 && yield(m); m = next(s, m.End, kinds) {
		}
	}
}

// next returns the first match in s[from:], or the zero Match.
func next(s string, from int, kinds Kind) Match {
	tokenEnd := from
	for i := from; i < len(s); {
		if kinds == Credential {
			i = nextCredential(s, i)
			if i == len(s) {
				break
			}
		}
		if !isAlnum(s[i]) {
			if c := s[i]; c == '@' || c == '+' || c == '(' || c == '-' || c == ':' {
				if end := matchAtPunctuation(s, i, kinds); end.Kind != 0 {
					end.Start = max(end.Start, from)
					return end
				}
			}
			i++
			continue
		}
		wordEnd := span(s, i, isAlnum)
		if mayStartShape(s, i, wordEnd) {
			if m := shapeAt(s, i, wordEnd, kinds); m.Kind != 0 {
				return withMailbox(s, m, from, kinds)
			}
		}
		if kinds&Opaque != 0 && i >= tokenEnd {
			tokenEnd = span(s, wordEnd, isToken)
			if IsOpaque(s[i:tokenEnd]) {
				return withMailbox(s, Match{i, tokenEnd, Opaque}, from, kinds)
			}
		}
		i = wordEnd
	}
	return Match{}
}

// credentialStarts has a bit for the first three bytes of each shape of a credential, in any case.
var credentialStarts = sync.OnceValue(func() (set *[1 << 9]uint64) {
	set = new([1 << 9]uint64)
	for _, start := range slices.Concat(keysA, keysG, keysS, keysOther, []string{"eyJ", "bearer", "-----BEGIN", "://"}) {
		n := trigram(trigram(trigram(0, start[0]), start[1]), start[2])
		set[n/64] |= 1 << (n % 64)
	}
	return set
})

// trigram moves a window of three bytes on by one, with five bits for each.
func trigram(window uint, c byte) uint { return (window<<5 | uint(c&31)) & (1<<15 - 1) }

// nextCredential returns the first place from i on where a credential's shape may start, or len(s).
// It takes no branch for each word, which is what makes a body slow to search.
func nextCredential(s string, i int) int {
	set, window := credentialStarts(), uint(0)
	for end := i; end < len(s); end++ {
		window = trigram(window, s[end])
		if set[window/64]>>(window%64)&1 == 0 {
			continue
		}
		if at := end - 2; at == i || at > i && !(isAlnum(s[at]) && isAlnum(s[at-1])) {
			return at
		}
	}
	return len(s)
}

// mayStartShape quickly rules out the short lower-case words that most text is made of. A key's prefix, a
// scheme and an address's first group are all followed by one of a few characters.
func mayStartShape(s string, i, wordEnd int) bool {
	if !isLower(s[i]) || wordEnd-i >= 8 {
		return true
	}
	if wordEnd == len(s) || wordEnd-i < 2 {
		return wordEnd < len(s) && s[wordEnd] == ':'
	}
	c := s[wordEnd]
	return c == '_' || c == '-' || c == ':' || s[i] == 'y' || s[i] == 'b'
}

// withMailbox widens a match that is only a part of an e-mail address.
func withMailbox(s string, m Match, from int, kinds Kind) Match {
	if at := span(s[:min(len(s), m.End+64)], m.End, isMailbox); at < len(s) && s[at] == '@' {
		if mail := matchAtPunctuation(s, at, kinds); mail.Kind != 0 {
			return Match{max(from, min(m.Start, mail.Start)), mail.End, m.Kind | Personal}
		}
	}
	return m
}

// matchAtPunctuation finds the patterns that the punctuation at s[i] belongs to.
func matchAtPunctuation(s string, i int, kinds Kind) Match {
	start, end, kind := i, 0, Personal
	switch s[i] {
	case '@':
		start, end = email(s, i)
	case '+', '(':
		end = phone(s, i)
	case '-':
		end, kind = privateKey(s, i), Credential
	case ':':
		start, end, kind = i+3, userinfo(s, i), Credential
	}
	if end == 0 || kinds&kind == 0 {
		return Match{}
	}
	return Match{start, end, kind}
}

// shapeAt finds the shapes that start with the word s[i:wordEnd].
func shapeAt(s string, i, wordEnd int, kinds Kind) Match {
	if kinds&Credential != 0 && isLetter(s[i]) {
		if n := credential(s[i:]); n > 0 {
			return Match{i, i + n, Credential}
		}
	}
	if kinds&Personal != 0 && !isLower(s[i]) {
		if n := personalNumber(s[i:]); n > 0 {
			return Match{i, i + n, Personal}
		}
	}
	if kinds&Address != 0 && wordEnd-i <= 4 && wordEnd < len(s) && isHex(s[i]) {
		if n := address(s, i, s[wordEnd]); n > 0 {
			return Match{i, i + n, Address}
		}
	}
	return Match{}
}

// keyPrefixes returns how the keys of well-known issuers start, by their first letter.
func keyPrefixes(first byte) []string {
	switch first {
	case 'A':
		return keysA
	case 'g':
		return keysG
	case 's':
		return keysS
	case 'S', 'G', 'x', 'y', 'r', 'n', 'p', 'h', 'w', 'd':
		return keysOther
	}
	return nil
}

var (
	keysA     = []string{"AKIA", "ASIA", "AIza"}
	keysG     = []string{"ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "glpat-"}
	keysS     = []string{"sk_live_", "sk_test_", "sk-", "shpat_"}
	keysOther = []string{
		"SG.", "GOCSPX-", "xoxa-", "xoxb-", "xoxp-", "xoxr-", "xoxs-", "xapp-", "ya29.", "rk_live_", "npm_", "pypi-",
		"hf_", "whsec_", "dop_v1_",
	}
)

// credential returns the length of the JWT, key or Authorization value that s starts with.
func credential(s string) int {
	if len(s) < 12 {
		return 0
	}
	if strings.HasPrefix(s, "eyJ") {
		if head := span(s, 0, isToken); head >= 8 && head+2 < len(s) && s[head] == '.' && isDotted(s[head+1]) {
			if end := span(s, head, isDotted); strings.Count(s[:end], ".") >= 2 || strings.HasPrefix(s[head:], ".eyJ") {
				return end
			}
		}
	}
	if s[0]|0x20 == 'b' && (s[6] == ' ' || s[6] == '+') && strings.EqualFold(s[:6], "bearer") {
		end := span(s, 7, func(c byte) bool { return isBase64(c) || c == '.' || c == '=' || c == '~' })
		if !isPlainWord(s[7:end]) {
			return end
		}
	}
	for _, prefix := range keyPrefixes(s[0]) {
		if s[1] != prefix[1] || !strings.HasPrefix(s, prefix) {
			continue
		}
		// The first bytes decide, so that a long run of prefixes is not read once for each.
		body := s[len(prefix):span(s[:min(len(s), 96)], len(prefix), isDotted)]
		switch {
		case len(body) < 16:
		case prefix == "AKIA" || prefix == "ASIA":
			if span(s, 0, isAlnum) == 20 && strings.ToUpper(s[:20]) == s[:20] {
				return 20
			}
		case len(prefix) > 3 && prefix != "pypi-" && prefix != "npm_" || IsOpaque(body[:span(body, 0, isToken)]):
			return span(s, len(prefix), isDotted)
		}
	}
	return 0
}

// privateKey returns the end of the PEM private key at s[i], which may be cut short.
func privateKey(s string, i int) int {
	if !strings.HasPrefix(s[i:], "-----BEGIN") || !strings.Contains(s[i:min(len(s), i+48)], "PRIVATE") {
		return 0
	}
	if _, footer, ok := strings.Cut(s[i:], "-----END"); ok {
		if _, after, ok := strings.Cut(footer, "-----"); ok {
			return len(s) - len(after)
		}
	}
	return len(s)
}

// userinfo returns the end of the user name and password after the :// at s[i].
func userinfo(s string, i int) int {
	if !strings.HasPrefix(s[i:], "://") {
		return 0
	}
	end := span(s, i+3, func(c byte) bool { return c > ' ' && strings.IndexByte(`/\?#"'<>&`, c) < 0 })
	if at := strings.LastIndexByte(s[i+3:end], '@'); at > 0 {
		return i + 3 + at
	}
	return 0
}

// address returns the length of the IP or MAC address at s[i], whose first word ends with sep.
func address(s string, i int, sep byte) int {
	rest := s[i:min(len(s), i+46)]
	switch sep {
	case '.':
		text := strings.TrimRight(rest[:span(rest, 0, func(c byte) bool { return isDigit(c) || c == '.' })], ".")
		if strings.Count(text, ".") != 3 || i > 1 && s[i-1] == '.' && isDigit(s[i-2]) {
			return 0
		}
		if ip, err := netip.ParseAddr(text); err == nil && (ip.IsPrivate() || !isVersion(s[:i])) {
			return len(text)
		}
	case ':', '-':
		text := rest[:span(rest, 0, func(c byte) bool { return isHex(c) || c == sep })]
		if len(text) == 17 && strings.Count(text, string(sep)) == 5 && text[2] == sep && text[14] == sep && text[8] == sep {
			return len(text)
		}
		if sep == ':' && len(text) >= 7 && strings.Count(text, ":") >= 2 {
			if _, err := netip.ParseAddr(text); err == nil {
				return len(text)
			}
		}
	}
	return 0
}

// isVersion reports whether four numbers after this text are a version, as in v= or Chrome/.
func isVersion(before string) bool {
	if before == "" {
		return false
	}
	end := len(before) - 1
	word := strings.ToLower(before[spanBack(before, end, isLetter):end])
	switch word {
	case "v", "ver", "build", "release", "chrome", "edg", "opr":
		return true
	}
	return strings.HasSuffix(word, "version")
}
