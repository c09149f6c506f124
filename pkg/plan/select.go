package plan

import (
	"cmp"
	"hash/maphash"
	"net/netip"
	"slices"
	"strings"

	"pure.example/pure/pkg/gate"
	"pure.example/pure/pkg/netpath"
	"pure.example/pure/pkg/normalize"
	"pure.example/pure/pkg/record"
)

// excludedCategories are left out by default, since replaying them would show up in the firewall's log as
// a user's visits.
var excludedCategories = []string{"adult", "threat"}

// leftOut returns why r stays out of the plan, or "". Records that no stage has checked meet the
// safety rules here.
func (b *Builder) leftOut(r *record.Record) string {
	if reason := gate.Unusable(r); reason != "" {
		return reason
	}
	isCategory := func(c string) bool { return strings.EqualFold(c, r.Category) }
	if slices.Contains(excludedCategories, r.Category) &&
		!slices.ContainsFunc(b.AllowCategories, isCategory) && !slices.ContainsFunc(b.Filter.Categories, isCategory) {
		return r.Category
	}
	if s := lastVisit(r).Stream; s != nil && s.Open { // an engine would wait for its end
		return "stream"
	}
	checked := r.PVI != nil || r.PVP != nil
	if r.NotWebsite && !checked {
		return "not-website"
	}
	for _, request := range requests(r) {
		u, err := normalize.Parse(request.URL)
		if err != nil {
			return record.ReasonUnsafe
		}
		if u.Socket {
			return "websocket"
		}
		if _, secret := b.Rules.Clean(u, false); secret {
			return record.ReasonUnsafe
		}
		if _, unsafe := b.Rules.Unsafe(u); unsafe {
			return record.ReasonUnsafe
		}
		if !checked && b.Rules.Internal(u.Host) {
			return record.ReasonInternal
		}
		if addr, err := netip.ParseAddr(u.Host); err == nil {
			if class := b.Policy.Judge(addr); class == netpath.Persona {
				return record.ReasonPersona
			} else if class == netpath.NotPublic && !checked {
				return record.ReasonAddress
			}
		}
	}
	return ""
}

// lastVisit returns the visit that an engine repeats: through the firewall if there was one.
func lastVisit(r *record.Record) *record.Visit {
	switch {
	case r.PVP != nil:
		return &r.PVP.Visit
	case r.PVI != nil:
		return &r.PVI.Visit
	}
	return &record.Visit{}
}

// requests returns the chain that was checked. An engine replays it and follows no live
// redirect, which could lead anywhere.
func requests(r *record.Record) []Request {
	hops := lastVisit(r).Hops
	if len(hops) == 0 {
		return []Request{{URL: r.URL, Host: r.Host}}
	}
	chain := make([]Request, len(hops))
	for i, hop := range hops {
		chain[i] = Request{URL: hop.URL, Host: hop.Host, Status: hop.Status}
	}
	if r.PVI != nil {
		chain[len(chain)-1].Status = r.PVI.Status
	}
	return chain
}

func viaProxy(r *record.Record) bool {
	return r.PVP != nil && (strings.HasPrefix(r.PVP.Path, "proxy ") || strings.HasPrefix(r.PVP.Path, "pac "))
}

// selection keeps the busiest records seen so far, in bounded memory.
type selection struct {
	Options
	held []candidate
	keys map[uint64]bool // by hash; false once any record with that key has been left out
	seed maphash.Seed
	left map[string]int64 // how many were left out, by reason
	next int64            // how many were read
}

type candidate struct {
	*record.Record
	line int64
}

func newSelection(o Options) *selection {
	return &selection{Options: o, keys: map[uint64]bool{}, seed: maphash.MakeSeed(), left: map[string]int64{}}
}

// add takes in a record, or counts it as left out if there is a reason. It reports whether its key is new.
func (s *selection) add(r *record.Record, reason string) (fresh bool) {
	key := maphash.String(s.seed, r.Key)
	_, repeated := s.keys[key]
	s.next++
	switch {
	case reason != "": // a URL stays out if any one of its records does
		s.keys[key] = false
		s.left[reason]++
	case repeated:
		s.left["duplicate"]++
	default:
		s.keys[key], s.held = true, append(s.held, candidate{r, s.next})
		if s.Top > 0 && len(s.held) >= s.Top+max(s.Top/2, 4096) {
			s.trim()
		}
	}
	return !repeated
}

// trim keeps the busiest records within the limits. The order of the input only breaks ties between
// unranked records.
func (s *selection) trim() {
	slices.SortFunc(s.held, func(a, b candidate) int {
		// As unsigned, the rank 0 of an unranked record sorts last.
		order := cmp.Or(cmp.Compare(b.Hits, a.Hits), cmp.Compare(uint(a.Rank-1), uint(b.Rank-1)))
		if order != 0 || a.Rank > 0 {
			return cmp.Or(order, strings.Compare(a.Key, b.Key))
		}
		return cmp.Compare(a.line, b.line) // a typed list's own order
	})
	sites, kept := map[string]int{}, 0
	s.held = slices.DeleteFunc(s.held, func(c candidate) bool {
		var reason string
		switch {
		case !s.keys[maphash.String(s.seed, c.Key)]:
			reason = "duplicate"
		case s.Top > 0 && kept == s.Top:
			reason = "top"
		case s.PerSite > 0 && sites[c.Site] == s.PerSite:
			reason = "per-site"
		default:
			kept++
			if s.PerSite > 0 {
				sites[c.Site]++
			}
			return false
		}
		s.left[reason]++
		return true
	})
}

// records returns the selection in the order of the input.
func (s *selection) records() []*record.Record {
	s.trim()
	slices.SortFunc(s.held, func(a, b candidate) int { return cmp.Compare(a.line, b.line) })
	records := make([]*record.Record, len(s.held))
	for i, c := range s.held {
		records[i] = c.Record
	}
	return records
}
