package summary

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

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
	// A finding that does not say how grave it is must not pass.
	key := groupKey{f.ID, f.Cause, f.Severity}
	if !f.Severity.Valid() {
		key.severity = result.SeverityFail
	}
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

// Reproduce returns a shell command that checks a record's URL again. A URL that a safety rule
// withholds gets none, since a typed URL carries no mark.
func Reproduce(r *record.Record) string {
	if Withheld(r) {
		return ""
	}
	command := "pure check " + shellWord(r.URL)
	if r.PVP != nil && strings.HasPrefix(r.PVP.Path, "proxy ") {
		command += " --proxy " + shellWord(r.PVP.Firewall())
	} else if r.PVP != nil && strings.HasPrefix(r.PVP.Path, "pac ") {
		command += " --pac " + shellWord(strings.TrimPrefix(r.PVP.Path, "pac "))
	} else if r.PVP != nil && strings.HasPrefix(r.PVP.Path, "interface ") {
		command += " --interface " + shellWord(strings.TrimPrefix(r.PVP.Path, "interface "))
	}
	return command
}

func shellWord(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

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
	if g.busiest.clients > 1 {
		what += fmt.Sprintf(" that at least %d people use", g.busiest.clients)
	}
	w := wordingOf(key)
	f := result.Finding{
		ID: key.id, Severity: key.severity, Cause: key.cause, Title: fmt.Sprintf(w.title, what), URLs: g.urls,
		Clients: g.busiest.clients, Evidence: g.evidence + g.logged,
		Remedy: cmp.Or(g.remedy, w.remedy), Reproduce: g.reproduce,
	}
	for _, host := range g.others {
		if _, listed := g.hosts[host]; !listed {
			hosts = append(hosts, host)
		}
	}
	f.SetHosts(hosts)
	return f
}
