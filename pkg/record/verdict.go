package record

import (
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// Verdict says which engines can replay a URL.
type Verdict string

// The verdicts of a baseline.
const (
	VerdictBoth    Verdict = "both"
	VerdictBrowser Verdict = "browser"
	VerdictStealth Verdict = "stealth"
	VerdictOrigin  Verdict = "origin"
	VerdictSkip    Verdict = "skip"
	VerdictUnknown Verdict = "unknown"
)

// PVI is the baseline: the URL on the open internet.
type PVI struct {
	Verdict Verdict `json:"verdict"`
	Reason  string  `json:"reason,omitzero"` // the skip reason, with VerdictSkip and VerdictUnknown
	Detail  string  `json:"detail,omitzero"`
	Forced  bool    `json:"forced,omitzero"` // kept in spite of Reason
	// Refused says what each engine met that the site turned away, such as "http: challenge cloudflare".
	Refused []string `json:"refused,omitempty"`
	Visit

	Unknown jsontext.Value `json:",embed"`
}

// Usable reports whether the baseline leaves its URL to later stages.
func (p *PVI) Usable() bool { return p.Reason == "" || p.Forced }

// Outcome says what the firewall did to a URL.
type Outcome string

// The outcomes of a visit through the firewall.
const (
	OutcomeOK          Outcome = "ok"
	OutcomeBlocked     Outcome = "blocked"
	OutcomeTLSError    Outcome = "tls-error"
	OutcomeUnreachable Outcome = "unreachable"
	OutcomeChanged     Outcome = "changed"
)

// PVP is the URL through the firewall, compared with the baseline.
type PVP struct {
	Outcome  Outcome  `json:"outcome"`
	Evidence string   `json:"evidence,omitzero"`
	Issue    bool     `json:"issue,omitzero"`   // it counts towards the issue ratio
	Decrypt  Mode     `json:"decrypt,omitzero"` // empty where no hop used TLS
	Basis    string   `json:"basis,omitzero"`
	DeltaMS  *float64 `json:"delta_ms,omitzero"` // time added to the baseline's; nil where they cannot be compared
	Paired   bool     `json:"paired,omitzero"`   // DeltaMS comes from paired visits; else it is rough

	Cause      string   `json:"cause,omitzero"` // a stable word for why the outcome is not ok
	Remedy     string   `json:"remedy,omitzero"`
	Exclude    string   `json:"exclude,omitzero"`   // the host that a decryption exclusion would mend
	Flaky      string   `json:"flaky,omitzero"`     // what the first try met, which the second did not confirm
	Expected   bool     `json:"expected,omitzero"`  // an expect rule intends this outcome or bypass
	Violation  string   `json:"violation,omitzero"` // how an expect rule failed
	Downgrades []string `json:"downgrades,omitempty"`
	Cached     bool     `json:"cached,omitzero"` // a cache on the firewall's path answered

	TestOnly bool      `json:"test_only,omitzero"` // it was tested, though an earlier skip keeps it out of plans
	Findings []Finding `json:"findings,omitempty"`
	Checked  []string  `json:"checked,omitempty"` // the checks that were made, besides those that every run makes
	Visit

	Unknown jsontext.Value `json:",embed"`
}

// ObservedOrigin reports whether the record is a bare https origin from users' traffic, which
// is worth replaying even if it has no public page.
func (r *Record) ObservedOrigin() bool {
	rest, secure := strings.CutPrefix(r.URL, "https://")
	_, path, _ := strings.Cut(rest, "/")
	return secure && path == "" && r.Observed()
}
