package anonymity

import (
	"bytes"
	"strings"
	"sync"
	"sync/atomic"

	"pure.example/pure/pkg/normalize"
	"pure.example/pure/pkg/redact"
)

// Identities holds a hash of every client that was seen, so that a URL that names one can be withheld.
// A name is hashed as its words in lower case, which finds ann.lee in /Ann-Lee/ and 10.0.0.7 in
// ip-10-0-0-7.
type Identities struct {
	recent [1 << 17]atomic.Uint64 // a cache that lets nearly every Add skip the lock

	mu    sync.Mutex
	names map[uint64]bool // true for a whole name, false for the first words of one
}

// The hash is FNV-1a with no seed, since even a collision must be the same in every run.
const (
	hashStart = 14695981039346656037
	hashPrime = 1099511628211
)

func isWordByte(c byte) bool { return c|0x20-'a' < 26 || c-'0' < 10 || c >= 0x80 }

// addWord adds to h the first word at or after s[i], and returns the word's end, or -1.
func addWord[T string | []byte](h uint64, s T, i int) (uint64, int) {
	for i < len(s) && !isWordByte(s[i]) {
		i++
	}
	if i == len(s) {
		return h, -1
	}
	for ; i < len(s) && isWordByte(s[i]); i++ {
		c := s[i]
		if c-'A' < 26 {
			c |= 0x20
		}
		h = (h ^ uint64(c)) * hashPrime
	}
	return (h ^ '.') * hashPrime, i
}

// mix spreads a hash over all its bits, as a visit keeps only the upper ones.
func mix(h uint64) uint64 { return (h ^ h>>32) * 0x9e3779b97f4a7c15 }

// account drops the domain from CORP\ann and ann@corp, which logs write either way: one person
// must not count as several.
func account(client []byte) []byte {
	for i := len(client) - 2; i > 0; i-- {
		switch client[i] {
		case '@':
			client = client[:i]
		case '\\':
			return client[i+1:]
		}
	}
	return client
}

// HashClient returns the hash that stands for a client. All events without a client share one.
func HashClient(client []byte) uint64 {
	client = account(client)
	h := uint64(hashStart)
	for i := 0; i >= 0; {
		h, i = addWord(h, client, i)
	}
	return mix(h)
}

// Add remembers a client, whose HashClient is hash. It is safe for concurrent use.
func (ids *Identities) Add(client []byte, hash uint64) {
	pair := ids.recent[hash>>48*2:]
	if pair[0].Load() != hash && pair[1].Load() != hash {
		ids.remember(account(client))
		pair[1].Store(pair[0].Swap(hash))
	}
}

func (ids *Identities) remember(client []byte) {
	ids.mu.Lock()
	defer ids.mu.Unlock()
	if ids.names == nil {
		ids.names = map[uint64]bool{}
	}
	// Some logs write "Ann Lee (alee@corp)".
	for name := range bytes.SplitSeq(client, []byte("(")) {
		trimmed := strings.TrimFunc(string(name), func(r rune) bool { return r < 0x80 && !isWordByte(byte(r)) })
		if isGeneric(strings.ToLower(trimmed)) {
			continue
		}
		h, i := addWord(hashStart, name, 0)
		for ; i >= 0; h, i = addWord(h, name, i) {
			if _, known := ids.names[h]; !known {
				ids.names[h] = false
			}
		}
		ids.names[h] = true
	}
}

// isGeneric reports whether a name identifies nobody and is too common a word to withhold URLs for.
func isGeneric(name string) bool {
	switch name {
	case "admin", "administrator", "root", "guest", "user", "test", "anonymous", "default", "public", "system",
		"service", "support", "sales", "info", "help",
		"www", "web", "api", "app", "mail", "proxy", "backup", "update", "download":
		return true
	}
	return len(name) < 3
}

// find reports whether text holds a client's name for which matches is true.
func (ids *Identities) find(text string, matches func(client uint64) bool) bool {
	for start := 0; ; {
		h, end := addWord(hashStart, text, start)
		if end < 0 {
			return false
		}
		for i := end; i >= 0; h, i = addWord(h, text, i) {
			whole, known := ids.names[h]
			if !known {
				break
			}
			if whole && matches(mix(h)) {
				return true
			}
		}
		start = end
	}
}

// NamedIn reports whether u names a client. In the path or query any client counts. In the
// host only u's own visitors do, or a user called bing would hide bing.example.com from everyone.
func (ids *Identities) NamedIn(u normalize.URL, visitors Visits) bool {
	if len(ids.names) == 0 {
		return false
	}
	anyone := func(uint64) bool { return true }
	if ids.find(redact.Decode(u.Path), anyone) || ids.find(redact.Decode(u.Query), anyone) {
		return true
	}
	host := u.Host
	if !normalize.IsIP(host) {
		// The last two labels name an organisation, not a person; a name with fewer is internal.
		if last := strings.LastIndexByte(host, '.'); last >= 0 {
			host = host[:max(0, strings.LastIndexByte(host[:last], '.'))]
		}
	}
	return ids.find(host, visitors.has)
}
