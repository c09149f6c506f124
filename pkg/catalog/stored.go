package catalog

import (
	"bytes"
	"cmp"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"pure.example/pure/pkg/harm"
	"pure.example/pure/pkg/normalize"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/redact"
)

// AddRecord takes one of our own records. It may keep r, and change it.
func (c *Catalog) AddRecord(r *record.Record) error {
	u, err := normalize.Parse(r.URL)
	if err != nil {
		return err
	}
	c.records.Add(1)
	kind := max(c.Harm.Learn(r), harm.Of(r.Skip))
	if kind == harm.ChildAbuse {
		c.forbidden.Add(1)
		return nil
	}
	var all sourceSet
	for _, source := range r.Sources {
		all |= sourceBit(source)
	}
	guessed := u.SchemeGuessed || r.SchemeGuessed
	clean, cleaned := c.rules.Clean(u, all&opaque != 0)
	if cleaned {
		c.cleaned.Add(1)
		r = standIn(r)
	}
	c.cleanSections(r)
	// The two halves part here, since anonymity may withhold one and not the other.
	if all&observed != 0 {
		half := observedHalf(newCell(clean, all, cleaned), r, all, guessed)
		half.marks |= marksOfKind(kind)
		c.put(c.slim(half))
	}
	if all&observed == 0 || all&^observed != 0 {
		half := ownHalf(newCell(clean, all&^observed, cleaned), r, all, guessed)
		half.marks |= marksOfKind(kind)
		c.put(c.slim(half))
	}
	return nil
}

// standIn returns what of r holds for an ancestor of its URL. The sections and unknown fields
// describe the URL itself, and may quote it.
func standIn(r *record.Record) *record.Record {
	s := &record.Record{
		Category: r.Category, Rank: r.Rank, Hits: r.Hits, Clients: r.Clients, Sources: r.Sources,
		Evidence: r.Evidence, AsOf: r.AsOf, List: r.List, Trail: r.Trail,
	}
	if isSafety(r.Skip) {
		s.Skip = r.Skip
	}
	return s
}

// cleanSections applies the secrets rule to recorded redirects and titles.
func (c *Catalog) cleanSections(r *record.Record) {
	cleanURL := func(raw *string) {
		// The record's own URL has been judged already, by the rule for its source.
		if *raw == "" || *raw == r.URL {
			return
		}
		if u, err := normalize.Parse(*raw); err != nil {
			*raw = redact.Mask
		} else if clean, changed := c.rules.Clean(u, true); changed {
			*raw = clean.String()
		}
	}
	for _, v := range r.Visits() {
		cleanURL(&v.FinalURL)
		v.Title = c.rules.Text(v.Title)
		for i := range v.Hops {
			cleanURL(&v.Hops[i].URL)
		}
	}
}

// whole gives a cell all that r says.
func whole(c cell, r *record.Record, all sourceSet, guessed bool) *cell {
	c.facts = facts{inputs: 1, sources: all, evidence: evidenceBit(r.Evidence)}
	if !r.AsOf.IsZero() {
		c.newest = r.AsOf.Unix()
	}
	if !guessed {
		c.marks |= schemeSeen
	}
	c.category = newClaim(all, uint8(max(0, slices.Index(vocabulary[:], r.Category))))
	c.rare = &rare{record: r, hits: max(r.Hits, 0), list: r.List, force: r.Force}
	if r.List != nil {
		c.rare.position = r.List.Rank
	}
	if isSafety(r.Skip) {
		c.rare.skip = r.Skip
	}
	return &c
}

func observedHalf(c cell, r *record.Record, all sourceSet, guessed bool) *cell {
	half := whole(c, r, all, guessed)
	half.sources &= observed
	half.rare.list, half.rare.clients = nil, max(r.Clients, 1)
	if all&^observed != 0 {
		half.inputs = 0 // the other half is counted, as it is always kept
	}
	return half
}

func ownHalf(c cell, r *record.Record, all sourceSet, guessed bool) *cell {
	half := whole(c, r, all, guessed)
	switch {
	case all == 0: // a bare line
		half.sources = sourceBit(record.SourceManual)
		if half.newest == 0 {
			half.marks |= typed
		}
	case all&observed != 0:
		// The figures may be the traffic's, so they go with the other half.
		half.sources &^= observed
		half.newest, half.evidence, half.category, half.rare.hits = 0, 0, 0, 0
	}
	return half
}

// betterRecord picks the record whose sections a merge keeps: the one checked last.
func betterRecord(a, b *record.Record) *record.Record {
	if a == nil || b == nil || a == b {
		return cmp.Or(a, b)
	}
	order := cmp.Or(
		CheckedAt(a).Compare(CheckedAt(b)),
		cmp.Compare(len(a.Visits()), len(b.Visits())),
		a.AsOf.Compare(b.AsOf),
		cmp.Compare(len(a.Trail), len(b.Trail)),
	)
	if order == 0 {
		// Any fixed order will do. A record that cannot be written fails when it is.
		textA, _ := json.Marshal(a)
		textB, _ := json.Marshal(b)
		order = cmp.Or(cmp.Compare(len(textA), len(textB)), bytes.Compare(textA, textB))
	}
	if order < 0 {
		return b
	}
	return a
}

// CheckedAt returns the time of the newest check of r, or zero.
func CheckedAt(r *record.Record) (at time.Time) {
	for _, v := range r.Visits() {
		if v.At.After(at) {
			at = v.At
		}
	}
	return at
}
