package catalog

import (
	"hash/maphash"
	"slices"
	"sync"
	"sync/atomic"

	"pure.example/pure/pkg/harm"
	"pure.example/pure/pkg/normalize"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/redact"
	"pure.example/pure/pkg/sources"
)

// exactClients is how far clients are counted, unless the threshold is higher.
const exactClients = 100

const frontSize = 1 << 17

// Catalog gathers sightings and records, and gives them back once, merged and ranked.
// Add and AddRecord are safe for concurrent use; Records comes after the last of them.
type Catalog struct {
	// Harm learns the harmful URLs, withheld ones too. It may be replaced before the first input.
	Harm *harm.Set

	opts  Options
	rules *redact.Rules
	limit int // a day with this many clients ends the counting

	seed, checkSeed maphash.Seed
	cache           [partitions]shard
	front           [frontSize]atomic.Pointer[slot] // the cache's latest slots, found without a lock
	piles           [levels]pile
	clients         identities
	categories      categoryMemo
	shared          shared
	roomy           int // how many cells a shard or a partition takes before it saves memory
	size            int
	logEnds         []int64 // by a log's number, from 1

	events, records, invalid, cleaned, forbidden atomic.Int64
}

// shard is a part of the cache from a sighting's raw URL to its cell, which spares a repeated URL
// all parsing and redaction. It holds no raw URL: two 64-bit hashes stand for it.
type shard struct {
	mu    sync.Mutex
	slots map[uint64]*slot
	met   []uint64 // a bit for each URL that was met once, after the shard filled up
	_     [40]byte // a cache line for each lock
}

type slot struct {
	hash, check      uint64
	invalid, cleaned bool

	mu sync.Mutex
	cell
}

// New returns an empty catalog. A MinClients below 1 means the default.
func New(o Options, rules *redact.Rules) *Catalog {
	if o.MinClients < 1 {
		o.MinClients = Defaults().MinClients
	}
	return &Catalog{
		Harm: new(harm.Set), opts: o, rules: rules, limit: max(exactClients, o.MinClients), roomy: 512,
		seed: maphash.MakeSeed(), checkSeed: maphash.MakeSeed(), shared: shared{records: map[bare]*record.Record{}},
	}
}

// keyed is what a sighting's URL and client come to.
type keyed struct {
	hash, check uint64
	source      sourceSet
	visit       visit
	slot        *slot // if the front has it
}

// Add takes a batch of sightings. It is a sources.Emit.
func (c *Catalog) Add(batch []sources.Sighting) {
	c.events.Add(int64(len(batch)))
	var invalid, cleaned int64
	var keys [32]keyed
	for group := range slices.Chunk(batch, len(keys)) {
		// Nearly all the time goes to cache misses. In loops of their own, with no lock between
		// them, those of a group overlap.
		for i := range group {
			keys[i] = c.key(&group[i])
		}
		for i := range group {
			k := &keys[i]
			if sl := c.front[k.hash>>8%frontSize].Load(); sl != nil && sl.hash == k.hash && sl.check == k.check {
				k.slot = sl
			}
		}
		for i := range group {
			sl := c.add(&group[i], &keys[i])
			if sl.invalid {
				invalid++
			} else if sl.cleaned {
				cleaned++
			}
		}
	}
	c.invalid.Add(invalid)
	c.cleaned.Add(cleaned)
}

func (c *Catalog) key(s *sources.Sighting) keyed {
	k := keyed{hash: maphash.Bytes(c.seed, s.URL), check: maphash.Bytes(c.checkSeed, s.URL), source: sourceBit(s.Source)}
	// One URL has a cell for each way in which the rules treat it.
	switch {
	case k.source&observed != 0:
		k.visit = newVisit(s.At, c.clients.meet(s.Client))
	case k.source&opaque != 0:
		k.hash++
	default:
		k.hash += 2
	}
	return k
}

func (c *Catalog) add(s *sources.Sighting, k *keyed) *slot {
	sl, cached := k.slot, true
	if sl == nil {
		sl, cached = c.slotOf(s.URL, k)
	}
	if sl.invalid {
		return sl
	}
	facts := c.factsOf(s, k.source)
	sl.mu.Lock()
	known := sl.marks&facts.marks&(threat|abuse) != 0 && (sl.category.isThreat() || !facts.category.isThreat())
	sl.facts.merge(&facts)
	if k.source&observed != 0 {
		sl.visits.add(k.visit, c.limit)
	}
	if s.List != nil || s.Skip != nil || s.Rank != 0 {
		sl.addRare(&rare{list: s.List, position: int(s.Rank), skip: s.Skip})
	}
	sl.mu.Unlock()
	if facts.marks&(threat|abuse) != 0 && !known {
		c.addHarmful(s, &facts)
	}
	if !cached {
		c.put(&sl.cell)
	}
	return sl
}

// slotOf returns a URL's slot in the cache, or a new one that the cache has no room for.
func (c *Catalog) slotOf(url []byte, k *keyed) (sl *slot, cached bool) {
	sh := &c.cache[k.hash%partitions]
	sh.mu.Lock()
	defer sh.mu.Unlock()
	sl = sh.slots[k.hash]
	if cached = sl != nil && sl.check == k.check; !cached {
		free := sl == nil
		u, err := normalize.Parse(string(url))
		if sl = (&slot{hash: k.hash, check: k.check, invalid: err != nil}); err == nil {
			u, sl.cleaned = c.rules.Clean(u, k.source&opaque != 0)
			sl.cell = newCell(u, k.source, sl.cleaned)
		}
		if cached = free && sh.admit(k.hash, c.roomy); cached {
			sh.slots[k.hash] = sl
		}
	}
	if cached {
		c.front[k.hash>>8%frontSize].Store(sl)
	}
	return sl, cached
}

// admit reports whether a URL gets a slot. In a full shard only its second sighting earns one,
// so that one-off URLs cost little. A wrong guess changes the cost, never the result.
func (sh *shard) admit(hash uint64, roomy int) bool {
	if sh.slots == nil {
		sh.slots = map[uint64]*slot{}
	}
	if len(sh.slots) < roomy {
		return true
	}
	const words = 1 << 14
	if sh.met == nil {
		sh.met = make([]uint64, words)
	}
	word, mask := &sh.met[hash>>8%words], uint64(1)<<(hash>>58)|1<<(hash>>52%64)|1<<(hash>>46%64)
	met := *word&mask == mask
	*word |= mask
	return met
}

func (c *Catalog) factsOf(s *sources.Sighting, source sourceSet) facts {
	f := facts{inputs: 1, newest: s.At, sources: source, marks: marksOf(s), evidence: evidenceBit(s.Evidence)}
	if s.Yearless != 0 {
		f.newest, f.assumed = 0, newAssumedTime(s.At, s.Yearless)
	}
	// A row of a list is no visit.
	if f.hits = int64(max(s.Hits, 0)); f.hits == 0 && source&opaque != 0 {
		f.hits = 1
	}
	if len(s.Category) > 0 {
		f.category = newClaim(source, c.categories.of(c.seed, s.Category))
	}
	if f.category.isThreat() {
		f.marks |= threat
	}
	return f
}

func newCell(u normalize.URL, source sourceSet, cleaned bool) cell {
	c := cell{form: u.String(), role: roleOwn}
	c.key = keyOf(u, c.form)
	switch {
	case source&observed != 0 && cleaned:
		c.role = roleBelow
	case source&observed != 0:
		c.role = roleDirect
	}
	return c
}

// keyOf shares the form's memory where the two are equal.
func keyOf(u normalize.URL, form string) string {
	if canonical := u.Canonical(); canonical != u {
		return canonical.String()
	}
	return form
}
