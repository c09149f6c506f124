package diff

import (
	"fmt"
	"slices"
	"strings"

	"pure.example/pure/pkg/result"
)

// Grades returns a line for each change between two gradings, and what keeps them from being all clear.
func Grades(was, is *result.Grade) (lines []string, found []result.Finding) {
	var worse, lost []string
	for _, old := range was.Cases {
		now := result.Case{Outcome: result.CaseUntested}
		if i := slices.IndexFunc(is.Cases, func(c result.Case) bool { return c.ID == old.ID }); i >= 0 {
			now = is.Cases[i]
		}
		if now.Outcome == old.Outcome {
			continue
		}
		line := fmt.Sprintf("%s: was %s, is %s", old.ID, old.Outcome, now.Outcome)
		lines = append(lines, line)
		switch {
		case !old.Tested():
		case !now.Tested():
			lost = append(lost, old.ID)
		case slices.Index(result.CaseOutcomes, now.Outcome) < slices.Index(result.CaseOutcomes, old.Outcome):
			worse = append(worse, line)
		}
	}
	title := fmt.Sprintf("The grade was %s, and is %s.", was, is)
	fell := was.Safety != result.Ungraded && is.Best() > was.Safety
	if fell {
		title = fmt.Sprintf("The grade fell from %s to %s.", was, is)
	}
	lines = append(lines, title)
	if !fell {
		title = result.Counted(len(worse), "case") + " of the grading got worse."
	}
	if fell || len(worse) > 0 {
		found = append(found, result.Finding{
			ID: result.Regression, Cause: "grade", Severity: result.SeverityFail, Title: title,
			Evidence: strings.Join(worse, "; "), Remedy: "undo the change to the firewall, or follow the grading's remedies",
		})
	}
	if len(lost) > 0 || is.Safety == result.Ungraded || was.Safety == result.Ungraded {
		found = append(found, result.Finding{
			ID: result.LowCoverage, Cause: "comparison", Severity: result.SeverityUnproven,
			Title: "One of the two gradings is incomplete.", Evidence: strings.Join(lost, ", "),
			Remedy: "mend what it names, and grade again with the same flags",
		})
	}
	return lines, found
}
