package summary

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"pure.example/pure/pkg/check"
	"pure.example/pure/pkg/fetch"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/result"
)

// The reasons in a result's coverage, besides those of skips.
const (
	reasonNotChecked = "not-checked" // it has not been through pvp
	reasonOwnPath    = "own-path"    // our resolver or network failed
	reasonLeftOut    = "left-out"    // it is in the run, and not in the input
	reasonNotWebsite = "not-website"
)

var safetyReasons = []string{
	record.ReasonUnsafe, record.ReasonInternal, record.ReasonCover, record.ReasonAddress, record.ReasonPersona,
}

// state is how one URL counts towards the coverage.
type state struct {
	reason   string // empty if it was tested
	withheld bool
	expected bool // an expect rule intends its failure
	weight   int64
}

func stateOf(r *record.Record) state {
	s := state{weight: max(r.Hits, 1)}
	p := r.PVP
	switch {
	case p.Tested():
		s.expected = p.Expected && p.Outcome != record.OutcomeOK
	case Withheld(r):
		s.reason, s.withheld = r.Skip.Reason, true
	case r.NotWebsite:
		s.reason, s.withheld = reasonNotWebsite, true
	case p != nil && p.Has(result.SiteDown):
		s.reason = result.SiteDown
	case p != nil && p.Has(result.Portal):
		s.reason = result.Portal
	case slices.ContainsFunc(r.Visits(), ownPathFailed):
		s.reason = reasonOwnPath
	case r.Skip != nil && r.Skip.Reason != record.ReasonIssueRatio:
		s.reason = r.Skip.Reason
	default:
		s.reason = reasonNotChecked
	}
	return s
}

func ownPathFailed(v *record.Visit) bool { return v.Failure != nil && fetch.OwnPathFailed(v.Failure) }

// Withheld reports whether a safety rule forbids a test of the record. A URL that a rule stopped only
// on the firewall's path is still wanted: a sinkhole or a portal may have sent it there.
func Withheld(r *record.Record) bool {
	if r.Skip == nil || !slices.Contains(safetyReasons, r.Skip.Reason) {
		return false
	}
	if r.Skip.By != record.StagePVP || r.PVP == nil {
		return true
	}
	return len(r.PVP.Hops) <= 1 && (r.Skip.Reason == record.ReasonUnsafe || r.Skip.Reason == record.ReasonInternal)
}

// coverage counts URLs by state.
type coverage struct {
	result.Coverage
	wantedWeight, testedWeight int64
}

func newCoverage() coverage {
	return coverage{Coverage: result.Coverage{Untested: map[string]int{}, Withheld: map[string]int{}}}
}

func (c *coverage) add(s state) { c.change(s, 1) }

// addPage counts the page of a visit through the firewall, if its parts were checked.
func (c *coverage) addPage(v *record.Visit) {
	switch page, loaded := check.PageLoadOf(v); {
	case !loaded, page.Failed:
	case page.HTMLOnly:
		c.PagesHTMLOnly++
		c.PartsWithheld += page.Withheld
	default:
		c.Pages++
		c.PartsWithheld += page.Withheld
	}
}

func (c *coverage) change(s state, by int) {
	if s.withheld {
		c.Withheld[s.reason] += by
		return
	}
	c.Wanted += by
	c.wantedWeight += int64(by) * s.weight
	if s.reason != "" {
		c.Untested[s.reason] += by
		return
	}
	c.Tested += by
	c.testedWeight += int64(by) * s.weight
	if s.expected {
		c.Expected += by
	}
}

func (c coverage) clone() coverage {
	c.Untested, c.Withheld = maps.Clone(c.Untested), maps.Clone(c.Withheld)
	return c
}

// reclassify makes URLs that were counted already untested.
func (c *coverage) reclassify(states []state, reason string) {
	for _, s := range states {
		c.change(s, -1)
		c.change(state{reason: reason, weight: s.weight}, 1)
	}
}

// section returns the coverage with missing more URLs, which are taken to have the average hits.
func (c *coverage) section(missing int) result.Coverage {
	section := c.Coverage
	if c.wantedWeight > 0 {
		share := float64(c.testedWeight) / float64(c.wantedWeight) * float64(c.Wanted) / float64(c.Wanted+missing)
		section.Share = result.FloorShare(share)
	}
	section.Wanted += missing
	section.Untested[reasonLeftOut] += missing
	for _, counts := range []map[string]int{section.Untested, section.Withheld} {
		maps.DeleteFunc(counts, func(_ string, n int) bool { return n == 0 })
	}
	return section
}

func coverageFindings(c result.Coverage, least float64, g gaps) []result.Finding {
	f := result.Finding{ID: result.LowCoverage, Severity: result.SeverityUnproven, URLs: c.Wanted - c.Tested}
	switch {
	case c.Tested == 0:
		f = result.NothingTested()
		f.URLs = c.Wanted
		f.Evidence = cmp.Or(c.Reasons(), f.Evidence)
	case g.partial != "":
		f.Title = "The input is only a part of a run, and the rest may have failed."
		f.Cause, f.Evidence = "partial", g.partial
		f.Remedy = "give the whole output of pure pvp, of every shard, as it was written"
	case c.Share < least:
		f.Title = fmt.Sprintf("Only %s of what was asked for was tested through the firewall.", result.Percent(c.Share))
		f.Evidence = fmt.Sprintf("%d of %s tested, and at least %s is needed; %s",
			c.Tested, result.Counted(c.Wanted, "URL"), result.Percent(least), c.Reasons())
		f.Remedy = "see each record's skip.detail, mend that and run pvi and pvp again; or accept less with --min-coverage"
	default:
		return nil
	}
	return []result.Finding{f}
}
