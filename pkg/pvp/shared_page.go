package pvp

import (
	"fmt"
	"strings"

	"pure.example/pure/pkg/cause"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/result"
)

// minSharingSites is how many unrelated sites must get one new page before it is taken for the firewall's.
const minSharingSites = 3

// sharedPages finds the page of a firewall with no signature by its standing in for many sites.
type sharedPages struct {
	sites    map[string]map[string]bool // by page
	anyWorks bool
}

// pageOf describes a page of unknown author in words that are the same for each site, or returns "".
func pageOf(r *record.Record) string {
	p := r.PVP
	switch {
	case p == nil || p.Cause != cause.Content.ID || !r.Baseline().Answered() || p.Has(result.SiteDown):
		return ""
	case r.Baseline().HopTo(p.LastHop().Host) == nil:
		return "a redirect to " + p.LastHop().Host
	case p.Title == "" || p.Status >= 500:
		return ""
	}
	return fmt.Sprint(p.Status, " ", strings.ReplaceAll(p.Title, p.LastHop().Host, ""))
}

// add reports whether the record's outcome must wait for the end of the run.
func (sp *sharedPages) add(r *record.Record) (waits bool) {
	sp.anyWorks = sp.anyWorks || r.PVP != nil && r.PVP.Outcome == record.OutcomeOK
	page := pageOf(r)
	if page == "" {
		return false
	}
	if sp.sites == nil {
		sp.sites = map[string]map[string]bool{}
	}
	if sp.sites[page] == nil {
		sp.sites[page] = map[string]bool{}
	}
	sp.sites[page][r.Site] = true
	return true
}

// markSharedPage calls a record blocked if many sites got its page. Where no site works, that is a portal.
func (s *stage) markSharedPage(r *record.Record) {
	sites := len(s.shared.sites[pageOf(r)])
	if sites < minSharingSites {
		return
	}
	p := r.PVP
	others := p.Findings[min(len(p.Findings), len(p.OutcomeFindings())):]
	p.Outcome, p.Title = record.OutcomeBlocked, ""
	p.Page = record.Page{Kind: record.PageFilterBlock, Name: "shared-page"}
	p.Evidence = fmt.Sprintf("%d with one page that stands in for %d unrelated sites", p.Status, sites)
	why := cause.Policy
	if !s.shared.anyWorks {
		why = cause.Portal
	}
	why.Set(p)
	p.Issue = !p.TestOnly
	s.applyExpect(r, p)
	p.Findings = append(p.OutcomeFindings(), others...)
	if r.Skip != nil && r.Skip.By == record.StagePVP {
		r.Skip.Reason, r.Skip.Detail = record.ReasonBlocked, p.Evidence
	}
}

// summariseWaiting gives the summary the records whose outcome waited for the end of the run.
func (s *stage) summariseWaiting(checked *record.Spool) error {
	if len(s.shared.sites) == 0 {
		return nil
	}
	return record.Each(checked.All(), func(r *record.Record) error {
		if pageOf(r) == "" {
			return nil
		}
		s.markSharedPage(r)
		return s.Summary.Add(r)
	})
}
