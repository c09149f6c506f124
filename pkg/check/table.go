// Package check holds the checks that compare a visit through the firewall with its baseline, beyond
// whether the URL works at all. Each has a file of its own and a line in All.
package check

import (
	"cmp"
	"context"

	"pure.example/pure/pkg/browser"
	"pure.example/pure/pkg/fetch"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/result"
)

// All is the table of checks, in the order of their findings.
var All = []Check{
	hiddenCertificate,
	forgedChain,
	caExpiring,
	body,
	stream,
	ranges,
	grpc,
	parts,
	websocket, // after parts, which finds the sockets of a page
	downgrade,
	cache,
	latency,
	proxyAvoided,
}

// Check is one kind of finding, and how to look for it. Only Judge is required of the functions.
type Check struct {
	ID       string          // of its findings; scripts match on it
	Severity result.Severity // of a finding that names none
	Wording
	ByCause map[string]Wording // where a cause has its own

	// Explains reports whether a failure or another status is this check's to report. The outcome is then ok.
	Explains func(baseline, v *record.Visit) bool
	// Applies reports whether the check can be made, given the visit that has just ended.
	Applies func(Tools, *record.Record, *record.Visit) bool
	// Observe makes requests of its own, on both paths. Its result is stored as JSON in Visit.Checks,
	// so it must hold no secret. An error ends the run: a site's failure belongs in the result.
	Observe func(context.Context, Tools, *record.Record, *record.Visit) (any, error)
	// Measure writes a field of the pvp section for a URL that works. It is for the checks that store
	// format 1 had: their Judge reads that field alone, so that stored records get the findings too.
	Measure func(record.Pair)
	// Judge does no I/O. Its findings need no id.
	Judge func(record.Pair) []record.Finding
	// Confirm is asked once Judge has found something. If it returns false, the findings are dropped.
	Confirm func(context.Context, Tools, *record.Record, record.Pair) bool

	Standalone bool           // it is made even if the baseline lacks its observation
	TakesOver  bool           // where the URL fails, a failing finding gives the cause and stands for the outcome
	Exclude    bool           // and a decryption exclusion then mends it
	Outcome    record.Outcome // that such a finding sets, if any

	Unlisted bool          // the record has the measured field, and does not list the finding
	Change   record.Change // what diff reports when a URL that still works gains a cause
}

// Wording is what a result says of a finding. The title has a %s for its URLs.
type Wording struct{ Title, Remedy string }

// Tools is what a check can make requests with.
type Tools struct {
	Client  *fetch.Client // on the path of the running stage
	Browser *browser.Browser
	Control *fetch.Client // on the baseline's path, while the firewall's is tested; may be nil
	Run     *record.Run

	Firewall    bool                   // the path leads through the firewall
	Deep        bool                   // checks may make requests of their own
	Thorough    bool                   // every check is made on every URL
	Page        bool                   // this URL is one of those to load whole
	Body        []byte                 // the start of the visit's last response
	MeantToFail func(host string) bool // whether an expect rule blocks a host; may be nil
}

// WordingOf returns the wording of a check's finding, or the zero Wording if no check has the id.
func WordingOf(id, cause string) Wording {
	for _, c := range All {
		if c.ID == id {
			return cmp.Or(c.ByCause[cause], c.Wording)
		}
	}
	return Wording{}
}
