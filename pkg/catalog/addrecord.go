package catalog

import (
	"slices"
	"time"

	"pure.example/pure/pkg/harm"
	"pure.example/pure/pkg/normalize"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/redact"
)

// AddRecord adds a record that pure wrote. It may change r.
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
	if r.AsOf.Unix() > c.horizon() {
		r.AsOf = time.Time{}
		c.future.Add(1)
	}
	var all sourceSet
	for _, source := range r.Sources {
		all |= sourceBit(source)
	}
	guessed := u.SchemeGuessed || r.SchemeGuessed
	clean, cleaned := c.rules.Clean(u, all&browsed != 0)
	if cleaned {
		c.cleaned.Add(1)
		r = forAncestor(r)
	}
	c.cleanSections(r)
	more := extras{hits: max(r.Hits, 0), force: r.Force}
	more.record, more.list, err = c.keeper.keep(r)
	if err != nil {
		return err
	}
	// Traffic and the operator's own input are counted apart, since anonymity may withhold only the first.
	if all&observed != 0 {
		part := observedPart(statsOfRecord(newStats(clean, all, cleaned), r, more, all, guessed), r, all)
		part.marks |= marksOfKind(kind)
		c.put(part)
	}
	if all&observed == 0 || all&^observed != 0 {
		part := ownPart(statsOfRecord(newStats(clean, all&^observed, cleaned), r, more, all, guessed), all)
		part.marks |= marksOfKind(kind)
		c.put(part)
	}
	return nil
}

// forAncestor returns the fields of r that also hold for a URL above it. The sections and unknown fields
// describe the URL itself, and may quote it.
func forAncestor(r *record.Record) *record.Record {
	s := &record.Record{
		Category: r.Category, Rank: r.Rank, Hits: r.Hits, Clients: r.Clients, Sources: r.Sources,
		Evidence: r.Evidence, AsOf: r.AsOf, List: r.List, Trail: r.Trail, Decryption: r.Decryption,
	}
	if isSafetySkip(r.Skip) {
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

// statsOfRecord fills c from r.
func statsOfRecord(c urlStats, r *record.Record, more extras, all sourceSet, guessed bool) *urlStats {
	c.facts = facts{inputs: 1, sources: all, evidence: evidenceBit(r.Evidence)}
	if !r.AsOf.IsZero() {
		c.newest = r.AsOf.Unix()
	}
	if !guessed {
		c.marks |= schemeSeen
	}
	c.category = newRankedCategory(all, uint8(max(0, slices.Index(vocabulary[:], r.Category))))
	c.extras = &more
	if r.List != nil {
		c.extras.position = r.List.Rank
	}
	if isSafetySkip(r.Skip) {
		c.extras.skip = r.Skip
	}
	return &c
}

func observedPart(part *urlStats, r *record.Record, all sourceSet) *urlStats {
	part.sources &= observed
	part.extras.decryption = r.Decryption
	part.extras.list, part.extras.clients = nil, max(r.Clients, 1)
	if all&^observed != 0 {
		part.inputs = 0 // the other part is counted, as it is never withheld
	}
	return part
}

func ownPart(part *urlStats, all sourceSet) *urlStats {
	switch {
	case all == 0: // a bare line
		part.sources = sourceBit(record.SourceManual)
		if part.newest == 0 {
			part.marks |= typed
		}
	case all&observed != 0:
		// The figures may be the traffic's, so they go with the other part.
		part.sources &^= observed
		part.newest, part.evidence, part.category, part.extras.hits = 0, 0, 0, 0
	}
	return part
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
