package harm

import (
	"strings"
	"sync"
	"unicode"
)

// categories is the one list of harmful categories: vendors' names, or the words that they share.
var categories = map[Kind]string{
	Threat: `threat, malware, malicious, phishing, spyware, adware, grayware, ransomware, trojan, keylogger, botnet,
		exploit, compromised, spam, scam, bogon, command control, c2, cnc, indicators of compromise, ebanking fraud,
		cryptojacking, crypto mining, scanning activity, high risk, critical risk, security risk, advanced security,
		potentially unwanted, potentially harmful, dns tunneling, dns rebinding, domain generated algorithm,
		domain generation algorithm, cross site scripting, suspicious content, suspicious destination,
		unauthorized communication, criminal activity`,
	ChildAbuse: `child abuse, child sexual, child porn, child pornography, child exploitation, csam,
		internet watch foundation, iwf`,
}

// longestPhrase is how many words a name of the list can have.
const longestPhrase = 3

// phrases holds the list without spaces, since vendors write both "Crypto Mining" and "Cryptomining".
var phrases = sync.OnceValue(func() map[string]Kind {
	m := map[string]Kind{}
	for kind, list := range categories {
		for phrase := range strings.SplitSeq(list, ",") {
			joined := strings.Join(strings.Fields(phrase), "")
			m[joined], m[joined+"s"] = kind, kind
		}
	}
	return m
})

// OfCategory returns Threat, ChildAbuse or None for a category's name, or for a list of names.
// It matches whole words.
func OfCategory(text string) (worst Kind) {
	for name := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ',' || r == ';' }) {
		words := wordsOf(name)
		for i := range words {
			for end := i + 1; end <= min(i+longestPhrase, len(words)); end++ {
				worst = max(worst, phrases()[strings.Join(words[i:end], "")])
			}
		}
	}
	return worst
}

// wordsOf splits a name at punctuation and inside CamelCase, and leaves out "and".
func wordsOf(name string) (words []string) {
	var spaced strings.Builder
	var last rune
	for _, r := range strings.ReplaceAll(name, "C&C", "C2") {
		if unicode.IsUpper(r) && unicode.IsLower(last) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(r))
		last = r
	}
	separates := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	for word := range strings.FieldsFuncSeq(spaced.String(), separates) {
		if word != "and" {
			words = append(words, word)
		}
	}
	return words
}

// OfFortiGuard returns the kind of a FortiGuard category's id, which a log may give without its name.
func OfFortiGuard(id int64) Kind {
	switch id {
	case 26, 61, 86, 98, 99: // malicious, phishing, spam, crypto mining, potentially unwanted
		return Threat
	case 83:
		return ChildAbuse
	}
	return None
}

// maxMemo bounds the memory of a Memo; vendors have some hundreds of categories.
const maxMemo = 4096

// Memo remembers what OfCategory returned. It is for one goroutine.
type Memo struct{ kinds map[string]Kind }

// Of is OfCategory, and allocates nothing for a text that it has seen before.
func (m *Memo) Of(text []byte) Kind {
	if len(text) == 0 {
		return None
	}
	kind, known := m.kinds[string(text)]
	if known {
		return kind
	}
	kind = OfCategory(string(text))
	if m.kinds == nil || len(m.kinds) == maxMemo {
		m.kinds = map[string]Kind{}
	}
	if len(text) < 256 {
		m.kinds[string(text)] = kind
	}
	return kind
}
