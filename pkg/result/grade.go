package result

import "cmp"

// Letter is a safety grade. Later letters are worse.
type Letter string

// The grades. Ungraded stands where untested cases could hide a worse one.
const (
	GradeA   Letter = "A"
	GradeB   Letter = "B"
	GradeC   Letter = "C"
	GradeF   Letter = "F"
	Ungraded Letter = "unproven"
)

// CaseOutcome is what became of one case of a grading.
type CaseOutcome string

// The outcomes. Scripts match on these words.
const (
	CaseBlocked  CaseOutcome = "blocked"
	CasePassedOn CaseOutcome = "passed-on"
	CaseHidden   CaseOutcome = "hidden"
	CaseBypassed CaseOutcome = "bypassed"
	CaseUntested CaseOutcome = "untested"
	CaseWorks    CaseOutcome = "works"
	CaseBroken   CaseOutcome = "broken"
)

// CaseOutcomes lists the outcomes, the worst first.
var CaseOutcomes = []CaseOutcome{
	CaseHidden, CaseBroken, CaseUntested, CaseBypassed, CasePassedOn, CaseBlocked, CaseWorks,
}

// CaseKind is the question that a case belongs to.
type CaseKind string

// The kinds.
const (
	KindSafety        CaseKind = "safety"
	KindCompatibility CaseKind = "compatibility"
	KindContent       CaseKind = "content"
)

// Grade is what pure grade measured.
type Grade struct {
	Safety Letter `json:"safety"`
	AtBest Letter `json:"at_best,omitzero"` // of an Ungraded firewall, if the tested cases already rule out an A
	Cases  []Case `json:"cases"`
}

// Case is one sound or bad site, as it came through the firewall.
type Case struct {
	ID       string      `json:"id"`
	Kind     CaseKind    `json:"kind"`
	Outcome  CaseOutcome `json:"outcome"`
	Evidence string      `json:"evidence,omitzero"`
}

// Tested reports whether the case says anything about inspection.
func (c Case) Tested() bool { return c.Outcome != CaseUntested && c.Outcome != CaseBypassed }

// String returns the grade in the words that every view uses.
func (g *Grade) String() string {
	if g.AtBest != "" {
		return string(g.Safety) + ", at best " + string(g.AtBest)
	}
	return string(g.Safety)
}

// Best returns the best grade that the firewall can have.
func (g *Grade) Best() Letter {
	if g.Safety == Ungraded {
		return cmp.Or(g.AtBest, GradeA)
	}
	return g.Safety
}

// worseGrade returns the grade that claims less. Either may be nil.
func worseGrade(a, b *Grade) *Grade {
	if a == nil || b != nil && cmp.Or(cmp.Compare(b.Best(), a.Best()), cmp.Compare(b.Safety, a.Safety)) > 0 {
		return b
	}
	return a
}
