package redact

import "strings"

// IsOpaque reports whether token, a run of letters, digits, - and _, looks random rather than
// made of words and numbers: a UUID, a hash, a share link's id.
func IsOpaque(token string) bool {
	return len(token) >= 10 && (hasRandomParts(token) || isShortRandom(token))
}

func hasRandomParts(token string) bool {
	var all randomness
	for i := 0; i < len(token); i++ {
		end := span(token, i, isAlnum)
		part := token[i:end]
		if len(part) == 8 && isUUID(token[i:]) || len(part) >= 16 && span(part, 0, isHex) == len(part) {
			return true
		}
		t := randomnessOf(part)
		if t.random(len(part)) {
			return true
		}
		all.noise, all.words, all.innerCapitals = all.noise+t.noise, all.words+t.words, all.innerCapitals+t.innerCapitals
		i = end
	}
	// In base64url the separators fall anywhere, and may leave no long part.
	return all.innerCapitals >= 3 && all.random(len(token))
}

func isUUID(s string) bool {
	if len(s) < 36 {
		return false
	}
	for i := range 36 {
		if dash := i == 8 || i == 13 || i == 18 || i == 23; dash && s[i] != '-' || !dash && !isHex(s[i]) {
			return false
		}
	}
	return true
}

type randomness struct {
	words         int
	noise         int // bytes in words that cannot be pronounced
	numbers       int // runs of digits between letters
	innerCapitals int // words that start with a capital in the middle of a part
}

func (t randomness) random(length int) bool {
	switch {
	case length >= 14 && t.numbers >= 3, length >= 20 && t.numbers >= 2:
		return true
	case length >= 14:
		return t.words >= 4 && t.noise*10 >= length*3 || t.noise >= 16
	case length >= 10:
		return t.words >= 4 && t.noise*2 >= length || t.noise >= 16
	}
	return false
}

func randomnessOf(part string) (t randomness) {
	for word, rest := nextWord(part); word != ""; word, rest = nextWord(rest) {
		inside := t.words > 0
		t.words++
		if inside && isUpper(word[0]) {
			t.innerCapitals++
		}
		if isDigit(word[0]) {
			// A number at either end is a year, a size or a serial number.
			if inside && rest != "" || len(word) >= 16 {
				t.noise, t.numbers = t.noise+len(word), t.numbers+1
			}
		} else if !isPronounceable(word) {
			t.noise += len(word)
		}
	}
	return t
}

// isPronounceable reports whether a run of letters has the vowels and the letters of a word.
func isPronounceable(word string) bool {
	const vowelBits = 1 | 1<<('e'-'a') | 1<<('i'-'a') | 1<<('o'-'a') | 1<<('u'-'a') | 1<<('y'-'a')
	const rareBits = 1<<('j'-'a') | 1<<('q'-'a') | 1<<('x'-'a') | 1<<('z'-'a')
	vowels, rare := 0, 0
	for i := range len(word) {
		letter := word[i] | 0x20 - 'a'
		vowels += int(uint32(vowelBits) >> letter & 1)
		rare += int(uint32(rareBits) >> letter & 1)
	}
	if len(word) >= 16 {
		return vowels*4 >= len(word) && rare*8 < len(word) && len(word) < 48
	}
	return len(word) >= 3 && vowels*6 >= len(word) && rare*2 < len(word)
}

// isBundle reports whether a file name is a build's output, such as main.3f2a1b9c8d7e.js,
// whose hash is the same for everyone.
func isBundle(name string) bool {
	dot := strings.LastIndexByte(name, '.')
	switch name[dot+1:] {
	case "js", "mjs", "css", "woff", "woff2", "ttf", "wasm":
		return dot > 0 && strings.ContainsAny(name[:dot], ".-")
	}
	return false
}
