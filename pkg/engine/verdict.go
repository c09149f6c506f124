package engine

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/result"
)

// ErrCommandFailed marks the error of a load's command that exited with a failure.
var ErrCommandFailed = errors.New("failed")

// Conclude adds the load and the run's own findings to res, which holds the watch's verdict on a
// test that ended with err. It returns err together with the faults of the load.
func (ref *Reference) Conclude(res *record.TestResult, o Outcome, watch *result.Watch, err error) error {
	res.Result = &result.Result{Watch: watch}
	if o.Summary != nil {
		res.Result.Load = &o.Summary.Load
	}
	findings := ref.Judge(o)
	faults := slices.DeleteFunc(slices.Clone(findings), func(f result.Finding) bool { return !f.Severity.Decisive() })

	// An engine exits with an error when its load fails, which the load's own finding explains.
	onlyCommand := res.Reason == "" && errors.Is(err, ErrCommandFailed) && fault.ExitCode(err) == fault.ExitFailed
	if err != nil && (!onlyCommand || len(faults) == 0) {
		findings = slices.Insert(findings, 0, errorFinding(res, err, onlyCommand))
	}
	for _, f := range faults {
		switch {
		case f.Severity == result.SeverityFail && res.Verdict != record.TestInvalid:
			res.Verdict, res.Reason = record.TestInvalid, f.ID+": "+f.Evidence
		case res.Reason == "":
			res.Verdict, res.Reason = record.TestUnproven, f.ID+": "+f.Evidence
		}
		hint := strings.ToUpper(f.Remedy[:1]) + f.Remedy[1:]
		err = errors.Join(err, fault.Unexpectedf("%s: %s", f.ID, f.Evidence).WithHint("%s", hint))
	}
	res.Result.Findings = findings
	return err
}

// errorFinding sets the verdict of a test that ended with err, and returns its finding.
func errorFinding(res *record.TestResult, err error, commandFailed bool) result.Finding {
	message, hint := fault.Split(err)
	if hint != "" { // a remedy is one line, and begins in lower case
		hint = strings.ToLower(hint[:1]) + strings.ReplaceAll(hint[1:], "\n", " ")
	}
	if res.Reason == "" {
		res.Verdict, res.Reason = record.TestUnproven, message
		if fault.ExitCode(err) == fault.ExitUnexpected {
			res.Verdict = record.TestInvalid
		}
	}
	// The first line is the reason, and any others list the items that it concerns.
	evidence := strings.ToValidUTF8(res.Reason, "?")
	reason, _, _ := strings.Cut(evidence, "\n")
	reason = strings.TrimSuffix(reason, ":")
	res.Reason = reason
	f := result.Finding{
		ID:       result.RunInvalid,
		Severity: result.SeverityFail,
		Evidence: strings.ReplaceAll(evidence, "\n", " "),
	}
	switch {
	case commandFailed:
		f.Title, f.Remedy = "The load's command failed.", "read the command's own output, then run the test again"
	case res.Verdict == record.TestInvalid:
		f.Title = "The test is invalid: " + reason + "."
		f.Remedy = cmp.Or(hint, "find what changed on the firewall or the bench, then run the test again")
	default:
		f.ID, f.Severity = result.RunUnproven, result.SeverityUnproven
		f.Title = "The test is unproven: " + reason + "."
		f.Remedy = cmp.Or(hint, "check the path with pure probe-decrypt, then run the test again to its end")
	}
	return f
}
