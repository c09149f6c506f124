package exclusion

import (
	"cmp"
	"slices"
	"strings"

	"pure.example/pure/pkg/normalize"
)

// widenFrom is how many hosts must need a wildcard.
const widenFrom = 3

// Widen replaces the hosts of a site by a wildcard on their nearest common domain, where that is safe.
func (n *Needs) Widen(entries []Entry, t *Target) []Entry {
	bySite, unsafe := map[string][]Entry{}, map[string]bool{}
	for host := range n.held {
		unsafe[normalize.Site(host)] = true
	}
	for host, e := range n.wanted {
		if n.whyNot(e) != "" {
			unsafe[normalize.Site(host)] = true
		}
	}
	for _, e := range entries {
		site := normalize.Site(e.Host)
		bySite[site] = append(bySite[site], e)
	}
	var widened []Entry
	for site, hosts := range bySite {
		if !unsafe[site] {
			hosts = widenSite(site, hosts, t)
		}
		widened = append(widened, hosts...)
	}
	slices.SortStableFunc(widened, func(a, b Entry) int { return strings.Compare(a.Host, b.Host) })
	return widened
}

func widenSite(site string, hosts []Entry, t *Target) []Entry {
	domain := ""
	for _, e := range hosts {
		if e.Host == site {
			continue
		}
		domain = cmp.Or(domain, parentOf(e.Host))
		for !strings.HasSuffix(e.Host, "."+domain) {
			domain = parentOf(domain)
		}
	}
	if domain == "" || isPublicSuffix(domain) || isSharedCDN(domain) {
		return hosts
	}
	wildcard := Entry{Host: domain, Wildcard: true}
	var rest []Entry
	var causes []string
	for _, e := range hosts {
		if !t.wildcard.covers(domain, e.Host) {
			rest = append(rest, e)
			continue
		}
		causes = append(causes, e.Cause)
		wildcard.Clients, wildcard.Seen = max(wildcard.Clients, e.Clients), later(wildcard.Seen, e.Seen)
	}
	if len(causes) < widenFrom {
		return hosts
	}
	slices.Sort(causes)
	wildcard.Cause = strings.Join(slices.Compact(causes), " and ")
	return append(rest, wildcard)
}
