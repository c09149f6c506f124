package catalog

import (
	"crypto/sha256"
	"fmt"
	"time"

	"pure.example/pure/pkg/record"
)

// Merger shrinks the records of many runs to a few for each URL, which give a Catalog the same result
// under any config. The zero Merger is empty. Close it after use.
type Merger struct {
	places map[mergeKey]*merged
	order  []*merged
	spool  record.IndexedSpool
}

// mergeKey is a hash of all that decides how the rules treat a record. Records that agree in it merge by maximum.
type mergeKey [16]byte

func mergeKeyOf(r *record.Record) mergeKey {
	var sources sourceSet
	for _, source := range r.Sources {
		sources |= sourceBit(source)
	}
	words := []string{r.URL, r.Category, string(r.Evidence)}
	if r.Skip != nil {
		words = append(words, r.Skip.By, r.Skip.Reason, r.Skip.Detail)
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %d %t %t", words, sources, r.SchemeGuessed, r.Force))
	return mergeKey(sum[:])
}

// merged is the best of some records, with the highest figures of all.
type merged struct {
	best       kept
	hits       int64
	clients    int
	asOf       time.Time
	list       *record.List
	decryption *record.Decryption
}

// Add takes in a record.
func (m *Merger) Add(r *record.Record) (err error) {
	key := mergeKeyOf(r)
	held, known := m.places[key]
	if !known {
		if m.places == nil {
			m.places = map[mergeKey]*merged{}
		}
		held = &merged{list: r.List}
		m.places[key], m.order = held, append(m.order, held)
	}
	if this := (kept{recency: recencyOf(r)}); !known || held.best.compare(this.recency) <= 0 {
		this.at, err = m.spool.Add(r)
		if !known || better(&held.best, &this) == &this {
			held.best = this
		}
	}
	if comparePlaces(placeIn(r.List), placeIn(held.list)) < 0 {
		held.list = r.List
	}
	if r.AsOf.After(held.asOf) {
		held.asOf = r.AsOf
	}
	held.hits, held.clients = max(held.hits, r.Hits), max(held.clients, r.Clients)
	held.decryption = newerDecryption(held.decryption, r.Decryption)
	return err
}

func placeIn(list *record.List) *extras {
	if list == nil {
		return &extras{}
	}
	return &extras{list: list, position: list.Rank}
}

// Records returns the merged records, in the order in which they first came.
func (m *Merger) Records() record.Stream {
	positions := make([]record.Position, len(m.order))
	for i, held := range m.order {
		positions[i] = held.best.at
	}
	rest := m.order
	return record.Tap(record.Stored(m.spool.Lines(positions)), func(r *record.Record) {
		held := rest[0]
		r.Hits, r.Clients, r.AsOf, r.List, r.Decryption = held.hits, held.clients, held.asOf, held.list, held.decryption
		rest = rest[1:]
	})
}

// Close frees the records.
func (m *Merger) Close() { m.spool.Close() }
