package catalog

import (
	"cmp"
	"math"
	"math/bits"
	"slices"
	"strings"
	"time"

	"pure.example/pure/pkg/anonymity"
	"pure.example/pure/pkg/harm"
	"pure.example/pure/pkg/normalize"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/redact"
	"pure.example/pure/pkg/verbose"
)

// FlagMinClientsLowered is the audit flag for a threshold below the default.
const FlagMinClientsLowered = "min-clients-lowered"

// The counts that Records leaves on its run, where they are not zero. Events and records together
// are the inputs: each is invalid, withheld, or part of a URL that is written.
const (
	CountEvents       = "events"
	CountRecords      = "records merged"
	CountInvalid      = "invalid URLs"
	CountCleaned      = "cleaned of secrets"
	CountRolledUp     = "rolled up for anonymity"
	CountWithheld     = "withheld by anonymity"
	CountWithheldURLs = "distinct URLs withheld"
)

// entry is a URL that will be written. It is smaller than its record, which is made only then.
type entry struct {
	form, key           string
	hits, newest        int64
	decrypted, bypassed int64
	clients             int
	position            int32 // in its list; 0 if none
	sources             sourceSet
	marks               marks
	category            rankedCategory
	evidence            uint8
	force               bool

	record     *kept
	list       *record.List
	skip       *record.Skip
	decryption *record.Decryption
}

func newEntry(s *urlStats) *entry {
	more := cmp.Or(s.extras, &extras{})
	return &entry{
		form: s.form, key: s.key, hits: s.allHits(), newest: s.newest, decrypted: s.decrypted, bypassed: s.bypassed,
		sources: s.sources, marks: s.marks, category: s.category, evidence: s.evidence,
		position: int32(min(more.position, math.MaxInt32)), force: more.force,
		record: more.record, list: more.list, skip: more.skip, decryption: more.decryption,
	}
}

// release makes the entry of a key from the stats of the operator's own input and of the traffic.
// Either may be nil.
func (c *Catalog) release(own, seen *urlStats, kind harm.Kind, out *outcome) error {
	if kind == harm.ChildAbuse {
		out.forbidden += own.inputs // such traffic is never released
		return nil
	}
	all, clients := *cmp.Or(seen, own), 0
	if seen != nil {
		clients = seen.clients()
	}
	all.visits = anonymity.Visits{}
	if seen != nil && own != nil {
		if seen.role == roleBelow || own.sources.trustRank() < seen.sources.trustRank() {
			all.form = own.form
		}
		all.merge(&own.tally, c.limit)
	}
	e := newEntry(&all)
	e.clients, e.newest = clients, max(e.newest, c.timeOf(all.assumed))
	u, err := normalize.Parse(e.form)
	if err != nil {
		return err
	}
	detail := kind.String()
	if kind == harm.None {
		detail = redact.Effect(u)
	}
	if detail != "" {
		e.skip = higherSkip(e.skip, &record.Skip{By: record.StageDiscover, Reason: record.ReasonUnsafe, Detail: detail})
	}
	if e.skip != nil && e.skip.Reason == record.ReasonUnsafe && skipPriority(e.skip) > 1 && c.rules.Allowed(u) {
		e.skip, out.replayAllowed = nil, true
	}
	if c.rules.Internal(u.Host) {
		e.skip = higherSkip(e.skip, &record.Skip{By: record.StageDiscover, Reason: record.ReasonInternal})
	}
	if e.list != nil {
		if date := dateOf(e.list); date > c.horizon() {
			c.future.Add(1)
		} else {
			e.newest = max(e.newest, date)
		}
	}
	out.entries = append(out.entries, e)
	return nil
}

// Records applies the rules and returns the records by rank. It empties the catalog, and accounts
// on run for all that went in.
func (c *Catalog) Records(run *record.Run) record.Stream {
	return func(yield func(*record.Record, error) bool) {
		defer c.keeper.spool.Close()
		outcomes, err := c.rollUp()
		if err != nil {
			yield(nil, err)
			return
		}
		var all outcome
		for i := range outcomes {
			all.add(&outcomes[i])
			outcomes[i].entries = nil
		}
		c.addSuspects(&all)
		slices.SortFunc(all.entries, byRank)
		c.addDecryption(all.entries, run)
		if err := c.report(run, &all); err != nil {
			yield(nil, err)
			return
		}
		c.size = len(all.entries)
		for i, e := range all.entries {
			all.entries[i] = nil
			r, err := c.keeper.load(e.record)
			if err == nil {
				err = e.fill(r, i+1, run.Now)
			}
			if !yield(r, err) || err != nil {
				return
			}
		}
	}
}

func (o *outcome) add(part *outcome) {
	o.entries = append(o.entries, part.entries...)
	for origin, kind := range part.suspects {
		o.suspect(origin, kind)
	}
	o.forbidden += part.forbidden
	o.rolled += part.rolled
	o.withheld += part.withheld
	o.withheldURLs += part.withheldURLs
	o.mostClients = max(o.mostClients, part.mostClients)
	o.released = o.released || part.released
	o.replayAllowed = o.replayAllowed || part.replayAllowed
}

func (c *Catalog) report(run *record.Run, all *outcome) error {
	for name, n := range map[string]int64{
		CountEvents: c.events.Load(), CountRecords: c.records.Load(), CountInvalid: c.invalid.Load(),
		CountCleaned: c.cleaned.Load(), CountRolledUp: all.rolled,
		CountWithheld: all.withheld, CountWithheldURLs: all.withheldURLs,
		harm.CountWithheld: all.forbidden + c.forbidden.Load(),
	} {
		if n > 0 {
			run.Count(name, n)
		}
	}
	c.reportFuture(run)
	if c.rule.MinClients < Defaults().MinClients {
		run.Flag(FlagMinClientsLowered)
	}
	verbose.Log("anonymity rule", "min_clients", c.rule.MinClients, "urls", len(all.entries),
		"events_rolled_up", all.rolled, "events_withheld", all.withheld)
	if all.replayAllowed {
		run.Flag(redact.FlagReplayAllowed)
	}
	if all.released || all.withheld == 0 {
		return nil
	}
	refusal := c.rule.Refusal(all.withheld, all.mostClients)
	if len(all.entries) == 0 {
		return refusal
	}
	run.Notef("the anonymity rule: %s\n%s", refusal.Figures, refusal.Hint)
	return nil
}

// Len returns how many records Records yields. It is known once the first has been yielded.
func (c *Catalog) Len() int { return c.size }

// Events returns how many sightings have been added.
func (c *Catalog) Events() int64 { return c.events.Load() }

func byRank(a, b *entry) int {
	if a.hits != b.hits {
		return cmp.Compare(b.hits, a.hits)
	}
	order := cmp.Or(b.clients-a.clients, a.sources.trustRank()-b.sources.trustRank(), cmp.Compare(a.place(), b.place()))
	if order != 0 {
		return order
	}
	return strings.Compare(a.key, b.key)
}

// place is the entry's position in its list; those without one come last.
func (e *entry) place() uint32 { return uint32(e.position - 1) }

// fill writes into r, which has the kept sections, what the catalog knows of the URL.
func (e *entry) fill(r *record.Record, rank int, now time.Time) error {
	u, err := normalize.Parse(e.form)
	if err != nil {
		return err
	}
	if isSafetySkip(r.Skip) {
		r.Skip = nil // release has already merged it into e.skip, and applied allow_replay
	}
	r.URL, r.Key, r.Host, r.Site = e.form, e.key, u.Host, u.Site()
	r.Rank, r.Hits, r.Clients, r.Sources = rank, e.hits, e.clients, e.sources.list()
	r.SchemeGuessed, r.Force, r.Skip = e.marks&schemeSeen == 0, e.force, cmp.Or(e.skip, r.Skip)
	// A word from outside the vocabulary is the operator's own choice.
	if slices.Contains(vocabulary[:], r.Category) {
		r.Category = e.category.name()
	}
	r.Decryption, r.List = e.decryption, nil
	if e.list != nil {
		r.List = new(*e.list)
		r.List.Rank = int(e.position)
	}
	switch {
	case e.evidence != 0:
		r.Evidence = record.Evidences[bits.TrailingZeros8(e.evidence)]
	case e.sources&browsed != 0:
		r.Evidence = record.EvidenceURL
	default:
		r.Evidence = record.EvidenceList
	}
	r.AsOf = e.asOf(now)
	return nil
}

// asOf returns the date of the newest evidence.
func (e *entry) asOf(now time.Time) time.Time {
	at := e.newest
	if e.marks&typed != 0 {
		at = max(at, now.Unix())
	}
	if at <= 0 {
		return time.Time{}
	}
	return time.Unix(at, 0).UTC()
}
