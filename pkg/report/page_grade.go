package report

import (
	"slices"

	"pure.example/pure/pkg/result"
)

// caseGroup is the cases of a grading that answer one question, the worst first.
type caseGroup struct {
	Title, About string
	Cases        []result.Case

	kind result.CaseKind
}

// CaseGroups returns the questions that have cases.
func (c *content) CaseGroups() (groups []caseGroup) {
	for _, g := range []caseGroup{
		{
			kind: result.KindSafety, Title: "Bad sites",
			About: "The firewall should block each, or pass it on so that the browser warns. " +
				"Hidden means that it made the bad site look sound; bypassed, that it did not decrypt it.",
		},
		{kind: result.KindCompatibility, Title: "Protocols", About: "Each should work through the firewall."},
		{kind: result.KindContent, Title: "Content", About: "The firewall should block what it finds in a download."},
	} {
		for _, k := range c.Result.Grade.Cases {
			if k.Kind == g.kind {
				g.Cases = append(g.Cases, k)
			}
		}
		slices.SortStableFunc(g.Cases, func(a, b result.Case) int {
			return slices.Index(result.CaseOutcomes, a.Outcome) - slices.Index(result.CaseOutcomes, b.Outcome)
		})
		if len(g.Cases) > 0 {
			groups = append(groups, g)
		}
	}
	return groups
}
