package redact

import "strings"

// A short token has too few letters for the counts in randomness. It is judged by the bits
// that it takes to spell it as words and numbers, against the bits of as many random symbols.
// Costs are in tenths of a bit.
const (
	randomSymbol = 60
	maxShort     = 24
)

// followers holds for each letter those that often come next in English and Portuguese words, and
// after the bar those that sometimes do.
var followers = [26]string{
	"bcdgilmnprstuvy|fhjkowxz", "aeiloru|bjsy", "aehiklortu|csy", "aeiou|bdglmnrsy", "acdlmnrstvx|befghijkopquwyz",
	"aeilor|fstuy", "aehiru|glmnosy", "aeio|lmnrtuy", "acdefglmnorstv|bkpquxz", "aeos|iu", "ei|alnosuy",
	"adeilostuy|bcfghkmpv", "abeiopu|lmnsy", "acdegiost|fhklmnuvy", "cdfglmnoprstuvw|abehijkxyz", "aeiloprtu|dhmsy",
	"u|l", "adeimnorstuy|bcfgklpv", "acehiopstu|fklmnqwy", "aehiorstuy|clmpw", "abcdeilmnprst|fgoxz", "aei|ou",
	"aehio|nrsw", "pt|aceim", "ps|aceilmnot", "ae|iouyz",
}

var pairCosts = func() (costs [26][26]int) {
	for first, list := range followers {
		often, sometimes, _ := strings.Cut(list, "|")
		for next := range 26 {
			switch letter := rune('a' + next); {
			case strings.ContainsRune(often, letter):
				costs[first][next] = 33
			case strings.ContainsRune(sometimes, letter):
				costs[first][next] = 60
			default:
				costs[first][next] = 95
			}
		}
	}
	return costs
}()

// isShortRandom reports whether a token with letters of both cases is likelier random than a name.
func isShortRandom(token string) bool {
	if len(token) > maxShort || !hasBothCases(token) {
		return false
	}
	cost := 0
	for word, rest := nextWord(token); word != ""; word, rest = nextWord(rest) {
		cost += wordCost(word)
		if rest != "" && isAlnum(rest[0]) && isDigit(word[0]) {
			cost += 30 // a number seldom runs on into a word
		}
	}
	separators := strings.Count(token, "-") + strings.Count(token, "_")
	return cost+separators*10 > len(token)*randomSymbol
}

func hasBothCases(token string) bool {
	var upper, lower bool
	for i := range len(token) {
		upper, lower = upper || isUpper(token[i]), lower || isLower(token[i])
	}
	return upper && lower
}

func wordCost(word string) int {
	if isDigit(word[0]) {
		return 35 + 33*len(word)
	}
	spelt, initials := 42, 0
	for i := range len(word) {
		letter := word[i] | 0x20 - 'a'
		if i > 0 {
			spelt += pairCosts[word[i-1]|0x20-'a'][letter]
		}
		initials += 43
		if strings.IndexByte("jkqwxyz", 'a'+letter) >= 0 {
			initials += 20
		}
	}
	switch {
	case len(word) == 1:
		return 50 + initials
	case isUpper(word[1]):
		return 45 + min(spelt, initials+5*len(word))
	case len(word) == 2:
		return 45 + spelt
	}
	return 25 + min(spelt, 40+initials+5*len(word))
}
