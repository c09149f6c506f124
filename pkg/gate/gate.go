// Package gate answers one question: may these records be used for a test? It does no I/O.
package gate

import (
	"cmp"
	"fmt"
	"time"

	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/provenance"
	"pure.example/pure/pkg/record"
)

// Audit flags that the gates leave.
const (
	FlagLab          = "lab-mode"
	FlagStale        = "stale"
	FlagAcknowledged = "stale-list-acknowledged"
)

// Options says how strict the gates are.
type Options struct {
	Production       bool
	AcknowledgeStale bool
}

// Gate takes in records one at a time, then gives its answer.
type Gate struct {
	Options
	run *record.Run

	trails          provenance.Index
	ratio, personas int
	firstPersona    string
	used            int
	evidence        map[evidenceGap]int
	evidenceAges
}

// New returns a gate that takes its scope and time from run, and leaves its flags and warnings there.
func New(o Options, run *record.Run) *Gate {
	return &Gate{Options: o, run: run, evidence: map[evidenceGap]int{}}
}

// See takes in a record of the input, skipped or not.
func (g *Gate) See(r *record.Record) error {
	if r.Skip != nil && r.Skip.Reason == record.ReasonIssueRatio {
		g.ratio++
	}
	if r.Skip != nil && r.Skip.Reason == record.ReasonPersona || r.PVI != nil && r.PVI.Reason == record.ReasonPersona {
		g.personas++
		g.firstPersona = cmp.Or(g.firstPersona, r.Host)
	}
	_, err := g.trails.Add(r.Trail)
	return err
}

// Unusable returns why no test may request r, or "". It looks behind the skip, which an edit may
// have removed.
func Unusable(r *record.Record) (reason string) {
	switch {
	case r.Skip != nil:
		return r.Skip.Reason
	case r.PVI != nil && !r.PVI.Forced && (r.PVI.Verdict == record.VerdictSkip || r.PVI.Verdict == record.VerdictUnknown):
		return cmp.Or(r.PVI.Reason, string(r.PVI.Verdict))
	case r.PVP != nil && r.PVP.Outcome != record.OutcomeOK:
		return cmp.Or(string(r.PVP.Outcome), record.ReasonUnreachable)
	}
	return ""
}

// Use takes in a record that the test will request.
func (g *Gate) Use(r *record.Record) {
	g.used++
	if gap := evidenceGapOf(r, g.run.Scope, g.run.Now); gap != "" {
		g.evidence[gap]++
	}
	g.evidenceAges.add(r, g.run.Now)
}

// Oldest returns the oldest known as_of of the records in use.
func (g *Gate) Oldest() time.Time { return g.oldest }

// Check returns the first gate's refusal, or nil.
func (g *Gate) Check() error {
	if !g.Production {
		g.run.Flag(FlagLab)
	}
	checks := []func() *fault.Refusal{g.collision, g.issueRatio, g.finished, g.allShards, g.hasEvidence, g.fresh}
	for _, check := range checks {
		refusal := check()
		if refusal != nil {
			return refusal
		}
	}
	return nil
}

func (g *Gate) collision() *fault.Refusal {
	if g.personas == 0 {
		return nil
	}
	return &fault.Refusal{
		Gate: "collision",
		Figures: fmt.Sprintf("%d of the URLs led to a persona's address or certificate, the first on %s",
			g.personas, g.firstPersona),
		Hint: `Move the personas, or remove the URLs whose skip reason is "persona"`,
	}
}

func (g *Gate) issueRatio() *fault.Refusal {
	if g.ratio == 0 {
		return nil
	}
	return &fault.Refusal{
		Gate:    "issue-ratio",
		Figures: fmt.Sprintf("%d records come from a pvp run in which too many URLs failed", g.ratio),
		Hint:    "Mend the firewall's path or policy and run pvp again, or give pvp a higher --issue-ratio",
	}
}
