package catalog

import (
	"hash/maphash"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"pure.example/pure/pkg/anonymity"
	"pure.example/pure/pkg/harm"
	"pure.example/pure/pkg/normalize"
	"pure.example/pure/pkg/redact"
	"pure.example/pure/pkg/sources"
)

const frontSize = 1 << 17

// Catalog gathers sightings and records, and gives them back once, merged and ranked.
// Add and AddRecord are safe for concurrent use; Records comes after the last of them.
type Catalog struct {
	// Harm receives the harmful URLs, withheld ones too. It may be replaced before the first input.
	Harm *harm.Set
	// Clock, if set, tells which dates lie in the future.
	Clock func() time.Time

	rule  anonymity.Rule
	rules *redact.Rules
	limit int // clients are counted exactly at least this far

	seed, checkSeed maphash.Seed
	cache           [partitions]shard
	front           [frontSize]atomic.Pointer[slot] // the cache's latest slots, found without a lock
	stores          [anonymity.Levels]levelStore
	clients         anonymity.Identities
	handshakes      handshakes
	categories      categoryMemo
	keeper          keeper
	maxUnpacked     int // how many URLs a shard or a partition holds before it saves memory
	size            int
	logEnds         []int64 // by a log's number, from 1

	events, records, invalid, cleaned, forbidden, future atomic.Int64
}

// shard is a part of the cache from a sighting's raw URL to its stats, so that a repeated URL is
// not parsed and redacted again. It holds no raw URL: two 64-bit hashes stand for it.
type shard struct {
	mu       sync.Mutex
	slots    map[uint64]*slot
	seenOnce []uint64 // a bit for each URL that was seen once, after the shard filled up
	_        [40]byte // a cache line for each lock
}

// slot is an entry of the cache. cleaned means that the secrets rule changed its URL.
type slot struct {
	hash, check      uint64
	invalid, cleaned bool

	waiting uint8 // how many of recent are not in visits yet
	mu      sync.Mutex
	urlStats
	recent [recentVisits]anonymity.Visit
}

// recentVisits is how many visits a slot gathers before it counts them. The set of visits is seldom in the
// CPU's cache, so it pays to fetch it once for several. With ten, a slot fills four lines of that cache.
const recentVisits = 10

func (sl *slot) addVisit(v anonymity.Visit, limit int) {
	sl.recent[sl.waiting] = v
	sl.waiting++
	if sl.waiting == recentVisits {
		sl.settle(limit)
	}
}

// settle counts the waiting visits, and returns the slot's stats.
func (sl *slot) settle(limit int) *urlStats {
	sl.visits.AddAll(sl.recent[:sl.waiting], limit)
	sl.waiting = 0
	return &sl.urlStats
}

// New returns an empty catalog. A MinClients below 1 means the default.
func New(o Options, rules *redact.Rules) *Catalog {
	if o.MinClients < 1 {
		o.MinClients = Defaults().MinClients
	}
	return &Catalog{
		Harm: new(harm.Set), rule: anonymity.Rule{MinClients: o.MinClients}, rules: rules,
		limit: o.MinClients, maxUnpacked: 512,
		seed: maphash.MakeSeed(), checkSeed: maphash.MakeSeed(),
		handshakes: handshakes{trusting: map[uint32]bool{}, failed: map[string]failures{}},
		keeper:     keeper{plain: map[plainKey]*kept{}},
	}
}

// sightingKey holds the hashes of a sighting's URL and client.
type sightingKey struct {
	hash, check uint64
	client      uint64
	source      sourceSet
	future      bool // its date is not used
	visit       anonymity.Visit
	slot        *slot // nil unless Catalog.front has it
}

// Add takes a batch of sightings. It is a sources.Emit.
func (c *Catalog) Add(batch []sources.Sighting) {
	c.events.Add(int64(len(batch)))
	var invalid, cleaned, future int64
	horizon := c.horizon()
	var keys [32]sightingKey
	for group := range slices.Chunk(batch, len(keys)) {
		// Nearly all the time goes to CPU cache misses. Separate loops without a lock let the
		// misses of a group overlap.
		for i := range group {
			keys[i] = c.key(&group[i])
		}
		for i := range group {
			if keys[i].source&observed != 0 {
				c.clients.Add(group[i].Client, keys[i].client)
			}
			if group[i].Handshake == sources.Decrypted {
				c.handshakes.addSuccess(keys[i].visit.Client())
			}
			keys[i].slot = c.front[keys[i].hash>>8%frontSize].Load()
		}
		for i := range group {
			k := &keys[i]
			if k.slot != nil && (k.slot.hash != k.hash || k.slot.check != k.check) {
				k.slot = nil
			}
		}
		for i := range group {
			keys[i].future = group[i].At > horizon
			if keys[i].future {
				future++
			}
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
	c.future.Add(future)
}

func (c *Catalog) key(s *sources.Sighting) sightingKey {
	k := sightingKey{hash: maphash.Bytes(c.seed, s.URL), check: maphash.Bytes(c.checkSeed, s.URL)}
	k.source = sourceBit(s.Source)
	// A URL has separate stats for each class of source, since the rules treat them differently.
	switch {
	case k.source&observed != 0:
		k.client = anonymity.HashClient(s.Client)
		k.visit = anonymity.NewVisit(s.At, k.client)
	case k.source&browsed != 0:
		k.hash++
	default:
		k.hash += 2
	}
	return k
}

func (c *Catalog) add(s *sources.Sighting, k *sightingKey) *slot {
	sl, cached := k.slot, true
	if sl == nil {
		sl, cached = c.slotOf(s.URL, k)
	}
	if sl.invalid {
		return sl
	}
	facts := c.factsOf(s, k.source)
	if k.future {
		facts.newest, facts.assumed = 0, 0
	}
	sl.mu.Lock()
	known := sl.marks&facts.marks&(threat|abuse) != 0 && (sl.category.isThreat() || !facts.category.isThreat())
	sl.facts.merge(&facts)
	if k.source&observed != 0 {
		sl.addVisit(k.visit, c.limit)
	}
	if s.List != nil || s.Skip != nil || s.Rank != 0 {
		sl.addExtras(&extras{list: s.List, position: int(s.Rank), skip: s.Skip})
	}
	sl.mu.Unlock()
	if facts.marks&(threat|abuse) != 0 && !known {
		c.addHarmful(s, &facts)
	}
	if s.Handshake.Failed() {
		c.handshakes.addFailure(sl.key, k.visit.Client(), s)
	}
	if !cached {
		c.put(sl.settle(c.limit))
	}
	return sl
}

// slotOf returns a URL's slot in the cache, or a new one that the cache has no room for.
func (c *Catalog) slotOf(url []byte, k *sightingKey) (sl *slot, cached bool) {
	sh := &c.cache[k.hash%partitions]
	sh.mu.Lock()
	defer sh.mu.Unlock()
	sl = sh.slots[k.hash]
	cached = sl != nil && sl.check == k.check
	if !cached {
		free := sl == nil
		u, err := normalize.Parse(string(url))
		sl = &slot{hash: k.hash, check: k.check, invalid: err != nil}
		if err == nil {
			u, sl.cleaned = c.rules.Clean(u, k.source&browsed != 0)
			sl.urlStats = newStats(u, k.source, sl.cleaned)
		}
		cached = free && sh.admit(k.hash, c.maxUnpacked)
		if cached {
			sh.slots[k.hash] = sl
		}
	}
	if cached {
		c.front[k.hash>>8%frontSize].Store(sl)
	}
	return sl, cached
}

// admit reports whether a URL gets a slot. In a full shard only its second sighting gets one,
// so that one-off URLs cost little. A wrong guess changes the cost, never the result.
func (sh *shard) admit(hash uint64, maxUnpacked int) bool {
	if sh.slots == nil {
		sh.slots = map[uint64]*slot{}
	}
	if len(sh.slots) < maxUnpacked {
		return true
	}
	const words = 1 << 14
	if sh.seenOnce == nil {
		sh.seenOnce = make([]uint64, words)
	}
	word, mask := &sh.seenOnce[hash>>8%words], uint64(1)<<(hash>>58)|1<<(hash>>52%64)|1<<(hash>>46%64)
	seenOnce := *word&mask == mask
	*word |= mask
	return seenOnce
}

func (c *Catalog) factsOf(s *sources.Sighting, source sourceSet) facts {
	f := facts{inputs: 1, newest: s.At, sources: source, marks: marksOf(s), evidence: evidenceBit(s.Evidence)}
	if s.Yearless != 0 {
		f.newest, f.assumed = 0, newAssumedTime(s.At, s.Yearless)
	}
	// A row of a list is no visit.
	f.hits = int64(max(s.Hits, 0))
	if f.hits == 0 && source&browsed != 0 {
		f.hits = 1
	}
	switch s.Handshake {
	case sources.Decrypted:
		f.decrypted = f.hits
	case sources.Bypassed:
		f.bypassed = f.hits
	}
	if len(s.Category) > 0 {
		f.category = newRankedCategory(source, c.categories.of(c.seed, s.Category))
	}
	if f.category.isThreat() {
		f.marks |= threat
	}
	return f
}

func newStats(u normalize.URL, source sourceSet, cleaned bool) urlStats {
	c := urlStats{form: u.String(), role: roleOwn}
	c.key = keyOf(u, c.form)
	switch {
	case source&observed != 0 && cleaned:
		c.role = roleBelow
	case source&observed != 0:
		c.role = roleDirect
	}
	return c
}

// keyOf returns a URL's key. It shares the memory of form where the two are equal.
func keyOf(u normalize.URL, form string) string {
	if canonical := u.Canonical(); canonical != u {
		return canonical.String()
	}
	return form
}
