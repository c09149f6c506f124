package result

import (
	"slices"
	"strings"
	"time"
)

// Line is a stored result in short, as the history lists it. A figure is present only if it was measured.
type Line struct {
	At       time.Time `json:"at"`
	Command  string    `json:"command"`
	Verdict  Verdict   `json:"verdict"`
	Headline string    `json:"headline"`
	Firewall string    `json:"firewall"`

	Wanted    int       `json:"wanted"`
	Tested    int       `json:"tested"`
	Share     float64   `json:"share"`              // of what was asked for
	Decrypted *float64  `json:"decrypted,omitzero"` // the share of the hosts that work over TLS
	FirstByte *Interval `json:"cost_first_byte_ms,omitzero"`
	Grade     Letter    `json:"grade,omitzero"`
	Open      int       `json:"open"`     // the findings that are no notes
	Findings  []string  `json:"findings"` // the Key of each

	Connections *Limit `json:"connections_per_second,omitzero"`
	Requests    int64  `json:"load_requests,omitzero"`
	Failed      int64  `json:"load_failed,omitzero"`

	Result string `json:"result"` // the snapshot that holds it whole
}

// Line returns the result in short. The store knows its time, command and snapshot.
func (r *Result) Line() Line {
	c, d := r.Coverage, r.Decryption
	line := Line{
		Verdict: r.Verdict, Headline: r.Headline, Firewall: r.Subject.Firewall,
		Wanted: c.Wanted, Tested: c.Tested, Share: c.Share,
	}
	if hosts := d.Hosts(); hosts > 0 {
		line.Decrypted = new(FloorShare(float64(d.Active) / float64(hosts)))
	}
	if r.Cost != nil {
		line.FirstByte = r.Cost.FirstByte
	}
	if r.Grade != nil {
		line.Grade = r.Grade.Safety
	}
	if r.Capacity != nil {
		line.Connections = r.Capacity.Connections
	}
	if r.Load != nil {
		line.Requests, line.Failed = r.Load.Requests, r.Load.Failed
	}
	for _, f := range r.Findings {
		line.Findings = append(line.Findings, f.Key())
		if f.Severity != SeverityNote {
			line.Open++
		}
	}
	return line
}

// Key names a finding from run to run. One that has become graver has another key.
func (f *Finding) Key() string {
	return strings.TrimSpace(string(f.Severity) + " " + f.ID + " " + f.Cause)
}

// Date says since when the finding has stood and whether it has spread. It was found at the time now.
// earlier holds the runs before that, the oldest first, and previous the findings of the last of them.
func (f *Finding) Date(now time.Time, earlier []Line, previous []Finding) {
	f.FirstSeen = now
	for _, line := range slices.Backward(earlier) {
		if !slices.Contains(line.Findings, f.Key()) {
			break
		}
		f.FirstSeen = line.At
	}
	var urls int
	known := map[string]bool{}
	stood := false
	for _, was := range previous {
		if was.Key() == f.Key() {
			stood, urls = true, urls+was.URLs
			for _, host := range was.Hosts {
				known[host] = true
			}
		}
	}
	f.NewHosts = nil
	if stood {
		f.NewHosts = slices.DeleteFunc(slices.Clone(f.Hosts), func(host string) bool { return known[host] })
	}
	f.New = !stood || len(f.NewHosts) > 0 || f.URLs > urls
}

// IsNews reports whether a nightly job should tell of the finding. One that leaves the run unproven always
// is, since it may hide others.
func (f *Finding) IsNews() bool {
	return f.Severity == SeverityUnproven || f.Severity != SeverityNote && (f.New || f.FirstSeen.IsZero())
}

// Command returns the command that gives a result with these sections.
func (r *Result) Command() string {
	switch {
	case r.Grade != nil:
		return "grade"
	case r.Cost != nil:
		return "cost"
	case r.Capacity != nil:
		return "capacity"
	case r.Watch != nil:
		return "run"
	}
	return "pvp"
}
