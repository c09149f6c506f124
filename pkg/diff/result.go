package diff

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"pure.example/pure/pkg/check"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/result"
)

// Section returns the comparison as a result holds it.
func (c *Comparison) Section() *result.Changes {
	section := &result.Changes{
		Compared: c.Compared, Added: c.Added, Share: result.FloorShare(c.Share),
		Kinds: map[string]int{}, MedianShiftMS: math.Round(c.MedianShift*10) / 10,
	}
	worse := map[string]bool{}
	for _, r := range c.Changes {
		section.Kinds[string(r.Diff.Change)]++
		if r.Diff.Regression {
			worse[r.Key] = true
		}
	}
	section.Regressions = len(worse)
	return section
}

// Findings returns what keeps the comparison from being all clear.
func (c *Comparison) Findings(minCoverage float64) (found []result.Finding) {
	section, found := c.Section(), slices.Clone(c.costFindings)
	if section.Regressions > 0 {
		found = append(found, c.regression(section.Regressions))
	}
	if section.Share < minCoverage {
		gone := section.Kinds[string(record.ChangeGone)]
		found = append(found, result.Finding{
			ID: result.LowCoverage, Severity: result.SeverityUnproven, Cause: "comparison", URLs: gone,
			Title: fmt.Sprintf("Only %s of the earlier run could be compared.", result.Percent(section.Share)),
			Evidence: fmt.Sprintf("the new run lacks or did not test %s, and at least %s is needed",
				result.Counted(gone, "URL"), result.Percent(minCoverage)),
			Remedy: "run pvp on all the URLs of the earlier run, or accept less with --min-coverage",
		})
	}
	return found
}

func (c *Comparison) regression(urls int) result.Finding {
	f := result.Finding{
		ID: result.Regression, Severity: result.SeverityFail, URLs: urls,
		Title:  fmt.Sprintf("%d of %s got worse since the earlier run.", urls, result.Counted(c.Compared, "URL")),
		Remedy: "undo the change to the firewall, or add expect rules for what the policy intends",
	}
	counts, named := map[string]int{}, map[string]bool{}
	var hosts []string
	for _, r := range c.Changes {
		if !r.Diff.Regression {
			continue
		}
		counts[string(r.Diff.Change)]++
		f.Clients = max(f.Clients, r.Clients)
		if !named[r.Host] {
			named[r.Host], hosts = true, append(hosts, r.Host)
		}
	}
	f.Evidence = result.Figures(counts)
	f.SetHosts(hosts)
	return f
}

// compareFindings reports the failing findings and the causes that the earlier run did not have.
func (d *Differ) compareFindings(old *earlier, r *record.Record) {
	p, findings := r.PVP, check.Findings(r)
	for _, f := range findings {
		switch {
		case f.Severity != result.SeverityFail, slices.Contains(old.failures, f.ID):
		// With the same outcome and modes, only the rules can have changed.
		case f.ID == result.RuleViolated:
		case f.ID == string(p.Outcome):
			if p.Outcome == old.outcome && !old.expected {
				d.add(r, record.ChangeFinding, true, "none", f.ID)
			}
		case slices.Contains(old.checked, f.ID):
			d.add(r, record.ChangeFinding, true, "none", f.ID)
		}
	}
	if p.Outcome != record.OutcomeOK || old.outcome != record.OutcomeOK {
		return
	}
	for _, c := range check.All {
		was, is := causesOf(old.findings, c.ID), causesOf(findings, c.ID)
		if c.Change != "" && slices.ContainsFunc(is, func(name string) bool { return !slices.Contains(was, name) }) {
			d.add(r, c.Change, true, listed(was), listed(is))
		}
	}
}

func causesOf(findings []record.Finding, id string) (causes []string) {
	for _, f := range findings {
		if f.ID == id {
			causes = append(causes, f.Cause)
		}
	}
	return causes
}

func listed(names []string) string { return cmp.Or(strings.Join(names, " "), "none") }
