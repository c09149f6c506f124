package anonymity

import "slices"

// Visit packs the day into 20 high bits and the client's hash into 44 low bits, so that sorting groups by day.
type Visit uint64

const (
	clientBits = 44
	lastDay    = 1<<(64-clientBits) - 2

	// saturated is the only element of a set that has reached the limit on some day.
	saturated = ^Visit(0)
)

// NewVisit counts days in UTC. Events without a time share day 0.
func NewVisit(at int64, client uint64) Visit {
	var day int64
	if at > 0 {
		day = min(at/(24*60*60)+1, lastDay)
	}
	return Visit(day)<<clientBits | Visit(client>>(64-clientBits))
}

// Visits is the sorted set of a URL's visits. It stops growing once one day has limit clients.
type Visits []Visit

func (vs Visits) isSaturated() bool { return len(vs) == 1 && vs[0] == saturated }

// Add inserts a visit.
func (vs *Visits) Add(v Visit, limit int) {
	set := *vs
	if set.isSaturated() {
		return
	}
	i, found := slices.BinarySearch(set, v)
	if found {
		return
	}
	if len(set) == cap(set) && len(set) >= 4 {
		// The usual doubling would overshoot the limit, and most busy URLs end there.
		set = append(make(Visits, 0, min(4*len(set), max(limit, len(set)*3/2))), set...)
	}
	set = slices.Insert(set, i, v)
	if len(set) >= limit {
		day := v >> clientBits
		first, _ := slices.BinarySearch(set, day<<clientBits)
		if last := first + limit - 1; last < len(set) && set[last]>>clientBits == day {
			set = Visits{saturated}
		}
	}
	*vs = set
}

// Merge inserts every visit of o.
func (vs *Visits) Merge(o Visits, limit int) {
	if len(*vs) == 0 || o.isSaturated() {
		*vs = slices.Clone(o)
		return
	}
	for _, v := range o {
		vs.Add(v, limit)
	}
}

// Busiest returns the number of clients on the busiest day.
func (vs Visits) Busiest(limit int) int {
	if vs.isSaturated() {
		return limit
	}
	most, first := 0, 0
	for i, v := range vs {
		if v>>clientBits != vs[first]>>clientBits {
			first = i
		}
		most = max(most, i-first+1)
	}
	return most
}

// has reports whether the client is known to be in the set, on any day.
func (vs Visits) has(client uint64) bool {
	return slices.ContainsFunc(vs, func(v Visit) bool { return v&(1<<clientBits-1) == NewVisit(0, client) })
}
