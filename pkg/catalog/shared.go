package catalog

import (
	"sync"

	"pure.example/pure/pkg/record"
)

// shared holds one copy of what many records have alike.
type shared struct {
	mu      sync.Mutex
	records map[bare]*record.Record
	list    *record.List // the last one
}

// bare is all that a cell does not hold of a record that has no section.
type bare struct {
	trail    record.Trail
	category string
	asOf     int64
}

// slim lets a cell give up its own record and list where it can, which are most of its memory.
func (c *Catalog) slim(in *cell) *cell {
	s, r := &c.shared, in.rare.record
	s.mu.Lock()
	defer s.mu.Unlock()
	if l := in.rare.list; l != nil && len(l.Unknown) == 0 {
		if s.list == nil || !s.list.Same(l) {
			s.list = l
		}
		in.rare.list = s.list
	}
	if r.PVI == nil && r.PVP == nil && r.Decrypt == nil && r.Plan == nil && r.Diff == nil && r.Skip == nil && len(r.Unknown) == 0 {
		key := bare{r.Trail, r.Category, r.AsOf.Unix()}
		if s.records[key] == nil {
			s.records[key] = &record.Record{Trail: r.Trail, Category: r.Category, AsOf: r.AsOf}
		}
		in.rare.record = s.records[key]
	}
	return in
}
