package anonymity

import "slices"

// Visit packs the day into 32 high bits and the client's hash into 32 low bits, so that sorting groups by day.
type Visit uint64

const (
	// maxFew is how many visits are kept in a sorted list, which is the smallest form.
	maxFew = 16

	// A host that so many clients visit in a day is nobody's own, whatever its name.
	publicClients = 100
)

// NewVisit counts days in UTC. Events without a time share day 0.
func NewVisit(at int64, client uint64) Visit {
	var day int64
	if at > 0 {
		day = min(at/(24*60*60)+1, 1<<32-1)
	}
	return Visit(day)<<32 | Visit(max(client>>32, 1))
}

func (v Visit) day() uint32 { return uint32(v >> 32) }

// Client returns the hash of the visit's client, which is never 0.
func (v Visit) Client() uint32 { return uint32(v) }

// Visits is the set of a URL's visits. The zero Visits is empty.
type Visits struct {
	Few    []Visit // sorted; nil once the set is Crowded
	crowds *crowd
}

// Crowded reports whether the set has outgrown Few.
func (vs *Visits) Crowded() bool { return vs.crowds != nil }

// Add inserts a visit. A day's clients are counted exactly up to limit at least.
func (vs *Visits) Add(v Visit, limit int) {
	if vs.crowds == nil {
		i, found := slices.BinarySearch(vs.Few, v)
		if found {
			return
		}
		if len(vs.Few) < maxFew {
			vs.Few = slices.Insert(vs.Few, i, v)
			return
		}
		vs.spread(limit)
	}
	crowdOf(&vs.crowds, v.day()).add(v.Client(), limit)
}

// AddAll inserts visits, with one allocation at most for Few.
func (vs *Visits) AddAll(visits []Visit, limit int) {
	if vs.crowds == nil {
		vs.Few = slices.Grow(vs.Few, min(len(visits), maxFew-len(vs.Few)))
	}
	for _, v := range visits {
		vs.Add(v, limit)
	}
}

func (vs *Visits) spread(limit int) {
	for _, v := range vs.Few {
		crowdOf(&vs.crowds, v.day()).add(v.Client(), limit)
	}
	vs.Few = nil
}

// Merge inserts every visit of o.
func (vs *Visits) Merge(o Visits, limit int) {
	vs.AddAll(o.Few, limit)
	for c := o.crowds; c != nil; c = c.earlier {
		vs.spread(limit)
		crowdOf(&vs.crowds, c.day).merge(c, limit)
	}
}

// Busiest returns the number of clients on the busiest day.
func (vs *Visits) Busiest() int {
	most, first := 0, 0
	for i, v := range vs.Few {
		if v.day() != vs.Few[first].day() {
			first = i
		}
		most = max(most, i-first+1)
	}
	for c := vs.crowds; c != nil; c = c.earlier {
		most = max(most, c.clients())
	}
	return most
}

// has reports whether the client is one of a small set's, on any day.
func (vs *Visits) has(client uint64) bool {
	if vs.Busiest() >= publicClients {
		return false
	}
	hash := NewVisit(0, client).Client()
	for c := vs.crowds; c != nil; c = c.earlier {
		if *c.place(hash) != 0 {
			return true
		}
	}
	return slices.ContainsFunc(vs.Few, func(v Visit) bool { return v.Client() == hash })
}
