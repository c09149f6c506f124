package plan

import (
	"cmp"
	"hash/maphash"
	"slices"
	"strings"

	"pure.example/pure/pkg/record"
)

// spare is how many candidates are held beyond the top, in case later records rule out some of it.
const spare = 4096

// selection keeps the keys of the busiest records seen so far, in bounded memory. The records wait in spool.
type selection struct {
	Options
	spool *record.IndexedSpool
	held  []candidate
	last  *candidate      // of the top, once that has been full
	keys  map[uint64]bool // by hash; false once any record with that key has been left out
	seed  maphash.Seed
	left  map[string]int64 // how many were left out, by reason
	next  int64            // how many were read
}

type candidate struct {
	key, site  string
	hits, line int64
	rank       int
	at         record.Position
}

func newSelection(o Options, spool *record.IndexedSpool) *selection {
	return &selection{
		Options: o, spool: spool, keys: map[uint64]bool{}, seed: maphash.MakeSeed(), left: map[string]int64{},
	}
}

// add takes in a record, or counts it as left out if there is a reason. It reports whether its key is new.
func (s *selection) add(r *record.Record, reason string) (fresh bool, err error) {
	key := maphash.String(s.seed, r.Key)
	_, repeated := s.keys[key]
	s.next++
	c := candidate{key: r.Key, site: r.Site, hits: r.Hits, line: s.next, rank: r.Rank}
	switch {
	case reason != "": // a URL stays out if any one of its records does
		s.keys[key] = false
		s.left[reason]++
	case repeated:
		s.left["duplicate"]++
	case s.last != nil && len(s.held) >= s.Top+spare && busiestFirst(*s.last, c) < 0:
		s.keys[key] = true
		s.left["top"]++
	default:
		r.Plan = nil
		c.at, err = s.spool.Add(r)
		s.keys[key], s.held = true, append(s.held, c)
		if s.Top > 0 && len(s.held) >= s.Top+max(s.Top/4, 2*spare) {
			s.trim()
		}
	}
	return !repeated, err
}

// busiestFirst uses the order of the input only to break ties between unranked records.
func busiestFirst(a, b candidate) int {
	// As unsigned, the rank 0 of an unranked record sorts last.
	order := cmp.Or(cmp.Compare(b.hits, a.hits), cmp.Compare(uint(a.rank-1), uint(b.rank-1)))
	if order != 0 || a.rank > 0 {
		return cmp.Or(order, strings.Compare(a.key, b.key))
	}
	return cmp.Compare(a.line, b.line) // a typed list's own order
}

// trim keeps the busiest records within the limits.
func (s *selection) trim() {
	slices.SortFunc(s.held, busiestFirst)
	sites, kept := map[string]int{}, 0
	s.held = slices.DeleteFunc(s.held, func(c candidate) bool {
		var reason string
		switch {
		case !s.keys[maphash.String(s.seed, c.key)]:
			reason = "duplicate"
		case s.Top > 0 && kept == s.Top:
			reason = "top"
		case s.PerSite > 0 && sites[c.site] == s.PerSite:
			reason = "per-site"
		default:
			kept++
			if s.PerSite > 0 {
				sites[c.site]++
			}
			return false
		}
		s.left[reason]++
		return true
	})
	s.last = nil
	if s.Top > 0 && kept == s.Top {
		s.last = new(s.held[kept-1])
	}
}

// positions returns the selection in the order of the input.
func (s *selection) positions() []record.Position {
	s.trim()
	slices.SortFunc(s.held, func(a, b candidate) int { return cmp.Compare(a.line, b.line) })
	positions := make([]record.Position, len(s.held))
	for i, c := range s.held {
		positions[i] = c.at
	}
	return positions
}
