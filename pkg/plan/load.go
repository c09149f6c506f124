package plan

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"pure.example/pure/pkg/normalize"
	"pure.example/pure/pkg/record"
)

// Load is a plan's schedule. The test's time is cut into Visits even slots, each target owns a
// run of them in proportion to its weight, and visit n takes slot n × Stride mod Visits.
// So the mix is exact whatever the number of runners, with no state shared between them.
type Load struct {
	Rate      float64 `json:"rate"`       // visits a second
	RateAsked float64 `json:"rate_asked"` // Rate is lower where a site's cap holds it down
	SiteRate  float64 `json:"site_rate"`
	Seconds   int64   `json:"seconds"`
	Visits    int64   `json:"visits"`
	Stride    int64   `json:"stride"`
	Runners   int     `json:"runners"`
	VisitMS   float64 `json:"visit_ms"` // the mean time of a visit in the checks, by weight
}

// pick is a planned record as the schedule sees it.
type pick struct {
	requests []Request
	sites    []string // of each request
	hosts    []string // that a browser may contact
	browser  record.Verdict
	hits     int64
	visitMS  float64
	weight   float64
}

func newPick(r *record.Record) *pick {
	p := &pick{requests: requests(r), hosts: r.Hosts(), hits: r.Hits, visitMS: lastVisit(r).MS}
	if r.PVI != nil && (r.PVI.Verdict == record.VerdictBrowser || r.PVI.Verdict == record.VerdictStealth) {
		p.browser = r.PVI.Verdict
	}
	for _, request := range p.requests {
		p.sites = append(p.sites, normalize.Site(request.Host))
	}
	return p
}

// scheduled is a pick with the end of its slots.
type scheduled struct {
	*pick
	until int64
}

// MarshalJSONTo writes the pick as a Target. Those are made one at a time, as their maps would outweigh the picks.
func (s scheduled) MarshalJSONTo(enc *jsontext.Encoder) error {
	t := Target{Requests: s.requests, Hosts: map[string]string{}, Browser: s.browser, Until: s.until}
	for _, host := range s.hosts {
		t.Hosts[host] = normalize.Site(host)
	}
	return json.MarshalEncode(enc, t)
}

// weigh gives each pick a share of the visits in proportion to its hits. A URL with no hits counts as one.
func weigh(picks []*pick) {
	for _, p := range picks {
		p.weight = float64(max(p.hits, 1))
	}
	rescale(picks)
}

func rescale(picks []*pick) {
	var total float64
	for _, p := range picks {
		total += p.weight
	}
	for _, p := range picks {
		p.weight /= total
	}
}

// siteShares returns the requests that each site gets for a visit, and the site that gets the most.
func siteShares(picks []*pick) (share map[string]float64, busiest string) {
	share = map[string]float64{}
	for _, p := range picks {
		for _, site := range p.sites {
			share[site] += p.weight
			if busiest == "" || share[site] > share[busiest] {
				busiest = site
			}
		}
	}
	return share, busiest
}

// flatten moves weight from the sites that are over limit to the others, as far as those have room.
func flatten(picks []*pick, limit float64) {
	for range 200 {
		share, busiest := siteShares(picks)
		if share[busiest] <= limit*1.0001 {
			return
		}
		limit = max(limit, 1/float64(len(share)))
		for _, p := range picks {
			most := limit
			for _, site := range p.sites {
				most = max(most, share[site])
			}
			p.weight *= limit / most
		}
		rescale(picks)
	}
}

// schedule returns the fastest load, up to the rate asked for, that keeps every site under its cap,
// with its targets and the site that gets the most. Unless told to flatten, it slows the whole
// plan, because the mix is what is being tested.
func schedule(o Options, picks []*pick) (load Load, targets []scheduled, busiest string) {
	if o.Flatten {
		flatten(picks, o.SiteRate/o.Rate)
	}
	share, busiest := siteShares(picks)
	const slack = 1e-9 // shares that add up to 1 may come to slightly more in floating point
	load = Load{
		RateAsked: o.Rate,
		SiteRate:  o.SiteRate,
		Seconds:   int64(math.Ceil(o.Duration.Seconds())),
		Runners:   o.Runners,
	}
	load.Visits = max(1, int64(min(o.Rate, o.SiteRate/share[busiest])*float64(load.Seconds)*(1+slack)))

	// A site's targets get adjacent slots, so that rounding errors cannot add up beyond its cap. Redirects
	// from other sites can still pass the cap, so the loop below lowers the visits until they fit.
	picks = slices.Clone(picks)
	slices.SortFunc(picks, func(a, b *pick) int {
		return cmp.Or(strings.Compare(a.sites[0], b.sites[0]),
			strings.Compare(a.requests[0].URL, b.requests[0].URL))
	})
	for allowed := max(1, int64(o.SiteRate*float64(load.Seconds)*(1+slack))); ; {
		var most int64
		targets, most = allotSlots(picks, load.Visits)
		if most <= allowed || load.Visits == 1 {
			break
		}
		load.Visits = max(1, load.Visits*allowed/most)
	}
	load.Rate = float64(load.Visits) / float64(load.Seconds)
	// A stride near Visits divided by the golden ratio spreads every run of slots evenly over the test.
	load.Stride = int64(math.Ceil(float64(load.Visits) / math.Phi))
	for gcd(load.Stride, load.Visits) != 1 {
		load.Stride++
	}
	return load, targets, busiest
}

func gcd(a, b int64) int64 {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}

// allotSlots shares out the slots, and returns the most requests that a site then gets. It leaves out
// the picks whose weight earns no slot.
func allotSlots(picks []*pick, visits int64) (targets []scheduled, most int64) {
	var sum float64
	var until int64
	requests := map[string]int64{}
	for _, p := range picks {
		sum += p.weight
		if next := int64(math.Round(sum * float64(visits))); next > until {
			for _, site := range p.sites {
				requests[site] += next - until
				most = max(most, requests[site])
			}
			until, targets = next, append(targets, scheduled{p, next})
		}
	}
	return targets, most
}
