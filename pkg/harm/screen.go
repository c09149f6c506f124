package harm

import (
	"slices"

	"pure.example/pure/pkg/normalize"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/redact"
	"pure.example/pure/pkg/verbose"
)

// CountWithheld is the count of the records that were dropped as ChildAbuse.
const CountWithheld = "withheld for a forbidden category"

// Screen applies a Set to records.
type Screen struct {
	*Set
	Rules *redact.Rules // for allow_replay
	Run   *record.Run   // takes the count and the audit flag
}

// Keeps gives r a skip if it is, or redirected to, a threat. It reports whether r may be written at all.
func (s Screen) Keeps(r *record.Record) bool {
	if s.Empty() {
		return true
	}
	u, err := normalize.Parse(r.URL)
	if err != nil {
		return true // nothing can request it
	}
	kind := s.Covers(u)
	if kind != None && r.Observed() {
		kind = s.Forbids(u, u)
	}
	if kind == ChildAbuse {
		s.Run.Count(CountWithheld, 1)
		verbose.Log("record withheld", "reason", kind.String())
		return false
	}
	if kind == Threat && !s.replayAllowed(u) && !outranksThreat(r.Skip) {
		r.Skip = &record.Skip{By: record.StageDiscover, Reason: record.ReasonUnsafe, Detail: Threat.String()}
		verbose.Log("record skipped", "host", u.Host, "reason", kind.String())
	}
	for _, visit := range r.Visits() {
		s.screenHops(r, u, visit.Hops)
		if visit.Browser != nil {
			visit.Browser.Hosts = slices.DeleteFunc(visit.Browser.Hosts, func(host string) bool { return s.barsPart(u, host) })
		}
	}
	return true
}

// barsPart reports whether a host that a page contacted earlier is harmful. A plan would let the page contact it again.
func (s Screen) barsPart(asked normalize.URL, host string) bool {
	part, err := normalize.Parse("https://" + host + "/")
	if err != nil || host == asked.Host {
		return false
	}
	kind := s.Forbids(asked, part)
	return kind == ChildAbuse || kind == Threat && !s.replayAllowed(part)
}

// screenHops judges a chain that was recorded earlier, which a plan would replay.
func (s Screen) screenHops(r *record.Record, asked normalize.URL, hops []record.Hop) {
	for _, hop := range hops {
		u, err := normalize.Parse(hop.URL)
		if err != nil {
			continue
		}
		switch kind := s.Forbids(asked, u); {
		case kind == ChildAbuse:
			r.PVI, r.PVP, r.Decrypt, r.Cost, r.Diff = nil, nil, nil, nil, nil
			if r.Skip != nil && r.Skip.By != record.StageDiscover {
				r.Skip = nil // its detail may name the host
			}
			r.SetSkip(record.StagePVI, record.ReasonUnsafe, kind.String())
		case kind == Threat && !s.replayAllowed(u):
			r.SetSkip(record.StagePVI, record.ReasonUnsafe, kind.String()+", after a redirect to "+u.Host)
		}
	}
}

// replayAllowed reports whether allow_replay covers u, and flags the run if it does.
func (s Screen) replayAllowed(u normalize.URL) bool {
	allowed := s.Rules.Allowed(u)
	if allowed {
		s.Run.Flag(redact.FlagReplayAllowed)
	}
	return allowed
}

// outranksThreat reports whether a skip must stay. A persona skip stops a whole plan,
// and allow_replay must not lift the skip of an internal name.
func outranksThreat(s *record.Skip) bool {
	switch {
	case s == nil:
		return false
	case record.TraitsOf(s.By).Visits:
		return s.Reason == record.ReasonPersona
	}
	return s.Reason == record.ReasonPersona || s.Reason == record.ReasonInternal || Of(s) == Threat
}

// Apply returns the records of in that Keeps passes.
func (s Screen) Apply(in record.Stream) record.Stream {
	return func(yield func(*record.Record, error) bool) {
		for r, err := range in {
			kept := err != nil || s.Keeps(r)
			if kept && !yield(r, err) {
				return
			}
		}
	}
}
