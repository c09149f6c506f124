package catalog

import "pure.example/pure/pkg/record"

// Merger shrinks the records of many runs to a few for each URL, which give a Catalog the same result
// under any config. The zero Merger is empty.
type Merger struct {
	places  map[mergeKey]int
	records []*record.Record
}

// mergeKey holds all that decides how the rules treat a record. Records that agree in it merge by maximum.
type mergeKey struct {
	url, category      string
	by, reason, detail string // of the skip
	sources            sourceSet
	evidence           record.Evidence
	guessed, force     bool
}

// Add takes in a record. It may keep r, and change it.
func (m *Merger) Add(r *record.Record) {
	key := mergeKey{url: r.URL, category: r.Category, evidence: r.Evidence, guessed: r.SchemeGuessed, force: r.Force}
	for _, source := range r.Sources {
		key.sources |= sourceBit(source)
	}
	if r.Skip != nil {
		key.by, key.reason, key.detail = r.Skip.By, r.Skip.Reason, r.Skip.Detail
	}
	at, known := m.places[key]
	if !known {
		if m.places == nil {
			m.places = map[mergeKey]int{}
		}
		m.places[key], m.records = len(m.records), append(m.records, r)
		return
	}
	held := m.records[at]
	best, list, asOf := betterRecord(held, r), held.List, held.AsOf
	if comparePlaces(placeOf(r), placeOf(held)) < 0 {
		list = r.List
	}
	if r.AsOf.After(asOf) {
		asOf = r.AsOf
	}
	best.Hits, best.Clients, best.AsOf, best.List = max(held.Hits, r.Hits), max(held.Clients, r.Clients), asOf, list
	best.Decryption = newerDecryption(held.Decryption, r.Decryption)
	m.records[at] = best
}

func placeOf(r *record.Record) *extras {
	if r.List == nil {
		return &extras{}
	}
	return &extras{list: r.List, position: r.List.Rank}
}

// Records returns the merged records, in the order in which they first came.
func (m *Merger) Records() []*record.Record { return m.records }
