package pvp

import (
	"context"
	"errors"
	"slices"
	"sync"

	"pure.example/pure/pkg/browser"
	"pure.example/pure/pkg/expect"
	"pure.example/pure/pkg/fetch"
	"pure.example/pure/pkg/netpath"
	"pure.example/pure/pkg/normalize"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/result"
)

// check visits a record until it knows what the firewall does to it.
func (s *stage) check(ctx context.Context, r *record.Record) error {
	target := r
	if neverAllowed(r) {
		target = bareOrigin(r)
	}
	p, reason, err := s.confirm(ctx, target)
	switch {
	case errors.Is(err, browser.ErrUnavailable):
		s.noBrowser.Store(&err)
		r.SetSkip(record.StagePVP, record.ReasonNoBrowser, "the baseline needed a browser")
		return nil
	case err != nil, p.Has(result.SiteDown):
	case p.Has(result.BadCertificateHidden):
		s.confirmHidden(ctx, r, p)
	case p.Failed():
		reason, err = s.explain(ctx, target, p, reason)
	case p.DeltaMS != nil && *p.DeltaMS >= record.SlowMS:
		err = s.retime(ctx, target, p)
	}
	if err != nil {
		return err
	}
	if target.PVI != nil && target.PVI.LastHop().TLS != nil {
		p.Checked = []string{result.BadCertificateHidden}
	}
	listFindings(p)
	r.PVP = p
	if reason != "" {
		r.SetSkip(record.StagePVP, reason, p.Evidence)
	}
	return nil
}

// confirm makes a visit and, if that fails, a second one.
func (s *stage) confirm(ctx context.Context, r *record.Record) (*record.PVP, string, error) {
	first, reason, err := s.try(ctx, r)
	if err != nil || !first.Failed() && (first.Failure == nil || !fetch.OwnPathFailed(first.Failure)) {
		return first, reason, err
	}
	s.Client.PrepareRetry(ctx, &first.Visit)
	p, reason, err := s.try(ctx, r)
	if err != nil {
		return nil, "", err
	}
	p.Tries = 2
	if p.Outcome == record.OutcomeOK && first.Failed() {
		p.Flaky = first.Evidence
	}
	return p, reason, nil
}

// request asks for new connections: a kept one would go on showing the mode that it was opened in.
func request(r *record.Record) fetch.Request {
	return fetch.Request{Depth: fetch.DepthFetch, Fresh: true, Baseline: r.Baseline()}
}

// try makes one visit, with the engine of the baseline, and judges it.
func (s *stage) try(ctx context.Context, r *record.Record) (*record.PVP, string, error) {
	base := r.Baseline()
	res, err := s.Client.VisitRecord(ctx, r, request(r), s.run)
	if err == nil && base != nil && base.Browser != nil && res.Hops[0].Status != 0 {
		res, err = s.browse(ctx, r, res)
	}
	if err != nil {
		return nil, "", err
	}
	markCertificateWarning(base, res)
	p, reason := Judge(r, res.Visit)
	if port := http3Port(base, res); port != 0 && p.Outcome == record.OutcomeOK && p.Failure == nil {
		tries := 1
		if worksOverQUIC(base) {
			tries = 2
		}
		if res.HTTP3, err = s.Client.HTTP3(ctx, res.LastHop().Host, port, base, tries); err != nil {
			return nil, "", err
		}
		p, reason = Judge(r, res.Visit)
	}
	s.apply(r, p)
	return p, reason, nil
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

// http3Port prefers the baseline's word, since firewalls strip Alt-Svc.
func http3Port(base *record.Visit, res *fetch.Result) uint16 {
	if base != nil && base.HTTP3 != nil {
		return base.HTTP3.Port
	}
	return res.HTTP3Port()
}

// apply holds a result against the expect rules.
func (s *stage) apply(r *record.Record, p *record.PVP) {
	if !p.Tested() {
		return
	}
	f := s.Expect.Check(r, expect.Of(p))
	p.Violation, p.Expected = f.Violation, f.Outcome || f.Bypass && p.Outcome == record.OutcomeOK
	if p.TestOnly && p.Outcome != record.OutcomeOK && p.Cause == "" { // a bad certificate, rightly refused
		p.Violation = ""
	}
	if f.Outcome {
		p.Issue, p.Remedy, p.Exclude = false, "", ""
	}
}

// retime measures a slow URL again and keeps the lower figure, as chance only ever adds time.
func (s *stage) retime(ctx context.Context, r *record.Record, p *record.PVP) error {
	res, err := s.Client.VisitRecord(ctx, r, request(r), s.run)
	if err != nil {
		return err
	}
	if plain := res; p.Browser != nil && plain.Hops[0].Status != 0 { // its time is a plain request's
		res = &fetch.Result{Visit: p.Visit}
		res.Hops = slices.Clone(res.Hops)
		res.BorrowTiming(&plain.Visit)
	}
	if again, _ := Judge(r, res.Visit); again.DeltaMS != nil && *again.DeltaMS < *p.DeltaMS && again.Cached == p.Cached && again.Decrypt == p.Decrypt {
		p.DeltaMS, p.MS, p.Hops = again.DeltaMS, again.MS, again.Hops
	}
	p.Tries = 2
	return nil
}

// explain makes the experiments that tell one cause of a confirmed issue from another.
func (s *stage) explain(ctx context.Context, r *record.Record, p *record.PVP, reason string) (string, error) {
	if f, t := p.Failure, p.LastHop().TLS; f != nil && f.Phase == record.PhaseTLS && t == nil {
		passes, err := s.smallHelloPasses(ctx, p.LastHop().URL)
		if err != nil {
			return "", err
		}
		if passes {
			p.Outcome, p.Evidence = record.OutcomeTLSError, fetch.Describe(&p.Visit)+", twice, while a ClientHello without a post-quantum key got through"
			blame(p, record.CauseLargeHello)
			s.apply(r, p)
			return record.ReasonTLS, nil
		}
	}
	if !s.canControl(r) || r.PVI.Failure != nil || p.Page.Kind == record.PageFilterBlock || p.Cause == record.CauseUnknownCA {
		return reason, nil
	}
	control, err := s.Control.WithShortTimeout().VisitRecord(ctx, r, request(r), s.run)
	if err == nil {
		compareControl(r, p, &control.Visit)
	}
	// The clean way out may be closed during a test, which must not fail the run.
	return reason, context.Cause(ctx)
}

// canControl reports whether the site can be asked again as the baseline asked it.
func (s *stage) canControl(r *record.Record) bool {
	return s.Control != nil && r.PVI != nil && r.PVI.Browser == nil && r.PVI.Path == s.Control.Path.String()
}

func (s *stage) smallHelloPasses(ctx context.Context, url string) (bool, error) {
	u, err := normalize.Parse(url)
	if err != nil {
		return false, err
	}
	once, _ := s.hellos.LoadOrStore(u.Origin(), sync.OnceValues(func() (bool, error) {
		hop, err := s.Client.WithShortTimeout().Handshake(ctx, fetch.Request{SmallHello: true}, u)
		if _, ofHost := errors.AsType[*netpath.Error](err); ofHost {
			err = nil
		}
		return hop.TLS != nil, err
	}))
	return once.(func() (bool, error))()
}

// compareControl clears the firewall where the site itself, asked again by the baseline's path,
// shows that it has changed. Silence shows nothing: that path may be closed.
func compareControl(r *record.Record, p *record.PVP, control *record.Visit) {
	c, _ := Judge(r, *control)
	if c.Outcome == record.OutcomeOK || c.Decrypt == record.ModeActive || c.Page.Kind == record.PageFilterBlock || c.ProxyError != "" {
		return
	}
	cause := record.CauseSite
	switch f := control.Failure; {
	case f == nil && control.Status/100 == p.Status/100:
	case f == nil:
		return
	case f.Kind == record.KindCertExpired, f.Kind == record.KindCertName, c.Cause == record.CauseClientCert:
		cause = c.Cause
	case f.Kind == record.KindCertUntrusted:
		cause = record.CauseUntrusted
	case f.Kind != record.KindNXDomain && f.Kind != record.KindRefused || p.Outcome != record.OutcomeUnreachable:
		return
	}
	if p.Outcome == record.OutcomeBlocked && control.Failure != nil {
		return
	}
	blame(p, cause)
	p.Evidence += "; away from the firewall it now fails too: " + c.Evidence
	if cause != record.CauseClientCert {
		markSiteDown(p, p.Evidence)
	}
}
