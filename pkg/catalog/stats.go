package catalog

import (
	"cmp"
	"math/bits"
	"slices"

	"pure.example/pure/pkg/anonymity"
	"pure.example/pure/pkg/record"
)

// urlStats holds the counts of one spelling (form) of a URL, in one role.
type urlStats struct {
	tally
	role      role
	form, key string
}

// role says how the counts relate to their URL.
type role uint8

const (
	roleDirect role = iota // observed at this URL
	roleOwn                // from the operator's own input
	roleBelow              // observed at a URL below this one, which was withheld or held a secret
	roles
)

// tally is a sum of inputs. Its merge is commutative and associative, which is why no order of
// batches and no number of cores changes the result.
type tally struct {
	facts
	visits anonymity.Visits
	extras *extras
}

type facts struct {
	inputs              int64 // sightings and records
	rolled              int64 // those of them that anonymity moved up
	hits                int64
	decrypted, bypassed int64 // of the hits
	newest              int64
	assumed             assumedTime // the newest time whose year was assumed
	sources             sourceSet
	marks               marks
	category            rankedCategory
	evidence            uint8 // a bit for each of record.Evidences
}

// extras holds the data that only lists and records have, so that a log's URLs need no room for it.
type extras struct {
	hits     int64 // of records, which merge by maximum
	clients  int
	position int // in a list; 0 if none
	force    bool
	list     *record.List
	skip     *record.Skip
	record   *kept

	decryption *record.Decryption
}

func (f *facts) merge(o *facts) {
	f.inputs += o.inputs
	f.rolled += o.rolled
	f.hits += o.hits
	f.decrypted += o.decrypted
	f.bypassed += o.bypassed
	f.newest = max(f.newest, o.newest)
	f.assumed = max(f.assumed, o.assumed)
	f.sources |= o.sources
	f.marks |= o.marks
	f.category = max(f.category, o.category)
	f.evidence |= o.evidence
}

func (t *tally) merge(o *tally, limit int) {
	t.facts.merge(&o.facts)
	t.visits.Merge(o.visits, limit)
	t.addExtras(o.extras)
}

func (t *tally) addExtras(o *extras) {
	if o == nil {
		return
	}
	if t.extras == nil {
		first := *o
		t.extras = &first
		return
	}
	r := t.extras
	r.hits, r.clients, r.force = max(r.hits, o.hits), max(r.clients, o.clients), r.force || o.force
	if comparePlaces(o, r) < 0 {
		r.list, r.position = o.list, o.position
	}
	r.skip = higherSkip(r.skip, o.skip)
	r.decryption = newerDecryption(r.decryption, o.decryption)
	r.record = better(r.record, o.record)
}

// comparePlaces puts a place in a top list first, then the higher place, then the newer list.
func comparePlaces(a, b *extras) int {
	order := cmp.Compare(uint(a.position-1), uint(b.position-1))
	switch {
	case a.list == nil && b.list == nil:
		return order
	case a.list == nil:
		return 1
	case b.list == nil:
		return -1
	}
	return cmp.Or(order, cmp.Compare(b.list.Date, a.list.Date), cmp.Compare(a.list.Name, b.list.Name),
		cmp.Compare(a.list.ID, b.list.ID), cmp.Compare(a.list.SHA256, b.list.SHA256),
		slices.Compare(b.list.Unknown, a.list.Unknown))
}

func (t *tally) allHits() int64 {
	if t.extras == nil {
		return t.hits
	}
	return max(t.hits, t.extras.hits)
}

func (t *tally) clients() int {
	if t.extras == nil {
		return t.visits.Busiest()
	}
	return max(t.visits.Busiest(), t.extras.clients)
}

// sourceSet has a bit for each of record.Sources; the lowest is the most trusted.
type sourceSet uint16

// observed holds the sources of users' traffic. browsed adds HAR files, which are one person's.
var observed, browsed = func() (observed, browsed sourceSet) {
	for _, source := range record.Sources {
		if source.Observed() {
			observed |= sourceBit(source)
		}
	}
	return observed, observed | sourceBit(record.SourceHAR)
}()

// sourceBit treats an unknown source as traffic, which has the strictest rules.
func sourceBit(source record.Source) sourceSet {
	if i := slices.Index(record.Sources, source); i >= 0 {
		return 1 << i
	}
	return sourceBit(record.SourceSyslog)
}

// trustRank is the rank of the set's most trusted source, from 0.
func (s sourceSet) trustRank() int { return bits.TrailingZeros16(uint16(s)) }

func (s sourceSet) list() []record.Source {
	list := make([]record.Source, 0, bits.OnesCount16(uint16(s)))
	for ; s != 0; s &= s - 1 {
		list = append(list, record.Sources[s.trustRank()])
	}
	return list
}

func evidenceBit(e record.Evidence) uint8 {
	if i := slices.Index(record.Evidences, e); i >= 0 {
		return 1 << i
	}
	return 0
}
