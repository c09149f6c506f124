package redact

import (
	"encoding/binary"
	"hash/maphash"
	"slices"
	"strings"
	"sync"
	"time"
)

// minKnown is the length of the shortest value that is looked for again. Shorter ones occur by chance.
const minKnown = 6

// Known is a set of secrets, held as hashes, to be found wherever they recur. Add all, from any
// number of goroutines, before the first search.
type Known struct {
	mu      sync.Mutex
	seed    maphash.Seed
	starts  [1 << 14]uint64    // a bit for each way in which a value starts
	lengths map[uint32][]int32 // by that start
	kinds   map[uint64]Kind
}

// NewKnown returns an empty set.
func NewKnown() *Known {
	return &Known{seed: maphash.MakeSeed(), lengths: map[uint32][]int32{}, kinds: map[uint64]Kind{}}
}

// startOf hashes the first minKnown bytes of s.
func startOf(s string) uint32 {
	var eight [8]byte
	copy(eight[:], s[:minKnown])
	return hashStart(binary.LittleEndian.Uint64(eight[:]) << 16)
}

// hashStart hashes six bytes that stand at the top of a word.
func hashStart(window uint64) uint32 { return uint32(window >> 16 * 0x9e3779b97f4a7c15 >> 44) }

// Add takes the value of a field called name, with the tokens inside it. A plain word counts only as
// a password: a cookie that says "light" must not remove that word everywhere.
func (k *Known) Add(name, value string, kind Kind) {
	if k == nil {
		return
	}
	value = strings.Trim(value, `"' `)
	if !isPassword(name) && (isPlainWord(value) || isCookieNoise(value)) {
		return
	}
	plain := Decode(value)
	for _, form := range []string{value, plain, strings.ReplaceAll(plain, " ", "+"), strings.ReplaceAll(plain, "+", " ")} {
		k.add(form, kind)
	}
	for i := 0; i < len(plain) && kind&Credential != 0; i++ {
		end := span(plain, i, isToken)
		if end-i >= 16 && IsOpaque(plain[i:end]) {
			k.add(plain[i:end], kind)
		}
		i = end
	}
}

func isPassword(name string) bool {
	var buf [96]byte
	folded := string(fold(buf[:0], name))
	return strings.Contains(folded, "pass") || strings.Contains(folded, "pwd") || strings.Contains(folded, "senha") ||
		strings.Contains(folded, "secret")
}

// isCookieNoise reports whether a value is what cookies hold beside secrets: pages, hosts, zones and dates.
func isCookieNoise(value string) bool {
	plain := Decode(value)
	_, err := time.Parse(time.DateOnly, plain[:min(len(plain), len(time.DateOnly))])
	return err == nil || strings.HasPrefix(plain, "http") && strings.Contains(plain, "://") ||
		strings.ContainsAny(plain, "./") && !strings.ContainsAny(plain, "0123456789@") && Scan(plain, Opaque) == 0
}

func (k *Known) add(value string, kind Kind) {
	if len(value) < minKnown || strings.Contains(value, Blank) || strings.Contains(Blank, value) {
		return
	}
	start, hash := startOf(value), maphash.String(k.seed, value)
	k.mu.Lock()
	defer k.mu.Unlock()
	k.starts[start/64] |= 1 << (start % 64)
	k.kinds[hash] |= kind
	if lengths := k.lengths[start]; !slices.Contains(lengths, int32(len(value))) {
		k.lengths[start] = append(lengths, int32(len(value)))
	}
}

// In reports whether s holds a known value as it is.
func (k *Known) In(s string) bool { return len(k.find(nil, s)) > 0 }

func (k *Known) find(found []Match, s string) []Match {
	if k == nil || len(k.kinds) == 0 {
		return found
	}
	var window uint64
	for last := range len(s) {
		window = window>>8 | uint64(s[last])<<56
		start, i := hashStart(window), last+1-minKnown
		if k.starts[start/64]>>(start%64)&1 == 0 || i < 0 {
			continue
		}
		for _, n := range k.lengths[start] {
			if end := i + int(n); end <= len(s) {
				// A short value inside a longer word or number is chance.
				inside := n < 10 && (i > 0 && isAlnum(s[i-1]) || end < len(s) && isAlnum(s[end]))
				if kind := k.kinds[maphash.String(k.seed, s[i:end])]; kind != 0 && !inside {
					found = append(found, Match{i, end, kind})
				}
			}
		}
	}
	return found
}
