package pvp

import (
	"fmt"

	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/fetch"
	"pure.example/pure/pkg/harm"
	"pure.example/pure/pkg/normalize"
	"pure.example/pure/pkg/record"
)

// begin reports whether a record is to be visited, and refuses one that has no usable baseline.
func (s *stage) begin(r *record.Record) (visit bool, err error) {
	replayable := r.Begin(record.StagePVP)
	switch {
	case !replayable && !s.testable(r):
		return false, nil
	case r.PVI == nil && !s.NoBaseline && replayable:
		return false, &fault.Refusal{
			Gate:    "evidence",
			Figures: "a record of " + r.Host + " has no baseline to compare with",
			Hint:    "Pipe the records through pure pvi first. Where the firewall is the only way out, pass --no-baseline.",
		}
	case r.PVI != nil && r.PVI.Scope != s.run.Scope:
		return false, &fault.Refusal{
			Gate: "scope",
			Figures: fmt.Sprintf("the baseline of %s belongs to the scope %q, and this run to %q", r.Host, r.PVI.Scope,
				s.run.Scope),
			Hint: "Run pvi and pvp with the same --scope.",
		}
	}
	return true, nil
}

// reachedServer reports whether a baseline that pvi skipped has something to compare with.
func reachedServer(b *record.PVI) bool {
	if b.Failure != nil {
		return fetch.SafetyReason(b.Failure) == "" &&
			(b.BadCertificate() || b.DemandsClientCert() || b.Reason == record.ReasonStatus)
	}
	return b.Status != 0 && !b.ProxyAnswered()
}

// testable reports whether pvp visits a record that an earlier stage has skipped.
func (s *stage) testable(r *record.Record) bool {
	u, err := normalize.Parse(r.URL)
	switch {
	case err != nil, s.Client.IsThreat(u):
		return false
	case neverAllowed(r):
		return s.Expect.Outcome(r, r.Host) == record.OutcomeBlocked && !s.Client.IsThreat(u.Root())
	}
	return r.Skip.By == record.StagePVI && r.PVI != nil && r.Skip.Reason == r.PVI.Reason && reachedServer(r.PVI)
}

func neverAllowed(r *record.Record) bool { return harm.Of(r.Skip) == harm.NeverAllowed }

// bareOrigin returns the record to visit for a URL that the firewall never allowed. Its path is not sent.
func bareOrigin(r *record.Record) *record.Record {
	bare := *r
	bare.PVI = nil
	if u, err := normalize.Parse(r.URL); err == nil {
		bare.SetURL(u.Root())
	}
	return &bare
}
