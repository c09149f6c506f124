package catalog

import (
	"cmp"
	"slices"

	"pure.example/pure/pkg/harm"
	"pure.example/pure/pkg/normalize"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/sources"
)

// marks are things that were seen at least once.
type marks uint16

const (
	threat marks = 1 << iota
	blocked
	allowed
	pageAllowed // with the whole URL in sight
	nameBlocked // by a DNS filter
	nameAllowed
	fetched // by GET, or inside a connection whose requests were not seen
	posted
	schemeSeen
	typed // by the operator, so its date is the run's
	abuse

	actionMarks = blocked | allowed | nameBlocked | nameAllowed
	methodMarks = fetched | posted
)

func marksOf(s *sources.Sighting) (m marks) {
	byURL, byName := s.Evidence == record.EvidenceURL, s.Evidence == record.EvidenceDNS
	switch {
	case s.Action == sources.ActionChildAbuse:
		m = abuse
	case s.Action == sources.ActionThreat:
		m = threat
	case s.Action == sources.ActionBlocked && byName:
		m = nameBlocked
	case s.Action == sources.ActionBlocked:
		m = blocked
	case s.Action == sources.ActionAllowed && byName:
		m = nameAllowed
	case s.Action == sources.ActionAllowed && byURL:
		m = allowed | pageAllowed
	case s.Action == sources.ActionAllowed:
		m = allowed
	}
	switch {
	case s.Method == sources.MethodOther:
		m |= posted
	case s.Method == sources.MethodGet, byName, s.Evidence == record.EvidenceSNI:
		m |= fetched
	}
	m |= marksOfKind(harm.Of(s.Skip))
	if !s.SchemeGuessed {
		m |= schemeSeen
	}
	if s.Source == record.SourceManual && s.At == 0 {
		m |= typed
	}
	return m
}

// marksOfKind turns what a record says back into marks, which can travel in a roll-up.
func marksOfKind(kind harm.Kind) marks {
	return [...]marks{harm.NeverGET: posted, harm.NeverAllowed: blocked, harm.Threat: threat, harm.ChildAbuse: abuse}[kind]
}

// addHarmful tells the set of a sighting's own URL, which the rules may yet withhold.
func (c *Catalog) addHarmful(s *sources.Sighting, f *facts) {
	switch u, err := normalize.Parse(string(s.URL)); {
	case err != nil:
	case f.marks&abuse != 0:
		c.Harm.Add(u, harm.ChildAbuse)
	case f.category.isThreat():
		c.Harm.Add(u, harm.Threat)
	default: // one virus or intrusion says little of the host's other pages
		c.Harm.AddStandIn(u, harm.Threat)
	}
}

// addStandIn tells the set of a URL that is, or stands in for, a threat or worse.
func (c *Catalog) addStandIn(form string, kind harm.Kind) {
	if u, err := normalize.Parse(form); err == nil {
		c.Harm.AddStandIn(u, kind)
	}
}

// addSuspects marks the withheld origins that showed nothing but harm, unless sound URLs of theirs were released.
func (c *Catalog) addSuspects(all *outcome) {
	for _, e := range all.entries {
		if len(all.suspects) > 0 && e.sources&observed != 0 && e.marks&threat == 0 {
			delete(all.suspects, originOf(e.key))
		}
	}
	for origin, kind := range all.suspects {
		c.addStandIn(origin, kind)
	}
}

// harmOf returns why the logs speak against replaying a URL. What was seen at the URL
// itself decides; the URLs that it stands in for fill in what that leaves open.
func harmOf(itself, below marks, standsAlone bool) harm.Kind {
	if standsAlone {
		// It needs no borrowed visits, so only a threat below it still counts, and not even that
		// if the firewall has passed this very page.
		below &= threat | abuse
		if itself&pageAllowed != 0 {
			below = 0
		}
	}
	action := cmp.Or(itself&actionMarks, below&actionMarks)
	switch {
	case (itself|below)&abuse != 0:
		return harm.ChildAbuse
	case (itself|below)&threat != 0:
		return harm.Threat
	case action&(blocked|allowed) == blocked, action == nameBlocked:
		return harm.NeverAllowed
	case cmp.Or(itself&methodMarks, below&methodMarks) == posted:
		return harm.NeverGET
	}
	return harm.None
}

// isSafety reports whether a skip must survive a merge with a record that has none.
func isSafety(s *record.Skip) bool { return gravity(s) > 0 }

func gravity(s *record.Skip) int {
	if s == nil {
		return -1
	}
	// pvi and pvp remove their own skips when they run again, so the others must outrank them.
	// A persona's outranks all, since it stops a whole plan.
	switch first := s.By != record.StagePVI && s.By != record.StagePVP; {
	case s.Reason == record.ReasonPersona:
		return 6
	case first && s.Reason == record.ReasonInternal:
		return 5
	case first && harm.Of(s) == harm.Threat:
		return 4
	case first:
		return 3
	case s.Reason == record.ReasonIssueRatio:
		return 2
	case s.Reason == record.ReasonUnsafe, s.Reason == record.ReasonAddress, s.Reason == record.ReasonInternal:
		return 1
	}
	return 0
}

func graverSkip(a, b *record.Skip) *record.Skip {
	if a == nil || b == nil {
		return cmp.Or(a, b)
	}
	if cmp.Or(gravity(b)-gravity(a), cmp.Compare(a.Reason, b.Reason), cmp.Compare(a.Detail, b.Detail),
		cmp.Compare(a.By, b.By), slices.Compare(b.Unknown, a.Unknown)) > 0 {
		return b
	}
	return a
}
