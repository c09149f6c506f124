package cost

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"

	"pure.example/pure/pkg/fetch"
	"pure.example/pure/pkg/probe"
	"pure.example/pure/pkg/pvp"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/result"
	"pure.example/pure/pkg/stats"
	"pure.example/pure/pkg/verbose"
)

// maxFailed is how many of a URL's rounds may fail before it is left alone.
const maxFailed = 2

// The differences between two arms, besides pvp's downgrades.
const (
	differentAddress = "address"
	differentSize    = "body-size"
)

// failure is why a round does not count.
type failure struct {
	reason, detail string
	withheld       bool
	final          bool // another round would be useless or impolite
	byFirewall     bool // the direct visit worked
}

// measure times one URL: a first round, which is cold or else only warms up, and then the warm ones.
func (s *stage) measure(ctx context.Context, r *record.Record) error {
	site, c := s.sites[r.Site], r.Cost
	site.visiting.Lock()
	defer site.visiting.Unlock()
	last, failed, isPage := failure{reason: record.KindRateLimited}, 0, false
	for n := 0; n <= s.Pairs && failed < maxFailed && !last.final && !site.paused; n++ {
		round := s.round
		_, met := s.met.LoadOrStore(r.Host, true)
		round.Cold = !met
		visits, err := round.Visit(ctx, r, s.run)
		if err != nil {
			return err
		}
		s.noteVisits(visits)
		p, f := judge(r, visits)
		if f.reason != "" {
			last, failed, site.paused = f, failed+1, f.reason == record.KindRateLimited
			if f.byFirewall {
				c.Lost++
			}
			continue
		}
		isPage = p.Status == http.StatusOK && fetch.IsHTML(p.ContentType)
		if n > 0 || round.Cold {
			addRound(c, p, visits, round.Cold)
		}
	}
	c.AddedMS = added(c.Rounds)
	if c.AddedMS == nil || failed > 0 {
		c.Detail = last.detail
	}
	if c.AddedMS == nil {
		c.Untested, c.Withheld = last.reason, last.withheld || r.NotWebsite
	}
	verbose.Log("cost", "host", r.Host, "rounds", len(c.Rounds), "untested", c.Untested)
	if c.AddedMS != nil && isPage && failed == 0 && s.pages.Has(r) {
		return s.timePage(ctx, r)
	}
	return nil
}

// noteVisits remembers the hosts that redirects have warmed, and gives advice on failures.
func (s *stage) noteVisits(visits []*fetch.Result) {
	for i, v := range visits {
		if v == nil {
			continue
		}
		s.round.Arms[i].Advise(&v.Visit, s.run)
		for _, hop := range v.Hops {
			s.met.Store(hop.Host, true)
		}
	}
}

// judge compares the firewall's visit with the direct one as pvp would, so that no block page is timed.
func judge(r *record.Record, visits []*fetch.Result) (*record.PVP, failure) {
	if slices.ContainsFunc(visits, func(v *fetch.Result) bool { return v != nil && v.AsksForPause() }) {
		return nil, failure{reason: record.KindRateLimited, detail: "the site asked for a pause", final: true}
	}
	direct, through := visits[armDirect], visits[armFirewall]
	if f := judgeDirect(direct); f.reason != "" {
		return nil, f
	}
	p, _ := pvp.Judge(withBaseline(r, direct), through.Visit)
	switch {
	case p.Outcome != record.OutcomeOK:
		return nil, failure{reason: string(p.Outcome), detail: p.Evidence, byFirewall: true}
	case !fetch.Comparable(direct, through):
		return nil, failure{reason: record.ReasonChanged, detail: "the two paths gave different answers", byFirewall: true}
	case p.Cached:
		return nil, failure{reason: record.CostCached, detail: "a cache on the firewall's path answered", final: true}
	}
	return p, failure{}
}

func withBaseline(r *record.Record, direct *fetch.Result) *record.Record {
	return &record.Record{URL: r.URL, Key: r.Key, Host: r.Host, Site: r.Site, PVI: &record.PVI{Visit: direct.Visit}}
}

func judgeDirect(v *fetch.Result) failure {
	resigned := func(h record.Hop) bool { return h.TLS != nil && h.TLS.Decrypt == record.ModeActive }
	switch {
	case slices.ContainsFunc(v.Hops, resigned):
		return failure{reason: record.CostDirectDecrypted, detail: "the firewall decrypts the direct path too", final: true}
	case v.Failure != nil && fetch.SafetyReason(v.Failure) != "":
		return failure{reason: fetch.SafetyReason(v.Failure), detail: fetch.Describe(&v.Visit), withheld: true, final: true}
	case v.Failure != nil && fetch.OwnPathFailed(v.Failure):
		return failure{reason: "own-path", detail: "directly: " + fetch.Describe(&v.Visit)}
	case v.Failure != nil:
		return failure{reason: result.SiteDown, detail: "directly: " + fetch.Describe(&v.Visit)}
	case v.Page.BotDefence():
		return failure{reason: record.ReasonWAF, detail: v.Page.Name, final: true}
	case v.Status >= http.StatusInternalServerError || v.ProxyAnswered():
		return failure{reason: result.SiteDown, detail: fmt.Sprint("directly: status ", v.Status), final: true}
	}
	return failure{}
}

// addRound writes down a round in which the firewall's visit p can be compared with the direct one.
func addRound(c *record.Cost, p *record.PVP, visits []*fetch.Result, cold bool) {
	direct, through := visits[armDirect], visits[armFirewall]
	round := record.Round{Cold: cold, Direct: fetch.TimesOf(direct), Firewall: fetch.TimesOf(through), Decrypt: p.Decrypt}
	if fetch.Comparable(direct, visits[armControl]) {
		round.Control = new(fetch.TimesOf(visits[armControl]))
	}
	if len(visits) > armBypass && fetch.Comparable(direct, visits[armBypass]) && undecrypted(visits[armBypass]) {
		round.Bypass = new(fetch.TimesOf(visits[armBypass]))
	}
	c.Rounds = append(c.Rounds, round)
	for _, hop := range p.Hops {
		if t := hop.TLS; t != nil && t.Decrypt == record.ModeActive && !probe.Untrusted(t.Basis) {
			c.Issuer = cmp.Or(c.Issuer, t.Issuer)
		}
	}
	c.Differences = slices.Concat(c.Differences, p.Downgrades, differences(direct, through))
	slices.Sort(c.Differences)
	c.Differences = slices.Compact(c.Differences)
}

func undecrypted(v *fetch.Result) bool {
	unproven := func(h record.Hop) bool { return h.TLS != nil && h.TLS.Decrypt != record.ModeBypass }
	return !slices.ContainsFunc(v.Hops, unproven)
}

func differences(direct, through *fetch.Result) (found []string) {
	for i, hop := range through.Hops {
		if other := direct.Hops[i].Address; hop.Address != "" && other != "" && hop.Address != other {
			found = append(found, differentAddress)
		}
	}
	if gap := max(direct.Size-through.Size, through.Size-direct.Size); gap > max(1024, direct.Size/10) {
		found = append(found, differentSize)
	}
	return found
}

// added returns the median delay of the first byte in the warm rounds, or nil if there is none.
func added(rounds []record.Round) *float64 {
	var delays []float64
	for _, round := range rounds {
		if !round.Cold {
			delays = append(delays, round.Firewall.FirstByte-round.Direct.FirstByte)
		}
	}
	if len(delays) == 0 {
		return nil
	}
	return new(stats.Round(stats.Median(delays), 2))
}
