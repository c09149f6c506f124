package report

import (
	"cmp"
	"maps"
	"slices"

	"pure.example/pure/pkg/check"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/result"
	"pure.example/pure/pkg/summary"
)

// tally is what the page's figures are made from.
type tally struct {
	safe, usable, working, planned int64

	categories map[string]int64 // requests
	deltas     []float64
	problems   map[string]*Problem // by label
}

func newTally() tally {
	return tally{categories: map[string]int64{}, problems: map[string]*Problem{}}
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
	count(&t.working, p.Outcome == record.OutcomeOK && p.Tested() && !p.TestOnly)
	if p.DeltaMS != nil && !p.Cached {
		t.deltas = append(t.deltas, *p.DeltaMS)
	}
	for _, f := range check.Findings(r) {
		if f.Severity == result.SeverityFail {
			t.addProblem(r, w, f)
		}
	}
}

// Problem is the URLs that have one failing finding.
type Problem struct {
	Label, Remedy string
	URLs          []Broken
}

// Broken is a URL of a problem.
type Broken struct {
	*row
	Outcome          record.Outcome
	Evidence, Issuer string
	Reproduce        string
}

func (t *tally) addProblem(r *record.Record, w *row, f record.Finding) {
	p, label := r.PVP, Label(result.Finding{ID: f.ID, Cause: f.Cause})
	if t.problems[label] == nil {
		t.problems[label] = &Problem{Label: label}
	}
	if f.ID == string(p.Outcome) {
		t.problems[label].Remedy = p.Remedy
	}
	b := Broken{row: w, Outcome: p.Outcome, Evidence: f.Evidence, Reproduce: summary.Reproduce(r)}
	if tls := p.LastHop().TLS; tls != nil {
		b.Issuer = tls.Issuer
	}
	t.problems[label].URLs = append(t.problems[label].URLs, b)
}

// Problems returns what broke, by the clients of each cause's busiest URL.
func (t *tally) Problems() []*Problem {
	busiest := func(a, b Broken) int { return cmp.Or(cmp.Compare(b.Clients, a.Clients), byRank(a.row, b.row)) }
	for _, problem := range t.problems {
		slices.SortFunc(problem.URLs, busiest)
	}
	return slices.SortedFunc(maps.Values(t.problems), func(a, b *Problem) int {
		return cmp.Or(busiest(a.URLs[0], b.URLs[0]), cmp.Compare(a.Label, b.Label))
	})
}

// Shown returns the URLs that are spelt out.
func (p *Problem) Shown() []Broken { return p.URLs[:min(len(p.URLs), shown)] }
