package result

import (
	"cmp"
	"slices"
	"time"
)

// Severity says what a finding does to the verdict.
type Severity string

// The severities. Only the first two change the verdict.
const (
	SeverityFail     Severity = "fail"
	SeverityUnproven Severity = "unproven"
	SeverityWarn     Severity = "warn"
	SeverityNote     Severity = "note"
)

var severities = []Severity{SeverityFail, SeverityUnproven, SeverityWarn, SeverityNote}

// Valid reports whether s is one of the severities.
func (s Severity) Valid() bool { return slices.Contains(severities, s) }

// OrFail returns s, or SeverityFail if s is not valid: a finding that does not say how grave it is must not pass.
func (s Severity) OrFail() Severity {
	if !s.Valid() {
		return SeverityFail
	}
	return s
}

// Decisive reports whether a finding of this severity keeps the verdict from being a pass.
func (s Severity) Decisive() bool { return s != SeverityWarn && s != SeverityNote }

// Compare orders severities, the gravest first. An unknown one comes before all.
func (s Severity) Compare(other Severity) int {
	return cmp.Compare(slices.Index(severities, s), slices.Index(severities, other))
}

// The ids of findings. Scripts match on these words.
const (
	Blocked           = "blocked"
	TLSError          = "tls-error"
	Unreachable       = "unreachable"
	Changed           = "changed"
	RuleViolated      = "rule-violated"
	NothingDecrypted  = "nothing-decrypted"
	Regression        = "regression"
	Overloaded        = "overloaded"
	RunInvalid        = "run-invalid"
	Portal            = "portal"
	ClientLacksCA     = "client-lacks-ca"
	Pinned            = "pinned"
	FirewallResources = "firewall-resources"
	NoBaseline        = "no-baseline"
	NoFirewall        = "no-firewall"
	LowCoverage       = "low-coverage"
	RuleUntested      = "rule-untested"
	NoLoad            = "no-load"
	RunUnproven       = "run-unproven"
	Flaky             = "flaky"
	Bypassed          = "bypassed"
	SiteDown          = "site-down"
)

// Finding is one thing that is wrong, or that limits what a run proves.
type Finding struct {
	ID        string   `json:"id"`
	Severity  Severity `json:"severity"`
	Cause     string   `json:"cause,omitzero"`
	Title     string   `json:"title"`               // a whole sentence, fit to be the headline
	Hosts     []string `json:"hosts"`               // the busiest first
	MoreHosts int      `json:"more_hosts,omitzero"` // beyond those that are listed
	URLs      int      `json:"urls"`
	Clients   int      `json:"clients"` // of the busiest URL: counts overlap, so the largest is all that is sure
	Evidence  string   `json:"evidence"`
	Remedy    string   `json:"remedy"`
	Reproduce string   `json:"reproduce,omitzero"` // a shell command

	FirstSeen time.Time `json:"first_seen,omitzero"` // the start of the unbroken series of stored runs that have it
	New       bool      `json:"new,omitzero"`        // the previous run lacked it, or had it for fewer URLs or other hosts
	NewHosts  []string  `json:"new_hosts,omitempty"` // of a finding that the previous run had too
}

// NothingTested is the finding of a result that rests on no URL.
func NothingTested() Finding {
	return Finding{
		ID: LowCoverage, Severity: SeverityUnproven, Title: "No URL was tested through the firewall.",
		Evidence: "no record has a pvp result that says anything about the firewall",
		Remedy:   "put the records through pure pvi | pure pvp; where they have been, each record's skip.detail says why",
	}
}

// maxHosts is how many hosts a finding lists. The records have all.
const maxHosts = 1000

// SetHosts lists the first of hosts, and counts the rest.
func (f *Finding) SetHosts(hosts []string) {
	f.Hosts, f.MoreHosts = hosts[:min(len(hosts), maxHosts)], max(len(hosts)-maxHosts, 0)
}
