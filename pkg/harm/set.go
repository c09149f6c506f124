package harm

import (
	"crypto/sha256"
	"encoding/binary"
	"iter"
	"strings"
	"sync"

	"pure.example/pure/pkg/normalize"
	"pure.example/pure/pkg/record"
)

// A URL's marks have the bit 1<<kind for each of its kinds. Two more bits say that a harmful URL
// lies below it. Stores hold these bits.
const (
	threatBelow uint8 = 1 << 6
	abuseBelow  uint8 = 1 << 7

	below   = threatBelow | abuseBelow
	lasting = 1<<Threat | 1<<ChildAbuse | below
)

// maxDepth bounds how many of a path's ancestors are looked up.
const maxDepth = 32

// Set holds harmful URLs, as hashes only. The zero Set is empty. It is safe for concurrent use.
type Set struct {
	mu         sync.RWMutex
	marks      map[uint64]uint8
	categories Memo
}

// hashOf leaves out the scheme, which logs often only guess.
func hashOf(u normalize.URL) uint64 {
	_, key, _ := strings.Cut(u.Key(), "://")
	sum := sha256.Sum256([]byte(key))
	return binary.BigEndian.Uint64(sum[:])
}

func (s *Set) mark(hash uint64, marks uint8) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.marks == nil {
		s.marks = map[uint64]uint8{}
	}
	s.marks[hash] |= marks
}

// Add marks u, and all that lies below it where the kind covers that.
func (s *Set) Add(u normalize.URL, kind Kind) { s.mark(hashOf(u), 1<<kind) }

// AddStandIn marks u, which is a Threat or ChildAbuse or replaces one that was withheld. Unlike Add,
// it does not cover a URL below u that has its own verdict in the logs.
func (s *Set) AddStandIn(u normalize.URL, kind Kind) {
	if kind == ChildAbuse {
		s.mark(hashOf(u), abuseBelow)
	} else {
		s.mark(hashOf(u), threatBelow)
	}
}

// Learn adds what a record's skip and category say of its URL, and returns that.
func (s *Set) Learn(r *record.Record) Kind {
	var category Kind
	if r.Category != "" {
		s.mu.Lock()
		category = s.categories.Of([]byte(r.Category))
		s.mu.Unlock()
	}
	kind := category
	// The skip of a stage that visits may be for a redirect's target.
	if r.Skip != nil && !record.TraitsOf(r.Skip.By).Visits {
		kind = max(kind, Of(r.Skip))
	}
	if kind == None {
		return None
	}
	u, err := normalize.Parse(r.URL)
	wholeHost := category == Threat && (r.Evidence == record.EvidenceSNI || r.Evidence == record.EvidenceDNS)
	switch {
	case err != nil: // nothing can request it
	case kind == Threat && !wholeHost:
		s.AddStandIn(u, kind)
	default:
		s.Add(u, kind)
	}
	return kind
}

// Lasting returns the marks that outlive a run, by hash: those of Threat and ChildAbuse.
func (s *Set) Lasting() map[uint64]uint8 {
	s.mu.RLock()
	defer s.mu.RUnlock()
	kept := map[uint64]uint8{}
	for hash, marks := range s.marks {
		if marks&lasting != 0 {
			kept[hash] = marks & lasting
		}
	}
	return kept
}

// Restore adds what Lasting returned.
func (s *Set) Restore(stored map[uint64]uint8) {
	for hash, marks := range stored {
		s.mark(hash, marks)
	}
}

// Empty reports whether the set marks nothing.
func (s *Set) Empty() bool {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return len(s.marks) == 0
}

// Covers returns Threat or ChildAbuse if u is, or lies under, such a URL, and else None.
func (s *Set) Covers(u normalize.URL) Kind {
	return s.find(u, lasting, func(normalize.URL) uint8 { return lasting })
}

// Forbids returns why target must not be requested on a visit that began at asked, or None.
func (s *Set) Forbids(asked, target normalize.URL) Kind {
	if s.Empty() {
		return None
	}
	if target.Key() == asked.Key() { // the record has been judged by its own evidence
		return s.find(target, lasting, func(normalize.URL) uint8 { return lasting &^ below })
	}
	return s.find(target, ^uint8(0), func(above normalize.URL) uint8 {
		switch {
		case above.Path == "/" && target.Host == asked.Host:
			return lasting &^ below
		case above.Path == "/" || above.Path == target.Path:
			return lasting | 1<<NeverAllowed
		}
		return lasting
	})
}

// find returns the most severe kind among u's marks, masked by own, and each ancestor's, masked by inherits.
func (s *Set) find(u normalize.URL, own uint8, inherits func(above normalize.URL) uint8) Kind {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if len(s.marks) == 0 {
		return None
	}
	marks := s.marks[hashOf(u)] & own
	for above := range ancestors(u) {
		marks |= s.marks[hashOf(above)] & inherits(above)
	}
	if marks&abuseBelow != 0 {
		return ChildAbuse
	}
	if marks&threatBelow != 0 {
		marks |= 1 << Threat
	}
	for kind := ChildAbuse; kind > None; kind-- {
		if marks&(1<<kind) != 0 {
			return kind
		}
	}
	return None
}

// ancestors gives the URLs above u: its path without the query, each folder, the origin, and the
// host without its port, which is all that a DNS log knows.
func ancestors(u normalize.URL) iter.Seq[normalize.URL] {
	return func(yield func(normalize.URL) bool) {
		above := u.WithoutQuery()
		if u.Query != "" && !yield(above) {
			return
		}
		for end, depth := 0, 0; end < len(u.Path)-1 && depth < maxDepth; end++ {
			if u.Path[end] != '/' {
				continue
			}
			above.Path, depth = u.Path[:end+1], depth+1
			if !yield(above) {
				return
			}
		}
		if u.Port != "" {
			above.Path, above.Port = "/", ""
			yield(above)
		}
	}
}
