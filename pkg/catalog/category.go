package catalog

import (
	"hash/maphash"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"unicode"

	"pure.example/pure/pkg/harm"
)

// vocabulary holds the categories after "", which is none. Where a source's text or two sources of
// equal trust name several, the earlier wins: those that a policy treats specially come first.
var vocabulary = [...]string{
	"", "threat", "adult", "gambling", "finance", "health", "government", "ads", "email", "communication",
	"social", "streaming", "games", "storage", "shopping", "news", "education", "travel", "search", "ai",
	"infrastructure", "entertainment", "technology", "business",
}

// categoryThreat is the index of "threat", whose words pkg/harm holds.
const categoryThreat = 1

// vendorWords maps the words and word pairs of vendors' category names to the vocabulary.
var vendorWords = sync.OnceValue(func() map[string]uint8 {
	m := map[string]uint8{}
	for name, words := range map[string]string{
		"adult":          "porn pornography nudity sexually lingerie",
		"gambling":       "betting casino lottery lotteries",
		"finance":        "financial banking bank banks brokerage trading insurance investing cryptocurrency",
		"health":         "medicine medical healthcare",
		"government":     "military legal law politics political",
		"ads":            "advertising advertisements advertisement adverts analytics",
		"email":          "webmail mail",
		"communication":  "communications chat messaging telephony conferencing meeting meetings collaboration voip",
		"social":         "dating blogs blog forums newsgroups communities",
		"streaming":      "video audio music radio tv television",
		"games":          "game gaming",
		"storage":        "backup file+sharing filehost file+host file+transfer",
		"shopping":       "auctions auction ecommerce marketplace retail",
		"news":           "weather magazines",
		"education":      "educational reference training research translation",
		"travel":         "transportation",
		"search":         "portals portal",
		"ai":             "artificial+intelligence",
		"infrastructure": "cdn cdns content+delivery content+servers content+server hosting update updates",
		"entertainment":  "arts sports recreation hobbies humor",
		"technology": "computer computers software internet+info information+security saas applications " +
			"shareware freeware",
		"business": "economy corporate professional job jobs real+estate",
	} {
		i := uint8(slices.Index(vocabulary[:], name))
		for word := range strings.FieldsSeq(name + " " + words) {
			m[word] = i
		}
	}
	// These pairs overrule their own words.
	m["job+search"] = m["business"]
	m["sex+education"] = m["health"]
	return m
})

// categoryOf returns the index in the vocabulary for a source's own name, or list of names.
func categoryOf(text string) (best uint8) {
	if harm.OfCategory(text) != harm.None {
		return categoryThreat
	}
	words := strings.FieldsFunc(strings.ToLower(text),
		func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	words = slices.DeleteFunc(words, func(w string) bool { return w == "and" })
	for i := 0; i < len(words); i++ {
		found := vendorWords()[words[i]]
		if i+1 < len(words) {
			if pair := vendorWords()[words[i]+"+"+words[i+1]]; pair != 0 {
				found, i = pair, i+1
			}
		}
		if best == 0 || found != 0 && found < best {
			best = found
		}
	}
	return best
}

// categoryMemo remembers categoryOf without a lock. An element holds a text's hash, and the
// category in its lowest byte.
type categoryMemo [1 << 12]atomic.Uint64

func (m *categoryMemo) of(seed maphash.Seed, text []byte) uint8 {
	hash := maphash.Bytes(seed, text) &^ 0xff
	pair := m[hash>>53*2:]
	for i := range 2 {
		if known := pair[i].Load(); known&^0xff == hash {
			return uint8(known)
		}
	}
	category := categoryOf(string(text))
	pair[1].Store(pair[0].Swap(hash | uint64(category)))
	return category
}

// rankedCategory packs a category with the trust in its source, so that the greater value wins a merge.
type rankedCategory uint16

func newRankedCategory(source sourceSet, category uint8) rankedCategory {
	if category == 0 {
		return 0
	}
	return rankedCategory(16-source.trustRank())<<8 | rankedCategory(-category)
}

func (c rankedCategory) isThreat() bool { return -uint8(c) == categoryThreat }

func (c rankedCategory) name() string { return vocabulary[-uint8(c)] }
