package record

import (
	"fmt"
	"slices"

	"pure.example/pure/pkg/result"
)

var runFindings = []string{result.Overloaded, result.NoLoad, result.RunInvalid, result.RunUnproven}

// AddTo gives res what the run itself showed, apart from the check of its URLs, and concludes res again.
func (t *TestResult) AddTo(res *result.Result) {
	var found []result.Finding
	if t.Result != nil {
		res.Load, res.Watch = t.Result.Load, t.Result.Watch
		found = slices.DeleteFunc(slices.Clone(t.Result.Findings), func(f result.Finding) bool {
			return !slices.Contains(runFindings, f.ID)
		})
	}
	if t.Ended.After(res.Subject.Ended) {
		res.Subject.Ended = t.Ended
	}
	decisive := func(f result.Finding) bool { return f.Severity.Decisive() }
	if !slices.ContainsFunc(found, decisive) {
		found = append(found, t.impliedFindings()...)
	}
	res.Conclude(found...)
}

// impliedFindings returns what the verdict and the exit code say, which is all that format 1 has.
func (t *TestResult) impliedFindings() []result.Finding {
	f := result.Finding{
		ID: result.RunInvalid, Severity: result.SeverityFail, Title: "The load test is invalid.",
		Evidence: t.Reason, Remedy: "mend what the evidence names, and run the test again",
	}
	switch {
	case t.Verdict == TestUnproven:
		f.ID, f.Severity, f.Title = result.RunUnproven, result.SeverityUnproven, "The load test is unproven."
	case t.Verdict != TestValid:
	case t.Exit != 0:
		f.Evidence = fmt.Sprintf("the decrypt mode held, but run ended with exit %d", t.Exit)
	case t.Result == nil:
		f.ID, f.Severity, f.Title = result.NoLoad, result.SeverityWarn, "The test's load was not judged."
		f.Evidence, f.Remedy = "its result.json has no figures of the load", "run the test again"
	default:
		return nil
	}
	return []result.Finding{f}
}
