package diff

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"pure.example/pure/pkg/check"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/result"
)

// rank orders changes: by clients, then by hits, then as the earlier run had them.
type rank struct {
	hits           int64
	clients, place int32
}

func (a rank) compare(b rank) int {
	return cmp.Or(cmp.Compare(b.clients, a.clients), cmp.Compare(b.hits, a.hits), cmp.Compare(a.place, b.place))
}

// totals counts the changes as they are found.
type totals struct {
	kinds, worseKinds map[string]int
	worseURLs         int
	worseHosts        map[string]rank // of each host's busiest URL
}

func newTotals() totals {
	return totals{kinds: map[string]int{}, worseKinds: map[string]int{}, worseHosts: map[string]rank{}}
}

func (t totals) add(r *record.Record, at rank) {
	t.kinds[string(r.Diff.Change)]++
	if !r.Diff.Regression {
		return
	}
	t.worseKinds[string(r.Diff.Change)]++
	if best, ok := t.worseHosts[r.Host]; !ok || at.compare(best) < 0 {
		t.worseHosts[strings.Clone(r.Host)] = at // the record's own text may be a part of its whole URL
	}
}

// Section returns the comparison as a result holds it.
func (c *Comparison) Section() *result.Changes {
	return &result.Changes{
		Compared: c.Compared, Added: c.Added, Share: result.FloorShare(c.Share), Regressions: c.totals.worseURLs,
		Kinds: maps.Clone(c.totals.kinds), MedianShiftMS: math.Round(c.MedianShift*10) / 10,
	}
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
	ranks := c.totals.worseHosts
	hosts := slices.SortedFunc(maps.Keys(ranks), func(a, b string) int { return ranks[a].compare(ranks[b]) })
	f.Clients, f.Evidence = int(ranks[hosts[0]].clients), result.Figures(c.totals.worseKinds)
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
