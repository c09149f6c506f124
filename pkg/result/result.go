// Package result defines the answer of a run, and the one rule for its verdict. It does no I/O.
package result

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
)

// Verdict is the answer in one word.
type Verdict string

// The verdicts.
const (
	Pass     Verdict = "pass"
	Unproven Verdict = "unproven"
	Fail     Verdict = "fail"
)

// Result is what a run showed. Every summary, page and format is a view of it.
type Result struct {
	Verdict    Verdict    `json:"verdict"`
	Headline   string     `json:"headline"`
	Subject    Subject    `json:"subject"`
	Coverage   Coverage   `json:"coverage"`
	Decryption Decryption `json:"decryption"`
	Findings   []Finding  `json:"findings"`

	// These sections are present only if they were measured.
	Latency *Latency `json:"latency,omitzero"`
	Changes *Changes `json:"changes,omitzero"`
	Load    *Load    `json:"load,omitzero"`
	Watch   *Watch   `json:"watch,omitzero"`
	Grade   *Grade   `json:"grade,omitzero"`

	Cost     *Cost     `json:"cost,omitzero"`
	Capacity *Capacity `json:"capacity,omitzero"`
}

// Subject says what was tested, by whom and when.
type Subject struct {
	Firewall string            `json:"firewall"` // a proxy's URL, "interface NAME" or "direct"
	CA       string            `json:"ca"`       // the issuer of the firewall's certificates
	Scope    string            `json:"scope"`
	Operator string            `json:"operator"`
	TestID   string            `json:"test_id,omitzero"`
	Labels   map[string]string `json:"labels"`
	Began    time.Time         `json:"began,omitzero"`
	Ended    time.Time         `json:"ended,omitzero"`
}

// Coverage says how much of what was asked for went through the firewall. It counts URLs.
type Coverage struct {
	Wanted   int            `json:"wanted"`
	Tested   int            `json:"tested"`
	Share    float64        `json:"share"`             // weighed by hits, where there are any
	Untested map[string]int `json:"untested"`          // the wanted URLs that were not tested, by reason
	Withheld map[string]int `json:"withheld"`          // the URLs that are not wanted, by reason
	Expected int            `json:"expected,omitzero"` // the tested URLs that fail as an expect rule intends

	Pages         int `json:"pages,omitzero"`           // that were loaded whole
	PagesHTMLOnly int `json:"pages_html_only,omitzero"` // whose parts were checked without Chromium
	PartsWithheld int `json:"parts_withheld,omitzero"`  // by a safety rule, and so untested
}

// Reasons says why URLs were not tested, or nothing.
func (c Coverage) Reasons() string {
	var parts []string
	if len(c.Untested) > 0 {
		parts = append(parts, "untested: "+Figures(c.Untested))
	}
	if len(c.Withheld) > 0 {
		parts = append(parts, "withheld: "+Figures(c.Withheld))
	}
	return strings.Join(parts, "; ")
}

// Decryption counts the hosts that work over TLS, by decrypt mode.
type Decryption struct {
	Active int `json:"active"`
	Bypass int `json:"bypass"`
	Other  int `json:"other"` // mixed or unclassified
}

// Hosts returns how many hosts were counted.
func (d Decryption) Hosts() int { return d.Active + d.Bypass + d.Other }

// Spread is the middle and the tail of some durations, in milliseconds.
type Spread struct {
	Median float64 `json:"median"`
	P95    float64 `json:"p95"`
}

// Latency is the time that single visits through the firewall took beyond their baseline. It is rough.
type Latency struct {
	URLs    int    `json:"urls"`
	AddedMS Spread `json:"added_ms"`
}

// Changes is the comparison with an earlier run. It counts URLs.
type Changes struct {
	Compared      int            `json:"compared"`
	Added         int            `json:"added"`       // tested only in the new run
	Share         float64        `json:"share"`       // of the earlier run that was compared, weighed by hits
	Regressions   int            `json:"regressions"` // that got worse in at least one way
	Kinds         map[string]int `json:"kinds"`       // by kind of change
	MedianShiftMS float64        `json:"median_shift_ms"`

	Before Subject `json:"before,omitzero"` // the earlier run
}

// Load holds the figures of the engine's own summary.
type Load struct {
	Requests   int64  `json:"requests"`
	Failed     int64  `json:"failed"`
	Dropped    int64  `json:"dropped"`     // visits that were not started
	DurationMS Spread `json:"duration_ms"` // of a request, with its handshake

	Periods []LoadPeriod `json:"periods,omitempty"` // the load over time, where the engine gives it
}

// LoadPeriod holds the requests that began in one part of a run.
type LoadPeriod struct {
	At         time.Time `json:"at"`
	Seconds    int64     `json:"seconds"`
	Requests   int64     `json:"requests"`
	Failed     int64     `json:"failed"`
	DurationMS Spread    `json:"duration_ms"`
}

// Watch says how closely the decrypt mode was watched during the load.
type Watch struct {
	Hosts             int     `json:"hosts"`
	Samples           int     `json:"samples"`
	LongestGapSeconds float64 `json:"longest_gap_seconds"` // the longest time that could hide a change of mode

	LongestHostGapSeconds float64 `json:"longest_host_gap_seconds"` // the same for a change on one host alone
}

// Conclude adds findings, ranks them all, and sets the verdict and the headline.
func (r *Result) Conclude(findings ...Finding) {
	r.Findings = append(r.Findings, findings...)
	isCoverage := func(f Finding) bool { return f.ID == LowCoverage }
	// A grading that tested nothing has a finding that says why.
	explained := r.Grade != nil && slices.ContainsFunc(r.Findings, func(f Finding) bool { return f.Severity.Decisive() })
	if r.Coverage.Tested == 0 && !explained && !r.OnlyCapacity() && !slices.ContainsFunc(r.Findings, isCoverage) {
		r.Findings = append(r.Findings, NothingTested())
	}
	slices.SortStableFunc(r.Findings, func(a, b Finding) int {
		return cmp.Or(a.Severity.Compare(b.Severity), cmp.Compare(b.Clients, a.Clients), cmp.Compare(b.URLs, a.URLs))
	})
	r.Verdict, r.Headline = Pass, r.passHeadline()
	if len(r.Findings) == 0 {
		return
	}
	switch gravest := r.Findings[0]; gravest.Severity {
	case SeverityWarn, SeverityNote:
	case SeverityUnproven:
		r.Verdict, r.Headline = Unproven, gravest.Title
	default:
		r.Verdict, r.Headline = Fail, gravest.Title
	}
}

func (r *Result) passHeadline() string {
	if r.Cost != nil && r.Cost.FirstByte != nil && r.Latency == nil {
		return r.Cost.headline()
	}
	if r.OnlyCapacity() {
		return r.Capacity.headline()
	}
	if g := r.Grade; g != nil && r.Coverage.Wanted == len(g.Cases) {
		return fmt.Sprintf("The safety grade is %s; %d of %d cases were tested.", g, r.Coverage.Tested, len(g.Cases))
	}
	return fmt.Sprintf("Nothing failed through the firewall in %s, %s of what was asked for.",
		Counted(r.Coverage.Tested, "URL"), Percent(r.Coverage.Share))
}
