package summary

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/result"
)

// groups holds the URLs of each finding.
type groups map[groupKey]*group

type groupKey struct {
	id, cause string
	severity  result.Severity
}

// group is the URLs of one finding. The busiest stands for all in the evidence.
type group struct {
	urls    int
	hosts   map[string]use
	others  []string // the hosts of parts and sockets
	busiest use

	evidence, remedy, reproduce string
	logged                      string // what the firewall's log adds to the evidence
}

// use says how much a URL is used.
type use struct {
	clients int
	hits    int64
}

func (u use) compare(other use) int {
	return cmp.Or(cmp.Compare(u.clients, other.clients), cmp.Compare(u.hits, other.hits))
}

func (gs groups) add(r *record.Record, f record.Finding) {
	key := groupKey{f.ID, f.Cause, f.Severity.OrFail()}
	if gs[key] == nil {
		gs[key] = &group{}
	}
	gs[key].add(r, f.Evidence)
	for _, host := range f.Hosts {
		gs[key].addOther(host)
	}
	if r.PVP != nil && f.ID == string(r.PVP.Outcome) {
		gs[key].remedy = cmp.Or(gs[key].remedy, r.PVP.Remedy)
	}
}

func (g *group) add(r *record.Record, evidence string) {
	u := use{r.Clients, r.Hits}
	if g.urls == 0 || u.compare(g.busiest) > 0 {
		g.busiest, g.evidence, g.reproduce = u, r.Host+": "+evidence, Reproduce(r)
	}
	if g.hosts == nil {
		g.hosts = map[string]use{}
	}
	if before, ok := g.hosts[r.Host]; !ok || u.compare(before) > 0 {
		g.hosts[r.Host] = u
	}
	g.urls++
}

func (g *group) addOther(host string) {
	if i, found := slices.BinarySearch(g.others, host); !found {
		g.others = slices.Insert(g.others, i, host)
	}
}

func (gs groups) findings() (found []result.Finding) {
	byName := func(a, b groupKey) int {
		return cmp.Or(cmp.Compare(a.id, b.id), cmp.Compare(a.cause, b.cause), a.severity.Compare(b.severity))
	}
	for _, key := range slices.SortedFunc(maps.Keys(gs), byName) {
		found = append(found, gs[key].finding(key))
	}
	return found
}

func (g *group) finding(key groupKey) result.Finding {
	hosts := slices.SortedFunc(maps.Keys(g.hosts), func(a, b string) int {
		return cmp.Or(g.hosts[b].compare(g.hosts[a]), cmp.Compare(a, b))
	})
	what := fmt.Sprintf("%s on %s", result.Counted(g.urls, "URL"), result.Counted(len(hosts), "host"))
	what += usedBy(g.busiest.clients)
	w := wordingOf(key.id, key.cause)
	f := result.Finding{
		ID: key.id, Severity: key.severity, Cause: key.cause, Title: fmt.Sprintf(w.Title, what), URLs: g.urls,
		Clients: g.busiest.clients, Evidence: g.evidence + g.logged,
		Remedy: cmp.Or(g.remedy, w.Remedy), Reproduce: g.reproduce,
	}
	for _, host := range g.others {
		if _, listed := g.hosts[host]; !listed {
			hosts = append(hosts, host)
		}
	}
	f.SetHosts(hosts)
	return f
}
