package pvp

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"pure.example/pure/pkg/record"
)

const maxNamed = 5 // hosts in one line

// group is the URLs that one line of the summary is about.
type group struct {
	urls  int
	named []named // the weightiest hosts; the first seen among equals
	more  bool
}

type named struct {
	host, label string
	weight      float64
}

func (g *group) add(host, label string, weight float64) {
	g.urls++
	if i := slices.IndexFunc(g.named, func(n named) bool { return n.host == host }); i < 0 {
		g.named = append(g.named, named{host, label, weight})
	} else if weight > g.named[i].weight {
		g.named[i] = named{host, label, weight}
	}
	slices.SortStableFunc(g.named, func(a, b named) int { return cmp.Compare(b.weight, a.weight) })
	if len(g.named) > maxNamed {
		g.named, g.more = g.named[:maxNamed], true
	}
}

// weight is that of the weightiest host.
func (g *group) weight() float64 { return g.named[0].weight }

func (g *group) String() string {
	var hosts []string
	for _, n := range g.named {
		hosts = append(hosts, n.host+n.label)
	}
	if g.more {
		hosts = append(hosts, "and more")
	}
	return fmt.Sprintf("%s on %s", record.Counted(g.urls, "URL"), strings.Join(hosts, ", "))
}

// groups holds groups by name.
type groups map[string]*group

func (gs groups) of(name string) *group {
	if gs[name] == nil {
		gs[name] = &group{}
	}
	return gs[name]
}
