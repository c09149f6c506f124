package pvp

import (
	"context"
	"slices"

	"pure.example/pure/pkg/fetch"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/result"
	"pure.example/pure/pkg/verbose"
)

// judged is a visit through the firewall with its outcome.
type judged struct {
	*record.PVP
	skipReason string // empty where the outcome is ok
	body       []byte // the start of the last response
}

// request asks for new connections, as a kept one would keep the decrypt mode that it was opened in.
func request(r *record.Record) fetch.Request {
	return fetch.Request{Depth: fetch.DepthFetch, Fresh: true, Baseline: r.Baseline()}
}

// visitAndJudge makes one visit, with the engine of the baseline, and judges it. A first visit may use
// connections whose decrypt mode is proven.
func (s *stage) visitAndJudge(ctx context.Context, r *record.Record, first bool) (*judged, error) {
	base := r.Baseline()
	whole := request(r)
	whole.WholeBody = s.Thorough
	if first && !s.Thorough {
		whole.Fresh, whole.Prove = false, true
	}
	res, err := s.Client.VisitRecord(ctx, r, whole, s.run)
	if err == nil && base != nil && base.Browser != nil && res.Hops[0].Status != 0 {
		res, err = s.browse(ctx, r, res)
	}
	if err != nil {
		return nil, err
	}
	markCertificateWarning(base, res)
	markBlockWording(base, res)
	p, reason := Judge(r, res.Visit)
	if port := http3Port(base, res); port != 0 && p.Outcome == record.OutcomeOK && p.Failure == nil {
		tries := 1
		if base.WorksOverQUIC() {
			tries = 2
		}
		res.HTTP3, err = s.Client.HTTP3(ctx, res.LastHop().Host, port, base, tries)
		p, reason = Judge(r, res.Visit)
	}
	return &judged{p, reason, res.Body}, err
}

// noteDelay tells the pace how the firewall kept up with a visit.
func (s *stage) noteDelay(p *record.PVP) {
	switch {
	case p.Failure != nil || p.Hops[0].Timing == nil || p.Hops[0].Timing.Reused:
	case p.DeltaMS != nil:
		s.speed.Note(*p.DeltaMS)
	case s.NoBaseline:
		s.speed.Note(p.MS)
	}
}

// browse follows a plain visit, which gives the timing, with one in Chromium.
func (s *stage) browse(ctx context.Context, r *record.Record, plain *fetch.Result) (*fetch.Result, error) {
	guard := s.Client.NewBrowserGuard(r, request(r))
	used, err := s.Browser.Visit(ctx, r.PVI.Browser.Engine, r.URL, guard)
	if err != nil {
		return nil, err
	}
	res, err := guard.Result(ctx, used, s.run)
	if err == nil {
		res.BorrowTiming(&plain.Visit)
	}
	return res, err
}

// http3Port uses the baseline's port if it has one, since firewalls strip Alt-Svc.
func http3Port(base *record.Visit, res *fetch.Result) uint16 {
	if base != nil && base.HTTP3 != nil {
		return base.HTTP3.Port
	}
	return res.HTTP3Port()
}

// retry repeats a visit that failed or was slow, so that one mishap is not reported.
func (s *stage) retry(ctx context.Context, r *record.Record, first *judged) (j *judged, err error) {
	j = first
	if failed := s.failsUnexpectedly(r, first.PVP); failed || fetch.OwnPathFailed(first.Failure) {
		verbose.Log("retry", "url", first.FinalURL, "after", first.Outcome)
		s.Client.PrepareRetry(ctx, &first.Visit)
		j, err = s.visitAndJudge(ctx, r, false)
		if err != nil {
			return nil, err
		}
		j.Tries = 2
		if failed && j.Outcome == record.OutcomeOK {
			j.Flaky = first.Evidence
		}
	}
	if j.DeltaMS != nil && *j.DeltaMS >= record.SlowMS && !j.Has(result.SiteDown) {
		var paired bool
		paired, err = s.confirmDelay(ctx, r, j.PVP)
		if err == nil && !paired {
			err = s.measureAgain(ctx, r, j.PVP)
		}
	}
	return j, err
}

// measureAgain times a slow URL that cannot be paired, and keeps the lower figure, as chance only ever adds time.
func (s *stage) measureAgain(ctx context.Context, r *record.Record, p *record.PVP) error {
	res, err := s.Client.VisitRecord(ctx, r, request(r), s.run)
	if err != nil {
		return err
	}
	if plain := res; p.Browser != nil && plain.Hops[0].Status != 0 { // a browser's visit is timed by a plain one
		res = &fetch.Result{Visit: p.Visit}
		res.Hops = slices.Clone(res.Hops)
		res.BorrowTiming(&plain.Visit)
	}
	again, _ := Judge(r, res.Visit)
	if again.DeltaMS != nil && *again.DeltaMS < *p.DeltaMS && again.Cached == p.Cached && again.Decrypt == p.Decrypt {
		p.DeltaMS, p.MS, p.Hops = again.DeltaMS, again.MS, again.Hops
	}
	p.Tries = 2
	return nil
}
