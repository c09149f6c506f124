package catalog

import (
	"sync"

	"pure.example/pure/pkg/record"
)

// interned holds one copy of the data that many records have in common.
type interned struct {
	mu      sync.Mutex
	records map[recordKey]*record.Record
	list    *record.List // the last one
}

// recordKey is the part of a record without sections that urlStats does not hold.
type recordKey struct {
	trail    record.Trail
	category string
	asOf     int64
}

// intern replaces the record and the list of in by shared copies, as they take most of its memory.
func (c *Catalog) intern(in *urlStats) *urlStats {
	s, r := &c.interned, in.extras.record
	s.mu.Lock()
	defer s.mu.Unlock()
	if l := in.extras.list; l != nil && len(l.Unknown) == 0 {
		if s.list == nil || !s.list.Same(l) {
			s.list = l
		}
		in.extras.list = s.list
	}
	noSections := r.PVI == nil && r.PVP == nil && r.Decrypt == nil && r.Plan == nil && r.Diff == nil
	if noSections && r.Skip == nil && len(r.Unknown) == 0 {
		key := recordKey{r.Trail, r.Category, r.AsOf.Unix()}
		if s.records[key] == nil {
			s.records[key] = &record.Record{Trail: r.Trail, Category: r.Category, AsOf: r.AsOf}
		}
		in.extras.record = s.records[key]
	}
	return in
}
