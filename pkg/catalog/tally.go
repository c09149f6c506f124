package catalog

import (
	"cmp"
	"math/bits"
	"slices"

	"pure.example/pure/pkg/record"
)

// cell is what is known of one form of a URL, in one role.
type cell struct {
	tally
	role      role
	form, key string
}

// role says how a tally came to its URL.
type role uint8

const (
	roleDirect role = iota // observed at this URL
	roleOwn                // from the operator's own input
	roleBelow              // observed at a URL that this one stands in for
	roles
)

// tally is a sum of inputs. Its merge is commutative and associative, which is why no order of
// batches and no number of cores changes the result.
type tally struct {
	facts
	visits visits
	rare   *rare
}

type facts struct {
	inputs   int64 // sightings and records
	rolled   int64 // those of them that anonymity moved up
	hits     int64
	newest   int64
	assumed  assumedTime // the newest without a year
	sources  sourceSet
	marks    marks
	category claim
	evidence uint8 // a bit for each of record.Evidences
}

// rare holds what only lists and records bring.
type rare struct {
	hits     int64 // of records, which merge by maximum
	clients  int
	position int // in a list; 0 if none
	force    bool
	list     *record.List
	skip     *record.Skip
	record   *record.Record
}

func (f *facts) merge(o *facts) {
	f.inputs += o.inputs
	f.rolled += o.rolled
	f.hits += o.hits
	f.newest = max(f.newest, o.newest)
	f.assumed = max(f.assumed, o.assumed)
	f.sources |= o.sources
	f.marks |= o.marks
	f.category = max(f.category, o.category)
	f.evidence |= o.evidence
}

func (t *tally) merge(o *tally, limit int) {
	t.facts.merge(&o.facts)
	t.visits.merge(o.visits, limit)
	t.addRare(o.rare)
}

func (t *tally) addRare(o *rare) {
	if o == nil {
		return
	}
	if t.rare == nil {
		first := *o
		t.rare = &first
		return
	}
	r := t.rare
	r.hits, r.clients, r.force = max(r.hits, o.hits), max(r.clients, o.clients), r.force || o.force
	if comparePlaces(o, r) < 0 {
		r.list, r.position = o.list, o.position
	}
	r.skip = graverSkip(r.skip, o.skip)
	r.record = betterRecord(r.record, o.record)
}

// comparePlaces puts a place in a top list first, then the higher place, then the newer list.
func comparePlaces(a, b *rare) int {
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
		cmp.Compare(a.list.ID, b.list.ID), cmp.Compare(a.list.SHA256, b.list.SHA256), slices.Compare(b.list.Unknown, a.list.Unknown))
}

func (t *tally) allHits() int64 {
	if t.rare == nil {
		return t.hits
	}
	return max(t.hits, t.rare.hits)
}

func (t *tally) clients(limit int) int {
	if t.rare == nil {
		return t.visits.busiest(limit)
	}
	return max(t.visits.busiest(limit), t.rare.clients)
}

// sourceSet has a bit for each of record.Sources; the lowest is the most trusted.
type sourceSet uint16

var observed, opaque = func() (observed, opaque sourceSet) {
	for _, source := range record.Sources {
		if source.Observed() {
			observed |= sourceBit(source)
		}
	}
	return observed, observed | sourceBit(record.SourceHAR)
}()

// sourceBit takes a source that it does not know for traffic, which has the strictest rules.
func sourceBit(source record.Source) sourceSet {
	if i := slices.Index(record.Sources, source); i >= 0 {
		return 1 << i
	}
	return sourceBit(record.SourceSyslog)
}

// distrust is 0 for the most trusted source.
func (s sourceSet) distrust() int { return bits.TrailingZeros16(uint16(s)) }

func (s sourceSet) list() []record.Source {
	list := make([]record.Source, 0, bits.OnesCount16(uint16(s)))
	for ; s != 0; s &= s - 1 {
		list = append(list, record.Sources[s.distrust()])
	}
	return list
}

func evidenceBit(e record.Evidence) uint8 {
	if i := slices.Index(record.Evidences, e); i >= 0 {
		return 1 << i
	}
	return 0
}
