package cost

import (
	"cmp"
	"context"
	"sync"
	"time"

	"pure.example/pure/pkg/browser"
	"pure.example/pure/pkg/check"
	"pure.example/pure/pkg/expect"
	"pure.example/pure/pkg/fetch"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/summary"
)

// FlagSiteRateRaised is the audit flag of a run that asks sites more often than by default.
const FlagSiteRateRaised = "site-rate-raised"

// Tools is what the stage works with.
type Tools struct {
	Direct, Firewall *fetch.Client
	Bypass           *fetch.Client // may be nil
	Expect           expect.Rules

	DirectBrowser, FirewallBrowser *browser.Browser // needed for pages only
}

// The places of the arms in a round.
const (
	armDirect = iota
	armFirewall
	armControl
	armBypass
)

// stage is one run.
type stage struct {
	Options
	Tools
	run   *record.Run
	round fetch.Round
	sites map[string]*site // whole before the first visit
	pages *check.Pages
	met   sync.Map // the hosts that have been visited through the firewall
}

// New returns the stage.
func New(o Options, t Tools) (record.Stage, error) {
	rules, err := t.Expect.Parse()
	t.Expect, err = rules, cmp.Or(o.Check(), err)
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context, in record.Stream, run *record.Run) record.Stream {
		if o.SiteRate > Defaults().SiteRate {
			run.Flag(FlagSiteRateRaised)
		}
		s := &stage{Options: o, Tools: t, run: run, sites: map[string]*site{}}
		s.round = fetch.Round{Arms: t.arms(run), Turns: fetch.NewTurns(), Sites: fetch.NewSiteRate(o.SiteRate)}
		// The second survey reads ahead, so that URLs are picked among those that the first has screened.
		s.pages, in = check.PickPages(record.Tap(t.Firewall.Survey(in), s.count), o.Pages, mayTime)
		return fetch.Each(ctx, t.Firewall.Survey(in), fetch.Pace{Workers: o.Concurrency}, s.begin, s.measure)
	}, nil
}

// arms gives every path the firewall's safety rules and its DNS answers.
func (t Tools) arms(run *record.Run) []fetch.Arm {
	direct := fetch.Arm{Client: t.Direct}
	arms := []fetch.Arm{armDirect: direct, armFirewall: {Client: t.Firewall, Firewall: true}, armControl: direct}
	if t.Bypass != nil {
		arms = append(arms, fetch.Arm{Client: t.Bypass, Firewall: true})
	}
	for _, arm := range arms {
		arm.Harm, arm.Path = t.Firewall.Harm, arm.Path.WithAddressesOf(t.Firewall.Path)
		arm.Begin(run)
	}
	return arms
}

func (s *stage) count(r *record.Record) {
	if !mayTime(r) {
		return
	}
	if s.sites[r.Site] == nil {
		s.sites[r.Site] = &site{}
	}
	s.sites[r.Site].add(r, s.PerSite)
}

// begin gives every record its section, and reports whether it is to be timed.
func (s *stage) begin(r *record.Record) (bool, error) {
	c := &record.Cost{
		At: s.run.Now, Path: s.Firewall.Path.String(), Direct: s.Direct.Path.String(),
		BudgetMS: float64(s.Budget) / float64(time.Millisecond), PagesWanted: s.Pages > 0,
		Expected: s.Expect.Decrypt(r, r.Host) == record.ModeBypass,
	}
	if s.Bypass != nil {
		c.Bypass = s.Bypass.Path.String()
	}
	r.Cost, r.Diff = c, nil
	if !mayTime(r) {
		c.Untested, c.Withheld, c.Detail = r.Skip.Reason, summary.Withheld(r) || r.NotWebsite, r.Skip.Detail
		return false, nil
	}
	c.Weight = s.sites[r.Site].begin(r)
	if c.Weight == 0 {
		c.Untested, c.Withheld = record.CostSiteLimit, true
	}
	return c.Weight > 0, nil
}
