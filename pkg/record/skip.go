package record

import (
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

// Reasons for a skip. Scripts match on these words.
const (
	ReasonUnsafe      = "unsafe"      // a replay could do harm: the detail says why
	ReasonInternal    = "internal"    // a name that must not reach an external resolver
	ReasonCover       = "ech"         // a name that only stood in for sites hidden by ECH
	ReasonAddress     = "address"     // not a public address
	ReasonPersona     = "persona"     // a persona's address or certificate; plan and apply refuse
	ReasonWAF         = "waf"         // any bot defence
	ReasonLogin       = "login"       // a login wall
	ReasonStatus      = "status"      // an error status
	ReasonParked      = "parked"      // a parked domain
	ReasonErrorPage   = "error-page"  // an error or a server's default page, under a good status
	ReasonNoBrowser   = "no-browser"  // it needs Chromium, and there is none
	ReasonTLS         = "tls"         // a bad certificate or a failed handshake
	ReasonUnreachable = "unreachable" // no answer
	ReasonBlocked     = "blocked"     // the firewall refused it
	ReasonChanged     = "changed"     // through the firewall it is another page
	ReasonIssueRatio  = "issue-ratio" // too much of the run failed; plan and apply refuse
)

// Skip says why later stages leave a record alone.
type Skip struct {
	By     string `json:"by"`
	Reason string `json:"reason"`
	Detail string `json:"detail,omitzero"`

	Unknown jsontext.Value `json:",embed"`
}

// SetSkip skips the record, unless it is skipped already: no stage replaces another's skip.
func (r *Record) SetSkip(by, reason, detail string) {
	if r.Skip == nil {
		r.Skip = &Skip{By: by, Reason: reason, Detail: detail}
	}
}

// visitOrder holds the stages that fetch, in the order of a pipeline.
var visitOrder = []string{StagePVI, StagePVP}

// Begin readies the record for a run of stage, one of StagePVI and StagePVP, by removing that
// stage's section and skip. It reports whether the stage may fetch the record, which only an
// earlier stage's skip forbids.
func (r *Record) Begin(stage string) (fetch bool) {
	if r.Skip != nil && r.Skip.By == stage {
		r.Skip = nil
	}
	r.Diff, r.Cost = nil, nil
	r.Plan = nil // a plan vouches only for the evidence that it was made from
	if stage == StagePVI {
		r.PVI = nil
	} else {
		r.PVP = nil
		// The old skip may have hidden one that a later run of pvi could not set.
		if r.PVI != nil && r.PVI.Reason != "" && !r.PVI.Forced {
			r.SetSkip(StagePVI, r.PVI.Reason, r.PVI.Detail)
		}
	}
	return r.Skip == nil || slices.Index(visitOrder, r.Skip.By) > slices.Index(visitOrder, stage)
}
