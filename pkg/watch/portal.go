package watch

import (
	"fmt"
	"net/http"
	"sync"

	"pure.example/pure/pkg/normalize"
	"pure.example/pure/pkg/record"
)

// minPortalSites is how many sites must give the same page before it is taken for a portal.
const minPortalSites = 3

// portalDetector finds a captive portal that has no known signature: it gives most sites the same page.
type portalDetector struct {
	mu     sync.Mutex
	sites  map[string]bool
	byPage map[string]map[string]bool
}

func (d *portalDetector) add(host string, v *record.Visit, compared bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.sites == nil {
		d.sites, d.byPage = map[string]bool{}, map[string]map[string]bool{}
	}
	site := normalize.Site(host)
	d.sites[site] = true
	var page string
	switch end := v.LastHop().Host; {
	case compared, v.Page.BotDefence():
		return
	case normalize.Site(end) != site:
		page = "a redirect to " + end
	case v.Title != "" && v.Status < http.StatusBadRequest:
		page = fmt.Sprintf("a page titled %q", v.Title)
	default:
		return
	}
	if d.byPage[page] == nil {
		d.byPage[page] = map[string]bool{}
	}
	d.byPage[page][site] = true
}

// portal describes the page that most sites gave, or is empty.
func (d *portalDetector) portal() string {
	for page, sites := range d.byPage {
		if len(sites) >= minPortalSites && 2*len(sites) > len(d.sites) {
			return fmt.Sprintf("%d of %d sites answered with %s, as a portal would; "+
				"if that is their own, give records with a baseline from pure pvi", len(sites), len(d.sites), page)
		}
	}
	return ""
}
