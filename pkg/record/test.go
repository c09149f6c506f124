package record

import (
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"pure.example/pure/pkg/result"
)

// What the last run leaves in a plan's folder, outside the checksums.
const (
	FileResult = "result.json" // a TestResult
	FileReport = "report.html"
)

// The verdicts of a test.
const (
	TestValid    = "valid"
	TestInvalid  = "invalid"
	TestUnproven = "unproven" // samples are missing
)

// The phases of a test.
const (
	PhaseBefore = "before"
	PhaseDuring = "during"
	PhaseAfter  = "after"
)

// TestResult is how a run of a plan ended.
type TestResult struct {
	Plan     string         `json:"plan"`
	Verdict  string         `json:"verdict"`
	Reason   string         `json:"reason,omitzero"` // why it is not valid
	Exit     int            `json:"exit"`
	Began    time.Time      `json:"began"`
	Ended    time.Time      `json:"ended"`
	Expect   Mode           `json:"expect"`
	Timeline []Sample       `json:"timeline"`
	Engine   jsontext.Value `json:"engine,omitzero"` // the engine's own summary

	// Result is the whole answer: the checked records, the load and the watch. Format 1 has none.
	Result *result.Result `json:"result,omitzero"`
}

// Sample is one handshake of a test's timeline.
type Sample struct {
	At     time.Time `json:"at"`
	Phase  string    `json:"phase"`
	Host   string    `json:"host"`
	Mode   Mode      `json:"mode"`
	Want   Mode      `json:"want,omitzero"`
	Basis  string    `json:"basis,omitzero"`
	Issuer string    `json:"issuer,omitzero"`
}
