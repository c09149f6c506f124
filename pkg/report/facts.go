package report

import (
	"fmt"
	"strings"
	"time"

	"pure.example/pure/pkg/result"
)

// Fact is one line of a result's figures, in the words that every view uses.
type Fact struct{ Name, Text string }

// Facts returns what was tested and what was measured.
func Facts(res *result.Result) (facts []Fact) {
	add := func(name, format string, args ...any) {
		facts = append(facts, Fact{name, fmt.Sprintf(format, args...)})
	}
	if s := res.Subject; s.CA != "" {
		add("firewall", "%s, signing as %s", s.Firewall, s.CA)
	} else if s.Firewall != "" {
		add("firewall", "%s", s.Firewall)
	}
	c := res.Coverage
	tested := fmt.Sprintf("%d of %s (%s)", c.Tested, result.Counted(c.Wanted, "URL"), result.Percent(c.Share))
	if c.Expected > 0 {
		tested += fmt.Sprintf(", %d stopped as expected", c.Expected)
	}
	if !res.OnlyCapacity() {
		add("tested", "%s", strings.TrimSuffix(tested+"; "+c.Reasons(), "; "))
	}
	facts = append(facts, CapacityFacts(res.Capacity)...)
	if c.Pages+c.PagesHTMLOnly > 0 {
		add("pages", "%s", pagesText(c))
	}
	if d := res.Decryption; d != (result.Decryption{}) {
		add("decrypted", "%d of %s working over TLS; bypassed %d, other %d",
			d.Active, result.Counted(d.Hosts(), "host"), d.Bypass, d.Other)
	}
	if res.Grade != nil {
		facts = append(facts, gradeFacts(res.Grade)...)
	}
	if l := res.Latency; l != nil {
		add("added latency", "median %+.1f ms, 95th percentile %+.1f ms, over %s; rough, see pure cost",
			l.AddedMS.Median, l.AddedMS.P95, result.Counted(l.URLs, "URL"))
	}
	facts = append(facts, costFacts(res.Cost)...)
	if c := res.Changes; c != nil {
		add("changes", "%s", ChangesText(c))
	}
	if l := res.Load; l != nil {
		text := fmt.Sprintf("%s, %d failed, %d not started", result.Counted(l.Requests, "request"), l.Failed, l.Dropped)
		if l.DurationMS.P95 > 0 { // not every engine times its requests
			text += fmt.Sprintf("; median %.0f ms, 95th percentile %.0f ms", l.DurationMS.Median, l.DurationMS.P95)
		}
		add("load", "%s", text)
	}
	if w := res.Watch; w != nil {
		add("decrypt watch", "%s on %s; the longest gap was %.1f s, and %.1f s for one host",
			result.Counted(w.Samples, "handshake"), result.Counted(w.Hosts, "host"), w.LongestGapSeconds,
			w.LongestHostGapSeconds)
	}
	return facts
}

// gradeFacts returns the grade, and its cases by outcome.
func gradeFacts(g *result.Grade) []Fact {
	facts := []Fact{{"safety grade", g.String()}}
	for _, outcome := range result.CaseOutcomes {
		var ids []string
		for _, c := range g.Cases {
			if c.Outcome == outcome {
				ids = append(ids, c.ID)
			}
		}
		if len(ids) > 0 {
			facts = append(facts, Fact{string(outcome), strings.Join(ids, ", ")})
		}
	}
	return facts
}

// ChangesText puts a comparison into one line.
func ChangesText(c *result.Changes) string {
	if c.Compared == 0 {
		return "only the two costs were compared"
	}
	return fmt.Sprintf("%s compared (%s of the earlier run), and %d only in the new run; %d got worse; "+
		"the median latency moved by %+.1f ms",
		result.Counted(c.Compared, "URL"), result.Percent(c.Share), c.Added, c.Regressions, c.MedianShiftMS)
}

// namedHosts is how many hosts a view for people names for one finding.
const namedHosts = 5

// Details returns the lines that explain a finding.
func Details(f result.Finding) (facts []Fact) {
	for _, fact := range []Fact{
		{"hosts", someHosts(f.Hosts, f.MoreHosts)}, {"new hosts", someHosts(f.NewHosts, 0)}, {"since", since(f)},
		{"evidence", f.Evidence}, {"remedy", f.Remedy}, {"reproduce", f.Reproduce},
	} {
		if fact.Text != "" {
			facts = append(facts, fact)
		}
	}
	return facts
}

func someHosts(hosts []string, unlisted int) string {
	text := strings.Join(hosts[:min(len(hosts), namedHosts)], ", ")
	if more := len(hosts) + unlisted - namedHosts; more > 0 {
		text += fmt.Sprintf(", and %d more", more)
	}
	return text
}

// since returns the day on which a finding that the previous run had too first appeared.
func since(f result.Finding) string {
	if f.FirstSeen.IsZero() || f.New && len(f.NewHosts) == 0 {
		return ""
	}
	return f.FirstSeen.Format(time.DateOnly)
}

// Label returns a finding's id, with its cause if it has one.
func Label(f result.Finding) string {
	if f.Cause == "" {
		return f.ID
	}
	return f.ID + " (" + f.Cause + ")"
}

func pagesText(c result.Coverage) string {
	text := fmt.Sprintf("%d loaded whole", c.Pages)
	if c.PagesHTMLOnly > 0 {
		text += fmt.Sprintf("; %d without Chromium, by the scripts and styles that their HTML names", c.PagesHTMLOnly)
	}
	if c.PartsWithheld > 0 {
		text += fmt.Sprintf("; %s withheld by a safety rule", result.Counted(c.PartsWithheld, "part"))
	}
	return text
}
