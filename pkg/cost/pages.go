package cost

import (
	"context"
	"errors"
	"math/rand/v2"
	"net/http"

	"pure.example/pure/pkg/browser"
	"pure.example/pure/pkg/fetch"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/stats"
)

// maxPagePairs is lower than the pairs of a URL, as one load makes dozens of requests.
const maxPagePairs = 3

// timePage loads a page in pairs. The first pair only warms up: in it the guards verify each origin with
// a handshake of their own, which would count the firewall's cost twice.
func (s *stage) timePage(ctx context.Context, r *record.Record) error {
	request := fetch.Request{Depth: fetch.DepthFetch}
	browsers := []*browser.Browser{armDirect: s.DirectBrowser, armFirewall: s.FirewallBrowser}
	guards := []*fetch.BrowserGuard{s.Direct.NewBrowserGuard(r, request), s.Firewall.NewBrowserGuard(r, request)}
	for n := range min(s.Pairs, maxPagePairs) + 1 {
		var loadMS [2]float64
		for _, arm := range rand.Perm(len(browsers)) {
			var err error
			guards[arm] = guards[arm].Again()
			loadMS[arm], err = s.load(ctx, r, browsers[arm], guards[arm])
			if errors.Is(err, browser.ErrUnavailable) {
				s.run.Notef("pages went untimed, as %v; %s", err, browser.Remedy)
				return nil
			} else if err != nil {
				return err
			}
		}
		if loadMS[armDirect] == 0 {
			return nil
		}
		if loadMS[armFirewall] == 0 {
			r.Cost.Lost, r.Cost.Detail = r.Cost.Lost+1, "Chromium did not get the page through the firewall"
			return nil
		}
		if n > 0 {
			r.Cost.Pages = append(r.Cost.Pages, record.PageRound{Direct: loadMS[armDirect], Firewall: loadMS[armFirewall]})
		}
	}
	return nil
}

// load returns the time to the page's load event, or 0 if the browser did not get the page.
// No other visit starts meanwhile, as Chromium takes a whole processor.
func (s *stage) load(
	ctx context.Context, r *record.Record, b *browser.Browser, guard *fetch.BrowserGuard,
) (float64, error) {
	if err := s.round.Sites.Wait(ctx, r); err != nil {
		return 0, err
	}
	release, err := s.round.Turns.Alone(ctx)
	if err != nil {
		return 0, err
	}
	defer release()
	load, err := b.Load(ctx, record.VerdictBrowser, r.URL, guard)
	if err != nil {
		return 0, err
	}
	res, err := guard.Result(ctx, record.Browser{Engine: record.VerdictBrowser}, s.run)
	if err != nil || load.Look == nil || res.Failure != nil || res.Status != http.StatusOK || res.Page.Kind != "" {
		return 0, err
	}
	return stats.Round(load.Look.LoadMS, 2), nil
}
