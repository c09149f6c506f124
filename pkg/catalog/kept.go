package catalog

import (
	"cmp"
	"sync"

	"pure.example/pure/pkg/record"
)

// recency says how new a record is.
type recency struct {
	checked, asOf int64
	visits, trail int32
}

func recencyOf(r *record.Record) recency {
	return recency{CheckedAt(r).UnixMilli(), r.AsOf.Unix(), int32(len(r.Visits())), int32(len(r.Trail))}
}

func (a recency) compare(b recency) int {
	return cmp.Or(cmp.Compare(a.checked, b.checked), cmp.Compare(a.visits, b.visits), cmp.Compare(a.asOf, b.asOf),
		cmp.Compare(a.trail, b.trail))
}

// kept is a record whose sections wait in a spool.
type kept struct {
	recency
	at    record.Position
	plain *record.Record // set if it has no sections, and so stands for many
}

// better picks the record whose sections a merge keeps: the one checked last. Either may be nil.
func better(a, b *kept) *kept {
	if a == nil || b != nil && cmp.Or(a.compare(b.recency), a.at.Compare(b.at)) < 0 {
		return b
	}
	return a
}

// keeper holds the parts of records that urlStats does not. Only what pure has written before goes into its
// spool, and never a sighting.
type keeper struct {
	mu    sync.Mutex
	spool record.IndexedSpool
	plain map[plainKey]*kept
	list  *record.List // the last one
}

// plainKey is all that is kept of a record without sections.
type plainKey struct {
	trail    record.Trail
	category string
	asOf     int64
}

// keep returns r as it is kept, and a copy of its list that other records share.
func (k *keeper) keep(r *record.Record) (*kept, *record.List, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	list := r.List
	if list != nil && len(list.Unknown) == 0 {
		if k.list == nil || !k.list.Same(list) {
			k.list = list
		}
		list = k.list
	}
	if len(r.Visits()) > 0 || r.Decrypt != nil || r.Cost != nil || r.Plan != nil || r.Diff != nil || r.Skip != nil ||
		len(r.Unknown) > 0 {
		at, err := k.spool.Add(r)
		return &kept{recency: recencyOf(r), at: at}, list, err
	}
	key := plainKey{r.Trail, r.Category, r.AsOf.Unix()}
	if k.plain[key] == nil {
		plain := &record.Record{Trail: r.Trail, Category: r.Category, AsOf: r.AsOf}
		at, err := k.spool.Add(plain)
		if err != nil {
			return nil, nil, err
		}
		k.plain[key] = &kept{recencyOf(plain), at, plain}
	}
	return k.plain[key], list, nil
}

// load returns a copy of a record. It is empty for nil.
func (k *keeper) load(r *kept) (*record.Record, error) {
	switch {
	case r == nil:
		return new(record.Record), nil
	case r.plain != nil:
		return new(*r.plain), nil
	}
	return k.spool.Get(r.at)
}
