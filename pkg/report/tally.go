package report

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"pure.example/pure/pkg/record"
)

// tally is what the page's figures are made from.
type tally struct {
	safe, usable, tested, working, planned, issues, violations int64

	categories, modes map[string]int64 // requests
	deltas            []float64
	problems          map[string]*Problem // by cause
}

func newTally() tally {
	return tally{categories: map[string]int64{}, modes: map[string]int64{}, problems: map[string]*Problem{}}
}

func (t *tally) add(r *record.Record, w *row) {
	count := func(n *int64, is bool) {
		if is {
			*n++
		}
	}
	count(&t.safe, r.Skip == nil || r.PVI != nil || r.PVP != nil)
	count(&t.usable, r.PVI != nil && r.PVI.Usable())
	t.categories[cmp.Or(r.Category, "none")] += max(r.Hits, 1)
	p := r.PVP
	if p == nil {
		return
	}
	count(&t.tested, p.Tested())
	count(&t.working, p.Outcome == record.OutcomeOK)
	count(&t.issues, p.Issue)
	count(&t.violations, p.Violation != "")
	if p.Outcome == record.OutcomeOK && p.Decrypt != "" {
		t.modes[string(p.Decrypt)] += max(r.Hits, 1)
	}
	if p.DeltaMS != nil {
		t.deltas = append(t.deltas, *p.DeltaMS)
	}
	if p.Issue || p.Violation != "" {
		t.addProblem(r, w)
	}
}

// Problem is the URLs that broke for one cause.
type Problem struct {
	Cause, Remedy string
	URLs          []Broken
}

// Broken is a URL of a problem.
type Broken struct {
	*row
	Outcome          record.Outcome
	Evidence, Issuer string
	baseline         bool
}

func (t *tally) addProblem(r *record.Record, w *row) {
	p := r.PVP
	cause, remedy := cmp.Or(p.Cause, string(p.Outcome)), p.Remedy
	if !p.Issue {
		cause, remedy = "not as the policy expects", "change the firewall's policy, or the expect rule"
	}
	if t.problems[cause] == nil {
		t.problems[cause] = &Problem{Cause: cause, Remedy: remedy}
	}
	b := Broken{row: w, Outcome: p.Outcome, Evidence: cmp.Or(p.Violation, p.Evidence), baseline: r.PVI != nil}
	if tls := p.LastHop().TLS; tls != nil {
		b.Issuer = tls.Issuer
	}
	t.problems[cause].URLs = append(t.problems[cause].URLs, b)
}

// Problems returns what broke, by the clients of each cause's busiest URL.
func (t *tally) Problems() []*Problem {
	busiest := func(a, b Broken) int { return cmp.Or(cmp.Compare(b.Clients, a.Clients), byRank(a.row, b.row)) }
	for _, problem := range t.problems {
		slices.SortFunc(problem.URLs, busiest)
	}
	return slices.SortedFunc(maps.Values(t.problems), func(a, b *Problem) int { return busiest(a.URLs[0], b.URLs[0]) })
}

// Shown returns the URLs that are spelt out.
func (p *Problem) Shown() []Broken { return p.URLs[:min(len(p.URLs), shown)] }

// Reproduce returns a shell command that checks the URL again.
func (b Broken) Reproduce() string {
	command := `printf '%s\n' '` + strings.ReplaceAll(b.URL, "'", `'\''`) + "' | "
	if !b.baseline {
		return command + "pure pvp --no-baseline"
	}
	return command + "pure pvi | pure pvp"
}
