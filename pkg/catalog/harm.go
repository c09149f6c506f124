package catalog

import (
	"cmp"
	"slices"

	"pure.example/pure/pkg/anonymity"
	"pure.example/pure/pkg/harm"
	"pure.example/pure/pkg/normalize"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/sources"
)

// marks is a set of bits for what was seen at least once at a URL.
type marks uint16

const (
	threat marks = 1 << iota
	blocked
	allowed
	pageAllowed // the firewall saw the whole URL and allowed it
	nameBlocked // by a DNS filter
	nameAllowed
	fetched // by GET, or inside a connection whose requests were not seen
	posted
	schemeSeen
	typed // by the operator, so its date is the run's
	abuse
	handshakeLogged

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
	if s.Handshake != sources.NotLogged {
		m |= handshakeLogged
	}
	if !s.SchemeGuessed {
		m |= schemeSeen
	}
	if s.Source == record.SourceManual && s.At == 0 {
		m |= typed
	}
	return m
}

// marksOfKind turns a record's kind of harm into marks, which a parent URL can inherit.
func marksOfKind(kind harm.Kind) marks {
	return [...]marks{
		harm.NeverGET: posted, harm.NeverAllowed: blocked, harm.Threat: threat, harm.ChildAbuse: abuse,
	}[kind]
}

// addHarmful adds a sighting's own URL to c.Harm, even if the rules withhold it later.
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

// addStandIn adds to c.Harm a URL that is harmful, or has a harmful URL below it.
func (c *Catalog) addStandIn(form string, kind harm.Kind) {
	if u, err := normalize.Parse(form); err == nil {
		c.Harm.AddStandIn(u, kind)
	}
}

// addSuspects marks the withheld origins that showed only harm, unless a harmless URL of theirs was released.
func (c *Catalog) addSuspects(all *outcome) {
	for _, e := range all.entries {
		if len(all.suspects) > 0 && e.sources&observed != 0 && e.marks&threat == 0 {
			delete(all.suspects, anonymity.OriginOf(e.key))
		}
	}
	for origin, kind := range all.suspects {
		c.addStandIn(origin, kind)
	}
}

// harmOf returns the logs' reason not to replay a URL. The marks of the URL itself decide, and
// those of the URLs below it count where it has none.
func harmOf(itself, below marks, enoughClients bool) harm.Kind {
	if enoughClients {
		// The URL has enough clients of its own, so only a threat below it counts, and not even
		// that if the firewall has allowed this very page.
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

// isSafetySkip reports whether a skip must survive a merge with a record that has none.
func isSafetySkip(s *record.Skip) bool { return skipPriority(s) > 0 }

// skipPriority ranks skips: a merge keeps the highest.
func skipPriority(s *record.Skip) int {
	if s == nil {
		return -1
	}
	// A stage that visits removes its own skips when it runs again, so the others must outrank them.
	// A persona skip outranks all, since it stops a whole plan.
	switch lasting := !record.TraitsOf(s.By).Visits; {
	case s.Reason == record.ReasonPersona:
		return 6
	case lasting && s.Reason == record.ReasonInternal:
		return 5
	case lasting && harm.Of(s) == harm.Threat:
		return 4
	case lasting:
		return 3
	case s.Reason == record.ReasonIssueRatio:
		return 2
	case s.Reason == record.ReasonUnsafe, s.Reason == record.ReasonAddress, s.Reason == record.ReasonInternal:
		return 1
	}
	return 0
}

func higherSkip(a, b *record.Skip) *record.Skip {
	if a == nil || b == nil {
		return cmp.Or(a, b)
	}
	if cmp.Or(skipPriority(b)-skipPriority(a), cmp.Compare(a.Reason, b.Reason), cmp.Compare(a.Detail, b.Detail),
		cmp.Compare(a.By, b.By), slices.Compare(b.Unknown, a.Unknown)) > 0 {
		return b
	}
	return a
}
