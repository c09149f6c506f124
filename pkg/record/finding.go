package record

import (
	"fmt"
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

// AllFindings returns the listed findings. Records of store format 1 list none, and get those that
// follow from their other fields.
func (p *PVP) AllFindings() []Finding {
	if len(p.Findings) > 0 {
		return p.Findings
	}
	return p.ImpliedFindings()
}

// ImpliedFindings returns the findings that follow from the outcome, the violation, the downgrades
// and the added latency.
func (p *PVP) ImpliedFindings() (found []Finding) {
	if p.Failed() {
		found = append(found, Finding{string(p.Outcome), result.SeverityFail, p.Cause, p.Evidence})
	}
	if p.Violation != "" {
		found = append(found, Finding{result.RuleViolated, result.SeverityFail, "", p.Violation})
	}
	for _, name := range p.Downgrades {
		found = append(found, Finding{result.Downgrade, result.SeverityWarn, name, downgradeEvidence[name]})
	}
	if p.DeltaMS != nil && *p.DeltaMS >= SlowMS && !p.Cached {
		evidence := fmt.Sprintf("%+.0f ms against the baseline", *p.DeltaMS)
		found = append(found, Finding{result.Slow, result.SeverityWarn, "", evidence})
	}
	return found
}

// The downgrades. Scripts match on these words.
const (
	DowngradeHTTP2       = "http2"
	DowngradeTLS         = "tls-version"
	DowngradePostQuantum = "post-quantum"
	DowngradeHTTP3       = "http3-blocked"
	DowngradeHTTP3Open   = "http3-undecrypted"
)

var downgradeEvidence = map[string]string{
	DowngradeHTTP2:       "HTTP/2 became HTTP/1.1",
	DowngradeTLS:         "the TLS version is lower than in the baseline",
	DowngradePostQuantum: "the key exchange is no longer post-quantum",
	DowngradeHTTP3:       "HTTP/3 worked in the baseline, and now fails",
	DowngradeHTTP3Open:   "HTTP/3 passes undecrypted, while TCP is decrypted",
}
