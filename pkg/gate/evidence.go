package gate

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/record"
)

const (
	// A firewall's policy and categories change daily.
	maxPVPAge = 24 * time.Hour
	// pvp may have run on a machine whose clock is a little ahead.
	clockSkew = 10 * time.Minute
)

// evidenceGap is what a record's evidence is missing, as the end of a sentence.
type evidenceGap string

func evidenceGapOf(r *record.Record, scope string, now time.Time) evidenceGap {
	switch {
	case r.PVI == nil:
		return "have no PVI baseline"
	case r.PVP == nil:
		return "have no PVP result"
	case r.PVI.Scope != scope || r.PVP.Scope != scope:
		return "were checked in another scope"
	case now.Sub(r.PVP.At) >= maxPVPAge:
		return "have a PVP result that is over 24 hours old"
	case r.PVP.At.Sub(now) > clockSkew:
		return "have a PVP result dated in the future"
	}
	return ""
}

func (g *Gate) hasEvidence() *fault.Refusal {
	if !g.Production || len(g.evidence) == 0 {
		return nil
	}
	var figures []string
	for _, gap := range slices.Sorted(maps.Keys(g.evidence)) {
		figures = append(figures, fmt.Sprintf("%d of %d URLs %s", g.evidence[gap], g.used, gap))
	}
	return &fault.Refusal{
		Gate:    "evidence",
		Figures: strings.Join(figures, "; "),
		Hint:    "Put the records through `pure pvi | pure pvp` first. Away from production, --mode lab needs neither",
	}
}
