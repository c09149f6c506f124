package check

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"pure.example/pure/pkg/record"
)

// Pages picks the URLs that are loaded whole: one for each of the most used hosts.
type Pages struct {
	byHost map[string]pageChoice
	picked map[string]bool // by key
}

type pageChoice struct {
	key           string
	likelyPage    bool
	keyHits, hits int64 // of that URL, and of the host
	rank          uint  // the host's best; as unsigned, an unranked one sorts last
	place         int
}

// PickPages reads all of in, and passes it on. From then on it knows the pages of the limit most used
// hosts, among the records that eligible accepts. It must come before fetch's Survey, which reads ahead.
func PickPages(in record.Stream, limit int, eligible func(*record.Record) bool) (*Pages, record.Stream) {
	p := &Pages{byHost: map[string]pageChoice{}, picked: map[string]bool{}}
	if limit == 0 {
		return p, in
	}
	counted := record.Tap(in, func(r *record.Record) {
		if eligible(r) {
			p.add(r)
		}
	})
	return p, record.Then(counted, func() error {
		hosts := slices.SortedFunc(maps.Values(p.byHost), func(a, b pageChoice) int {
			return cmp.Or(cmp.Compare(b.hits, a.hits), cmp.Compare(a.rank, b.rank), cmp.Compare(a.place, b.place))
		})
		for _, host := range hosts[:min(limit, len(hosts))] {
			p.picked[host.key] = true
		}
		p.byHost = nil
		return nil
	})
}

func (p *Pages) add(r *record.Record) {
	c, known := p.byHost[r.Host]
	if !known {
		c = pageChoice{rank: uint(r.Rank - 1), place: len(p.byHost)}
	}
	c.hits, c.rank = c.hits+r.Hits, min(c.rank, uint(r.Rank-1))
	likely := likelyPage(r.URL)
	if !known || likely && !c.likelyPage || likely == c.likelyPage && r.Hits > c.keyHits {
		c.key, c.likelyPage, c.keyHits = r.Key, likely, r.Hits
	}
	p.byHost[r.Host] = c
}

// Has reports whether the record's URL is one of the pages.
func (p *Pages) Has(r *record.Record) bool { return p.picked[r.Key] }

var pageExtensions = []string{"", ".html", ".htm", ".php", ".asp", ".aspx", ".jsp"}

func likelyPage(url string) bool {
	url, _, _ = strings.Cut(url, "?")
	return strings.HasPrefix(url, "http") && !strings.Contains(url, "/api/") &&
		slices.Contains(pageExtensions, strings.ToLower(path.Ext(url)))
}
