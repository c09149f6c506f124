package diff

import (
	"fmt"
	"slices"
	"strings"

	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/result"
	"pure.example/pure/pkg/summary"
)

// leastCostChange is how many milliseconds must lie between two intervals. A machine drifts by less between runs.
const leastCostChange = 1

// Costs returns a line for each change between two costs, and what keeps them from being all clear.
// A figure has changed only if its two intervals lie apart.
func Costs(was, is *result.Result) (lines []string, found []result.Finding) {
	before, now := figures(was.Cost), figures(is.Cost)
	var worse, doubts []string
	for _, old := range before {
		i := slices.IndexFunc(now, func(p result.Phase) bool { return p.Name == old.Name })
		if i < 0 || old.Rough || now[i].Rough {
			continue
		}
		line := fmt.Sprintf("%s: was %s, is %s", old.Name, old.Interval, now[i].Interval)
		if now[i].Low > old.High+leastCostChange {
			lines, worse = append(lines, line+": slower"), append(worse, line)
		} else if now[i].High < old.Low-leastCostChange {
			lines = append(lines, line+": faster")
		}
	}
	if len(worse) > 0 {
		found = append(found, result.Finding{
			ID: result.Regression, Cause: "cost", Severity: result.SeverityFail, Title: "The firewall's cost has risen.",
			Evidence: worse[0], Remedy: "undo the change to the firewall, or look at its load",
		})
	}
	for _, res := range []*result.Result{was, is} {
		if i := slices.IndexFunc(res.Findings, undermines); i >= 0 {
			doubts = append(doubts, res.Findings[i].Title)
		}
	}
	if len(doubts) > 0 || len(before) == 0 || len(now) == 0 {
		return lines, append(found, result.Finding{
			ID: result.LowCoverage, Cause: "comparison", Severity: result.SeverityUnproven,
			Title: "One of the two costs is unproven.", Evidence: strings.Join(slices.Compact(doubts), " "),
			Remedy: "mend what it names, and run pure cost again on the same URLs",
		})
	}
	if len(lines) == 0 {
		lines = []string{fmt.Sprintf("No cost changed beyond its interval: the first byte was delayed by %s, and is by %s.",
			was.Cost.FirstByte, is.Cost.FirstByte)}
	}
	return lines, found
}

// undermines reports whether a finding keeps a cost from being compared. A budget has no bearing on that.
func undermines(f result.Finding) bool {
	return f.Severity == result.SeverityUnproven && f.ID != result.OverBudget || f.ID == result.NothingDecrypted
}

// figures returns every delay that is the firewall's, with a name that says which. c may be nil.
func figures(c *result.Cost) (all []result.Phase) {
	if c == nil {
		return nil
	}
	for _, row := range c.Rows() {
		for _, phase := range row.Phases() {
			if row.Delays != c.Control {
				all = append(all, result.Phase{Name: row.Name + ", " + phase.Name, Interval: phase.Interval})
			}
		}
	}
	return all
}

// costRun works out the cost that a run's records hold.
type costRun struct {
	minCoverage float64
	sum         *summary.Builder // nil while no record has one
}

func (c *costRun) add(r *record.Record) error {
	if r.Cost == nil {
		return nil
	}
	if c.sum == nil {
		c.sum = summary.New(result.Subject{}, c.minCoverage)
	}
	timed := *r
	timed.PVP = nil // its findings are compared URL by URL
	return c.sum.Add(&timed)
}
