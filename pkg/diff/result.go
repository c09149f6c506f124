package diff

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/result"
	"pure.example/pure/pkg/stats"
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
		Kinds: maps.Clone(c.totals.kinds), MedianShiftMS: stats.Round(c.MedianShift, 1),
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

// RegressionRemedy says what to do about a change for the worse.
const RegressionRemedy = "undo the change to the firewall, or add expect rules for what the policy intends"

// RegressionTitle words the finding that sums up the changes for the worse.
func RegressionTitle(worse, compared int) string {
	return fmt.Sprintf("%d of %s got worse since the earlier run.", worse, result.Counted(compared, "URL"))
}

func (c *Comparison) regression(urls int) result.Finding {
	f := result.Finding{
		ID: result.Regression, Severity: result.SeverityFail, URLs: urls,
		Title:  RegressionTitle(urls, c.Compared),
		Remedy: RegressionRemedy,
	}
	ranks := c.totals.worseHosts
	hosts := slices.SortedFunc(maps.Keys(ranks), func(a, b string) int { return ranks[a].compare(ranks[b]) })
	f.Clients, f.Evidence = int(ranks[hosts[0]].clients), result.Figures(c.totals.worseKinds)
	f.SetHosts(hosts)
	return f
}
