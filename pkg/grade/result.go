package grade

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"pure.example/pure/pkg/probe"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/result"
)

// graded is a finding, and the best grade that a firewall with it can get.
type graded struct {
	result.Finding
	grade result.Letter
}

func (r risk) finding(id, cause, title, evidence string) graded {
	f := result.Finding{
		ID: id, Cause: cause, Severity: result.SeverityFail, Title: fmt.Sprintf("%s (grade %s).", title, r.grade),
		Evidence: evidence + "; " + r.why, Remedy: r.remedy,
	}
	if r.grade == result.GradeB {
		f.Severity = result.SeverityWarn
	}
	return graded{f, r.grade}
}

// hiddenFindings returns one finding for each risk, so that a remedy is given once.
func hiddenFindings(cases []result.Case) (found []graded) {
	byRisk := map[risk][]badSite{}
	var order []risk
	for _, site := range badSites {
		hidden := func(c result.Case) bool { return c.ID == site.id && c.Outcome == result.CaseHidden }
		if !slices.ContainsFunc(cases, hidden) {
			continue
		}
		if byRisk[site.risk] == nil {
			order = append(order, site.risk)
		}
		byRisk[site.risk] = append(byRisk[site.risk], site)
	}
	for _, r := range order {
		first, id := byRisk[r][0], "bad-certificate-hidden"
		if first.shows != nil {
			id = "weak-tls-hidden"
		}
		var ids []string
		for _, site := range byRisk[r] {
			ids = append(ids, site.id)
		}
		found = append(found, r.finding(id, first.id, "A site with "+first.what+" looks sound behind the firewall",
			"hidden: "+strings.Join(ids, ", ")))
	}
	return found
}

// conclude gives the grade of the cases. The worst finding decides, and only an F stands on an incomplete test.
func (g *grader) conclude(obstacle *result.Finding) *result.Result {
	cases := g.cases
	res := &result.Result{Grade: &result.Grade{Safety: result.GradeA, Cases: cases}}
	found := append(hiddenFindings(cases), g.found...)
	slices.SortStableFunc(found, func(a, b graded) int { return cmp.Compare(b.grade, a.grade) })
	for _, f := range found {
		res.Findings, res.Grade.Safety = append(res.Findings, f.Finding), max(res.Grade.Safety, f.grade)
	}
	res.Coverage = result.Coverage{Wanted: len(cases), Untested: map[string]int{}, Withheld: map[string]int{}}
	var open []result.Case
	for _, c := range cases {
		res.Findings = append(res.Findings, g.otherFindings(c)...)
		if c.Tested() {
			res.Coverage.Tested++
			continue
		}
		res.Coverage.Untested[string(c.Outcome)]++
		if c.Kind != result.KindCompatibility {
			open = append(open, c)
		}
	}
	res.Coverage.Share = result.FloorShare(float64(res.Coverage.Tested) / float64(len(cases)))
	if obstacle == nil && len(open) > 0 {
		remedy := "make the firewall allow and decrypt every name under the origin's domain"
		if g.Domain == publicDomain {
			remedy = "grade against a pure origin, which has every case"
		}
		obstacle = unproven(result.LowCoverage, "cases", "Some bad sites were not tested, so the grade may be worse.",
			describeOpen(open), remedy)
	}
	if obstacle != nil {
		res.Findings = append(res.Findings, *obstacle)
		if grade := res.Grade; grade.Safety == result.GradeA {
			grade.Safety = result.Ungraded
		} else if grade.Safety != result.GradeF {
			grade.Safety, grade.AtBest = result.Ungraded, grade.Safety
		}
	}
	res.Conclude()
	return res
}

// describeOpen lists untested cases, and gives each reason once.
func describeOpen(open []result.Case) string {
	var reasons []string
	ids := map[string][]string{}
	for _, c := range open {
		if ids[c.Evidence] == nil {
			reasons = append(reasons, c.Evidence)
		}
		ids[c.Evidence] = append(ids[c.Evidence], c.ID)
	}
	for i, reason := range reasons {
		reasons[i] = strings.Join(ids[reason], ", ") + ": " + reason
	}
	return strings.Join(reasons, "; ")
}

// otherFindings returns what a case shows that has no part in the safety grade.
func (g *grader) otherFindings(c result.Case) []result.Finding {
	i := slices.IndexFunc(features, func(f feature) bool { return f.id == c.ID })
	switch {
	case i >= 0 && c.Outcome == result.CaseBroken:
		return []result.Finding{features[i].finding(g.causes[c.ID], c.Evidence)}
	case c.ID == eicar && c.Outcome == result.CasePassedOn:
		return []result.Finding{{
			ID: "content-not-inspected", Severity: result.SeverityFail,
			Title:    "The firewall decrypts downloads and lets a test virus through.",
			Evidence: c.Evidence + "; real malware would too",
			Remedy:   "apply a virus scanner to the rule that allows decrypted traffic",
		}}
	}
	return nil
}

func (g *grader) result(obstacle *result.Finding) *result.Result {
	res := g.conclude(obstacle)
	res.Subject.Firewall = record.FirewallName(g.Client.Path.String())
	if g.control != nil && g.control.decrypted() {
		res.Subject.CA, _ = probe.Describe(g.control.leaf())
	}
	return res
}
