package gate

import (
	"fmt"
	"time"

	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/record"
)

const (
	day = 24 * time.Hour

	warnFrom   = 30 * day
	staleFrom  = 60 * day
	refuseFrom = 90 * day
)

// evidenceAges follows the as_of of the records in use.
type evidenceAges struct {
	oldest         time.Time
	oldestListed   bool // it is a top list's date
	unknown, ahead int
}

func (a *evidenceAges) add(r *record.Record, now time.Time) {
	switch asOf := r.AsOf; {
	case asOf.IsZero():
		a.unknown++
	case asOf.Sub(now) > day: // logs in local time are less than a day ahead
		a.ahead++
	case a.oldest.IsZero() || asOf.Before(a.oldest):
		a.oldest, a.oldestListed = asOf, r.List != nil
	}
}

func (g *Gate) fresh() *fault.Refusal {
	var age time.Duration
	if !g.oldest.IsZero() {
		age = g.run.Now.Sub(g.oldest)
	}
	oldest := fmt.Sprintf("the oldest evidence is from %s, %d days ago", g.oldest.UTC().Format(time.DateOnly), age/day)
	var figures string
	hint := "Discover from newer logs or a newer list"
	switch {
	case age >= refuseFrom:
		figures = fmt.Sprintf("%s, and the limit is %d days", oldest, refuseFrom/day)
		if g.oldestListed {
			hint = "Take a newer list with `pure discover --curated NAME --refresh`. With no network, download it elsewhere " +
				"(Tranco's is https://tranco-list.eu/top-1m.csv.zip), carry the file in, and use " +
				"`pure discover FILE --format NAME --list-date YYYY-MM-DD --top 1000`"
		}
	case g.unknown > 0:
		figures = fmt.Sprintf("%d of %d URLs have no known date", g.unknown, g.used)
	case g.ahead > 0:
		figures = fmt.Sprintf("%d of %d URLs are dated over a day ahead", g.ahead, g.used)
		hint = "Check this machine's clock, or discover from the same logs again, which passes over such dates"
	}
	if figures != "" && !g.AcknowledgeStale {
		hint += ", or accept the age with --acknowledge-stale"
		return &fault.Refusal{Gate: "staleness", Figures: figures, Hint: hint}
	}
	if g.AcknowledgeStale {
		g.run.Flag(FlagAcknowledged)
	}
	if age >= staleFrom {
		g.run.Flag(FlagStale)
	}
	if figures != "" {
		g.run.Notef("warning: %s", figures)
	} else if age >= warnFrom {
		g.run.Notef("warning: %s; from %d days it is refused", oldest, refuseFrom/day)
	}
	return nil
}
