package report

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"pure.example/pure/pkg/plan"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/result"
)

// content is all that the templates can see. withoutBrowsingData copies only the fields that it names,
// so a new one stays out of a page without URLs until it is added there.
type content struct {
	At        time.Time
	AuditHead string
	NoURLs    bool
	HasHits   bool // so the share tested is one of traffic
	Rows      int  // of the table of URLs

	Result      *result.Result
	Changes     []*changeGroup
	NoiseMS     float64 // a URL that slowed by less has not changed
	CostChanges []string
	History     []result.Line

	Funnel, Categories, Delays []bar
	Discovery                  string
	Decrypted                  []decryptionRow // by category

	Plan  *plan.Manifest
	Test  *record.TestResult
	Steps []record.Step

	examples map[findingKey]*examples
}

func (p *Page) content() *content {
	c := &content{
		At: p.At, AuditHead: p.AuditHead, Rows: len(p.table.numbers), Result: p.Result, History: p.History,
		Funnel: p.funnel(), Categories: p.tally.categoryBars(), Delays: p.tally.delayBars(), Discovery: p.discovery(),
		Decrypted: p.tally.decryptionRows(), Plan: p.Plan, Test: p.Test, Steps: p.Trails.Steps(),
		HasHits: p.tally.hasHits, examples: p.tally.examples,
	}
	if p.Comparison != nil {
		c.Changes, c.NoiseMS, c.CostChanges = p.changeGroups(), p.Comparison.Noise, p.Comparison.CostChanges
	}
	return c
}

// card is a finding or a group of changes, as the page shows it.
type card struct {
	Anchor, Badge, Title, Label string
	Tone                        tone
	URLs, Clients               int
	Evidence, Remedy, Reproduce string
	Hosts                       []string
	MoreHosts                   int
	NewHosts                    []string
	Since                       string    // when it first appeared
	Link                        string    // to its URLs in the table
	Examples                    *examples // may be nil
	Open                        bool

	severity result.Severity
}

const (
	pageHosts = 12 // that a card names
	openCards = 3  // at the head of a section; more would hide the list
)

func (c *content) sumsUpChanges(f result.Finding) bool {
	return f.ID == result.Regression && f.Cause == "" && len(c.Changes) > 0
}

// Findings returns a card for each finding, in the result's order.
func (c *content) Findings() []card {
	cards := make([]card, len(c.Result.Findings))
	for i, f := range c.Result.Findings {
		key, named := findingKey{f.ID, f.Cause, f.Severity}, min(len(f.Hosts), pageHosts)
		k := card{
			Anchor: fmt.Sprint("finding-", i+1), Badge: plainWord(f.Severity), Title: f.Title, Label: Label(f),
			Tone: toneOf(f.Severity), URLs: f.URLs, Clients: f.Clients, Evidence: f.Evidence, Remedy: f.Remedy,
			Reproduce: f.Reproduce, Hosts: f.Hosts[:named], MoreHosts: len(f.Hosts) + f.MoreHosts - named,
			NewHosts: f.NewHosts[:min(len(f.NewHosts), pageHosts)],
			Since:    c.age(f), Examples: c.examples[key], Open: f.Severity.Decisive(), severity: f.Severity,
		}
		if i >= openCards || c.sumsUpChanges(f) {
			k.Open = false
		}
		switch {
		case c.Rows == 0:
		case k.Examples != nil:
			k.Link = tableLink("finding", record.Escape(key.label()))
		case f.ID == result.Bypassed, f.ID == result.NothingDecrypted:
			k.Link = tableLink("decryption", plainWord(record.ModeBypass))
		}
		cards[i] = k
	}
	return cards
}

func tableLink(filter, value string) string { return "#urls?" + url.Values{filter: {value}}.Encode() }

// age says when a finding first appeared. In a first run all are new, which says nothing.
func (c *content) age(f result.Finding) string {
	switch {
	case f.FirstSeen.IsZero() || len(c.History) < 2:
		return ""
	case len(f.NewHosts) > 0:
		return "first seen " + pageDate(f.FirstSeen) + ", and now on " + result.Counted(len(f.NewHosts), "new host")
	case f.New && !f.FirstSeen.Before(c.Result.Subject.Began):
		return "new in this run"
	}
	return "first seen " + pageDate(f.FirstSeen)
}

// topCards is how many cards the first screen names.
const topCards = 3

// Top returns what matters most. The groups of changes stand in for the one finding that sums them up.
func (c *content) Top() (top []card) {
	for i, k := range c.Findings() {
		f := c.Result.Findings[i]
		if f.Severity != result.SeverityNote && !c.sumsUpChanges(f) {
			top = append(top, k)
		}
	}
	for _, g := range c.Changes {
		// A change that gave a finding is there already.
		repeats := slices.ContainsFunc(c.Result.Findings, func(f result.Finding) bool {
			return f.ID == g.findingID && f.Cause == g.findingCause && f.Severity == g.severity
		})
		if g.severity != result.SeverityNote && !repeats {
			top = append(top, g.card)
		}
	}
	slices.SortStableFunc(top, func(a, b card) int {
		return cmp.Or(a.severity.Compare(b.severity), cmp.Compare(b.Clients, a.Clients))
	})
	return top[:min(len(top), topCards)]
}

// Lead returns the sentence under the headline.
func (c *content) Lead() string {
	var lead string
	for _, g := range c.Changes {
		if g.severity == result.SeverityFail && lead == "" || g.lostBlock {
			lead += g.Title + " "
		}
	}
	return cmp.Or(lead, map[result.Verdict]string{
		result.Pass:     "Enough of what was asked for went through the firewall, and nothing failed.",
		result.Unproven: "Nothing is known to fail, but this run cannot show that all is well.",
	}[c.Result.Verdict])
}

// FindingCounts says how many findings each severity has.
func (c *content) FindingCounts() string {
	counts := map[result.Severity]int{}
	for _, f := range c.Result.Findings {
		counts[f.Severity]++
	}
	var parts []string
	for _, s := range []struct {
		severity result.Severity
		noun     string
	}{
		{result.SeverityFail, "failure"}, {result.SeverityUnproven, "open question"},
		{result.SeverityWarn, "warning"}, {result.SeverityNote, "note"},
	} {
		if counts[s.severity] > 0 {
			parts = append(parts, result.Counted(counts[s.severity], s.noun))
		}
	}
	return strings.Join(parts, ", ")
}

// HasCoverage reports whether the coverage counts URLs, rather than a grading's cases or a capacity test's steps.
func (c *content) HasCoverage() bool {
	res := c.Result
	onlyGrade := res.Grade != nil && res.Coverage.Wanted == len(res.Grade.Cases)
	return !onlyGrade && !res.OnlyCapacity()
}
