package pvp

import (
	"context"
	"crypto/tls"
	"errors"
	"slices"
	"sync"

	"pure.example/pure/pkg/cause"
	"pure.example/pure/pkg/fetch"
	"pure.example/pure/pkg/netpath"
	"pure.example/pure/pkg/normalize"
	"pure.example/pure/pkg/record"
)

// refineCause makes the experiments that can correct the cause of a confirmed failure.
func (s *stage) refineCause(ctx context.Context, r *record.Record, j *judged) error {
	cured, err := s.smallHelloCures(ctx, r, j.PVP)
	if err != nil {
		return err
	}
	if cured {
		j.Outcome, j.skipReason = record.OutcomeTLSError, record.ReasonTLS
		if j.Failure != nil {
			j.Evidence = fetch.Describe(&j.Visit)
		}
		j.Evidence += ", twice, while a ClientHello without a post-quantum key got through"
		cause.LargeHello.Set(j.PVP)
		return nil
	}
	client := s.controlFor(r)
	if client == nil || r.PVI.Failure != nil || j.Page.Kind == record.PageFilterBlock || j.Cause == cause.UnknownCA.ID {
		return nil
	}
	client = client.WithShortTimeout()
	control, err := client.VisitRecord(ctx, r, request(r), s.run)
	if err == nil {
		compareControl(r, j.PVP, &control.Visit)
	}
	if err == nil && control.Failure == nil && needsTLS13(ctx, client, r, j.PVP) {
		j.Outcome, j.skipReason = record.OutcomeTLSError, record.ReasonTLS
		j.Evidence += "; the site speaks only TLS 1.3, and the firewall answered us with TLS 1.2"
		cause.Handshake.Set(j.PVP)
	}
	// The baseline's path may be closed during a test, which must not fail the run.
	return context.Cause(ctx)
}

// smallHelloCures reports whether the failure goes away without a post-quantum key share. A firewall
// that reads one segment of the hello cuts the handshake, or loses the name and gets the wrong site.
func (s *stage) smallHelloCures(ctx context.Context, r *record.Record, p *record.PVP) (bool, error) {
	last := p.LastHop()
	if f := p.Failure; f != nil && f.Phase == record.PhaseTLS && last.TLS == nil {
		return s.onlySmallHelloPasses(ctx, r, last.URL)
	}
	wrongSite := p.Cause == cause.WrongName.ID || p.Cause == cause.Content.ID
	if !wrongSite || last.TLS == nil || last.TLS.Decrypt != record.ModeActive || p.ProxyAnswered() || p.Browser != nil {
		return false, nil
	}
	req := request(r)
	req.SmallHello = true
	res, err := s.Client.WithShortTimeout().VisitRecord(ctx, r, req, s.run)
	if err != nil {
		return false, err
	}
	again, _ := Judge(r, res.Visit)
	return again.Outcome == record.OutcomeOK, nil
}

// needsTLS13 reports whether a firewall that stops at TLS 1.2 has met a site that starts at 1.3.
func needsTLS13(ctx context.Context, control *fetch.Client, r *record.Record, p *record.PVP) bool {
	last := p.LastHop()
	u, err := normalize.Parse(last.URL)
	if err != nil || p.Exclude != "" || last.TLS == nil || last.TLS.Version != tls.VersionName(tls.VersionTLS12) ||
		!cause.Unexplained(record.Pair{Baseline: r.Baseline(), Firewall: p}) {
		return false
	}
	_, err = control.Handshake(ctx, fetch.Request{TLS12: true}, u)
	refusal, refused := errors.AsType[*netpath.Error](err)
	return refused && refusal.Kind == record.KindTLSAlert
}

// controlFor returns the client that can ask the site again as the baseline asked it, or nil.
func (s *stage) controlFor(r *record.Record) *fetch.Client {
	if s.Control == nil || r.PVI == nil || r.PVI.Browser != nil || r.PVI.Path != s.Control.Path.String() {
		return nil
	}
	return s.Control
}

// onlySmallHelloPasses reports whether url, a hop of r, answers after a small hello while a large one still fails.
// A handshake alone shows nothing: a firewall may finish it just before it learns that the site has hung up.
func (s *stage) onlySmallHelloPasses(ctx context.Context, r *record.Record, url string) (bool, error) {
	u, err := normalize.Parse(url)
	if err != nil {
		return false, err
	}
	once, _ := s.hellos.LoadOrStore(u.Origin(), sync.OnceValues(func() (bool, error) {
		client, req := s.Client.WithShortTimeout(), request(r)
		req.SmallHello = true
		res, err := client.VisitRecord(ctx, r, req, s.run)
		if err != nil || !slices.ContainsFunc(res.Hops, func(h record.Hop) bool { return h.URL == url && h.Status != 0 }) {
			return false, err
		}
		large, err := client.Handshake(ctx, fetch.Request{}, u)
		return large.TLS == nil, netpath.RunError(err)
	}))
	return once.(func() (bool, error))()
}

// compareControl clears the firewall where the site itself, asked again by the baseline's path,
// shows that it has changed. Silence shows nothing: that path may be closed.
func compareControl(r *record.Record, p *record.PVP, control *record.Visit) {
	c, _ := Judge(r, *control)
	if c.Outcome == record.OutcomeOK || c.Decrypt == record.ModeActive ||
		c.Page.Kind == record.PageFilterBlock || c.ProxyError != "" {
		return
	}
	why := cause.Site
	noReason := p.Outcome == record.OutcomeUnreachable || p.Cause == cause.Handshake.ID ||
		cause.Unexplained(record.Pair{Baseline: r.Baseline(), Firewall: p})
	switch f := control.Failure; {
	case f == nil && control.Status/100 == p.Status/100:
	case f == nil, p.Outcome == record.OutcomeBlocked && !noReason:
		return
	case f.Kind == record.KindCertExpired, f.Kind == record.KindCertName, c.Cause == cause.ClientCertificate.ID:
		why = cause.ByID(c.Cause)
	case f.Kind == record.KindCertUntrusted:
		why = cause.Untrusted
	case !noReason || !siteRefused(f):
		return
	}
	why.Set(p)
	p.Evidence += "; away from the firewall it now fails too: " + c.Evidence
	if why.ID != cause.ClientCertificate.ID {
		markSiteDown(p, p.Evidence)
	}
}

// siteRefused reports whether a visit's failure is an answer from the site's side, and no mere silence.
func siteRefused(f *record.Failure) bool {
	return f.Kind == record.KindNXDomain || f.Kind == record.KindRefused && f.Phase != record.PhaseProxy ||
		fetch.BrokeTLS(f)
}
