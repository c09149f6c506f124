package record

import (
	"slices"

	"pure.example/pure/pkg/result"
)

// SlowMS is the added latency from which a URL is called slow.
const SlowMS = 100

// Finding is one thing that the check of a URL found. The result groups them by id and cause.
type Finding struct {
	ID       string          `json:"id"`
	Severity result.Severity `json:"severity,omitzero"`
	Cause    string          `json:"cause,omitzero"`
	Evidence string          `json:"evidence"`
	Hosts    []string        `json:"hosts,omitempty"` // that it concerns, besides the record's own
}

// Tested reports whether the result says anything about the firewall. It does not where a safety
// rule stopped the visit, our own path failed, the site is down, or a portal answered.
func (p *PVP) Tested() bool {
	return p != nil && (p.Outcome == OutcomeOK || p.Issue || p.Expected || p.TestOnly) &&
		!p.Has(result.SiteDown) && !p.Has(result.Portal)
}

// Failed reports whether the outcome is one that the firewall's operator should mend.
func (p *PVP) Failed() bool {
	return p.Outcome != OutcomeOK && !p.Expected && (p.Issue || p.Cause != "")
}

// Has reports whether the record lists a finding with this id.
func (p *PVP) Has(id string) bool {
	return slices.ContainsFunc(p.Findings, func(f Finding) bool { return f.ID == id })
}

// ExplainedByCheck reports whether the cause is a check's id. That check's finding then stands for the outcome.
func (p *PVP) ExplainedByCheck() bool { return p.Cause != "" && slices.Contains(p.Checked, p.Cause) }

// OutcomeFindings returns the findings that follow from the outcome and from the expect rules.
func (p *PVP) OutcomeFindings() (found []Finding) {
	if p.Failed() && !p.ExplainedByCheck() {
		found = append(found,
			Finding{ID: string(p.Outcome), Severity: result.SeverityFail, Cause: p.Cause, Evidence: p.Evidence})
	}
	if p.Violation != "" {
		found = append(found, Finding{ID: result.RuleViolated, Severity: result.SeverityFail, Evidence: p.Violation})
	}
	return found
}
