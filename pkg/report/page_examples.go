package report

import (
	"cmp"
	"slices"

	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/summary"
)

// maxExamples is how many URLs a finding or a change spells out. The table has the rest.
const maxExamples = 5

// examples holds the busiest URLs of a finding or a change.
type examples struct {
	List      []example
	Sides     []side // of the first
	Reproduce string // likewise
}

// example is one URL. A finding's has evidence, and a change's has the state before and after.
type example struct {
	URL     string
	Clients int

	Evidence, Before, After string

	hits int64
}

func (e *examples) add(r *record.Record, x example) {
	at := slices.IndexFunc(e.List, func(known example) bool {
		return cmp.Or(cmp.Compare(r.Clients, known.Clients), cmp.Compare(r.Hits, known.hits)) > 0
	})
	if at < 0 {
		at = len(e.List)
	}
	if at >= maxExamples || slices.ContainsFunc(e.List, func(known example) bool { return known.URL == r.URL }) {
		return
	}
	x.URL, x.Clients, x.hits = r.URL, r.Clients, r.Hits
	e.List = slices.Insert(e.List[:min(len(e.List), maxExamples-1)], at, x)
	if at == 0 {
		e.Sides, e.Reproduce = sidesOf(r), summary.Reproduce(r)
	}
}
