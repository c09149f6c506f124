package input

import "hash/maphash"

// RepeatSample is how many lines Repeats judges by.
const RepeatSample = 100_000

var repeatSeed = maphash.MakeSeed()

// Repeats tells a column of traffic, which has a line for each request, from a list that somebody typed.
type Repeats struct {
	counts            map[uint64]int
	lines, most, once int
}

// Add counts a line, unless the sample is full.
func (r *Repeats) Add(line string) {
	if r.Full() {
		return
	}
	if r.counts == nil {
		r.counts = map[uint64]int{}
	}
	hash := maphash.String(repeatSeed, line)
	r.counts[hash]++
	r.lines++
	r.most = max(r.most, r.counts[hash])
	switch r.counts[hash] {
	case 1:
		r.once++
	case 2:
		r.once--
	}
}

// Full reports whether more lines would change nothing.
func (r *Repeats) Full() bool { return r.lines == RepeatSample }

// LikeTraffic reports whether the lines repeat more than in a typed list, or in two that were joined.
func (r *Repeats) LikeTraffic() bool {
	repeated := r.lines - len(r.counts)
	return r.most >= 10 || r.most >= 3 && repeated >= 5 && repeated*10 >= r.lines
}

// HasRare reports whether some line came only once.
func (r *Repeats) HasRare() bool { return r.once > 0 }
