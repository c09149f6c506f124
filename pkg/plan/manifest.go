package plan

import (
	"net/netip"
	"time"

	"pure.example/pure/pkg/browser"
	"pure.example/pure/pkg/record"
)

// Format is the version of a plan's folder.
const Format = 1

// Manifest is plan.json. It holds nothing that differs between two identical calls.
type Manifest struct {
	Format int               `json:"format"`
	ID     string            `json:"id"` // the SHA-256 of this manifest with an empty id
	Mode   string            `json:"mode"`
	Scope  string            `json:"scope"`
	TestID string            `json:"test_id,omitzero"`
	Labels map[string]string `json:"labels"`
	Flags  []string          `json:"flags"` // its own, and those of every stage behind it

	URLs     int64     `json:"urls"`
	Sites    int       `json:"sites"`
	AsOf     time.Time `json:"as_of,omitzero"` // of the oldest evidence
	Load     Load      `json:"load"`
	Coverage Coverage  `json:"coverage"`

	Thresholds *Thresholds `json:"thresholds,omitzero"` // nil stands for the defaults

	UserAgent    string                           `json:"user_agent"` // as the checks sent it
	Browsers     map[record.Verdict]browser.Setup `json:"browsers"`   // as the baseline had them
	BrowserFlags []string                         `json:"browser_flags"`
	Proxy        bool                             `json:"proxy"` // the checks used one, so the engines must
	PersonaNets  []netip.Prefix                   `json:"persona_nets"`
	ClosedNets   []netip.Prefix                   `json:"closed_nets"` // neither public nor allowed

	Provenance Provenance `json:"provenance"`
}

// Provenance names all that a plan was made from.
type Provenance struct {
	Steps          []record.Step     `json:"steps"`
	Lists          []record.List     `json:"lists"`
	Settings       map[string]string `json:"settings"` // by config key
	SettingsDigest string            `json:"settings_digest"`
	Records        string            `json:"records"` // the digest of the planned records, without their plan section
	Weights        string            `json:"weights"` // the digest of their weights, one a line
	Files          map[string]string `json:"files"`   // the digests of the targets and the scripts
}

// Target is one URL as the engines take it.
type Target struct {
	Requests []Request         `json:"requests"`         // the URL, then the redirects that were checked
	Until    int64             `json:"until"`            // its slots run from the previous target's Until
	Browser  record.Verdict    `json:"browser,omitzero"` // the setup that it needs, if any
	Hosts    map[string]string `json:"hosts"`            // all that were checked for it, with their sites
}

// Request is one request of a target.
type Request struct {
	URL    string `json:"url"`
	Host   string `json:"host"`
	Status int    `json:"status,omitzero"` // 0 where there is no baseline
}

// Receipt is receipt.json: what differs between two identical calls.
type Receipt struct {
	Plan      string    `json:"plan"`
	At        time.Time `json:"at"`
	Operator  string    `json:"operator"`
	AuditHead AuditHead `json:"audit_head"`
}

// AuditHead names the audit entry that stored a plan.
type AuditHead struct {
	Seq  uint64 `json:"seq"`
	Hash string `json:"hash"`
}

// Armed is armed.json. A production plan's scripts start only while it is there, request only
// its hosts, and stop when it expires.
type Armed struct {
	Plan      string    `json:"plan"`
	Isolation string    `json:"isolation"`
	Expires   time.Time `json:"expires"`
	Hosts     []string  `json:"hosts"`
}

// Step returns the trail entry that stands for the plan.
func (m *Manifest) Step() record.Step {
	return record.Step{Stage: record.StagePlan, Snapshot: m.ID, Of: m.URLs, Scope: m.Scope, Flags: m.Flags}
}
