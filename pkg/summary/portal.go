package summary

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"pure.example/pure/pkg/fetch"
	"pure.example/pure/pkg/normalize"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/result"
)

// One answer is a portal's if it came for at least portalSites sites, and for one in portalShare of those
// that had no page in their baseline. Fewer may belong to one owner, or use one sign-in service.
const (
	portalSites = 3
	portalShare = 4
)

// portals finds one answer given for many unrelated sites. Where the baseline has the page, the
// comparison with it shows a portal already.
type portals struct {
	byAnswer map[string]*portal
	sites    map[string]bool
}

// portal is the URLs that got one answer.
type portal struct {
	group
	answer  string
	certain bool // the answer itself says that it is a portal's, or an earlier run found it to be
	sites   map[string]bool
	states  []state
}

func newPortals() portals { return portals{byAnswer: map[string]*portal{}, sites: map[string]bool{}} }

func (ps *portals) add(r *record.Record, s state) {
	if !lacksBaselinePage(r) {
		return
	}
	ps.sites[r.Site] = true
	answer := answerOf(r)
	if answer == "" {
		return
	}
	p := ps.byAnswer[answer]
	if p == nil {
		p = &portal{answer: answer, sites: map[string]bool{}}
		ps.byAnswer[answer] = p
	}
	p.certain = p.certain || r.PVP.Status == http.StatusNetworkAuthenticationRequired || r.PVP.Has(result.Portal)
	p.sites[r.Site] = true
	p.states = append(p.states, s)
	p.add(r, answer)
}

func lacksBaselinePage(r *record.Record) bool {
	return r.PVP != nil && (r.PVI == nil || r.PVI.Depth != fetch.DepthFetch)
}

// answerOf describes an answer that may be a portal's, in words that are the same for each site.
func answerOf(r *record.Record) string {
	p := r.PVP
	captive := p.Status == http.StatusNetworkAuthenticationRequired
	if len(p.Hops) == 0 || p.Hops[0].Status == 0 || p.Page.Kind != "" && p.Page.Kind != record.PageLogin && !captive {
		return ""
	}
	if t := p.Hops[0].TLS; t != nil && t.Decrypt == record.ModeBypass { // only the site can answer under its own key
		return ""
	}
	target := cmp.Or(p.RedirectHost, p.LastHop().Host)
	title := strings.ReplaceAll(p.Title, r.Host, "HOST")
	switch {
	case normalize.Site(target) != r.Site:
		return "a redirect to " + target
	case captive:
		return "the status 511, Network Authentication Required"
	case p.Page.Kind == record.PageLogin:
		return fmt.Sprintf("a sign-in page with the status %d and the title %q", p.Status, title)
	// A title that holds the host's name is most likely the site's own.
	case p.Status == http.StatusOK && title != "" && title == p.Title:
		return fmt.Sprintf("a page with the title %q", title)
	}
	return ""
}

func (ps *portals) isPortal(p *portal) bool {
	return p != nil && (p.certain || len(p.sites) >= portalSites && portalShare*len(p.sites) >= len(ps.sites))
}

func (ps *portals) found() (found []*portal) {
	for _, answer := range slices.Sorted(maps.Keys(ps.byAnswer)) {
		if p := ps.byAnswer[answer]; ps.isPortal(p) {
			found = append(found, p)
		}
	}
	return found
}

func (p *portal) finding() result.Finding {
	f := p.group.finding(groupKey{id: result.Portal, severity: result.SeverityUnproven})
	f.Evidence = fmt.Sprintf("%s got %s", result.Counted(len(p.sites), "site"), p.answer)
	return f
}

// Portal returns the finding for a record that a portal answered. Call it once all records are added.
func (b *Builder) Portal(r *record.Record) (record.Finding, bool) {
	if !lacksBaselinePage(r) {
		return record.Finding{}, false
	}
	answer := answerOf(r)
	evidence := "like other sites, it got " + answer
	f := record.Finding{ID: result.Portal, Severity: result.SeverityUnproven, Evidence: evidence}
	return f, b.portals.isPortal(b.portals.byAnswer[answer])
}
