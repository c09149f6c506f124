package pvp

import (
	"context"
	"errors"
	"sync"

	"pure.example/pure/pkg/cause"
	"pure.example/pure/pkg/fetch"
	"pure.example/pure/pkg/netpath"
	"pure.example/pure/pkg/normalize"
	"pure.example/pure/pkg/record"
)

// refineCause makes the experiments that can correct the cause of a confirmed failure.
func (s *stage) refineCause(ctx context.Context, r *record.Record, j *judged) error {
	if f := j.Failure; f != nil && f.Phase == record.PhaseTLS && j.LastHop().TLS == nil {
		passes, err := s.smallHelloPasses(ctx, j.LastHop().URL)
		if err != nil {
			return err
		}
		if passes {
			j.Outcome, j.skipReason = record.OutcomeTLSError, record.ReasonTLS
			j.Evidence = fetch.Describe(&j.Visit) + ", twice, while a ClientHello without a post-quantum key got through"
			cause.LargeHello.Set(j.PVP)
			return nil
		}
	}
	client := s.controlFor(r)
	if client == nil || r.PVI.Failure != nil || j.Page.Kind == record.PageFilterBlock || j.Cause == cause.UnknownCA.ID {
		return nil
	}
	control, err := client.WithShortTimeout().VisitRecord(ctx, r, request(r), s.run)
	if err == nil {
		compareControl(r, j.PVP, &control.Visit)
	}
	// The baseline's path may be closed during a test, which must not fail the run.
	return context.Cause(ctx)
}

// controlFor returns the client that can ask the site again as the baseline asked it, or nil.
func (s *stage) controlFor(r *record.Record) *fetch.Client {
	if s.Control == nil || r.PVI == nil || r.PVI.Browser != nil || r.PVI.Path != s.Control.Path.String() {
		return nil
	}
	return s.Control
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
	if c.Outcome == record.OutcomeOK || c.Decrypt == record.ModeActive ||
		c.Page.Kind == record.PageFilterBlock || c.ProxyError != "" {
		return
	}
	why := cause.Site
	switch f := control.Failure; {
	case f == nil && control.Status/100 == p.Status/100:
	case f == nil:
		return
	case f.Kind == record.KindCertExpired, f.Kind == record.KindCertName, c.Cause == cause.ClientCertificate.ID:
		why = cause.ByID(c.Cause)
	case f.Kind == record.KindCertUntrusted:
		why = cause.Untrusted
	case f.Kind != record.KindNXDomain && f.Kind != record.KindRefused || p.Outcome != record.OutcomeUnreachable:
		return
	}
	if p.Outcome == record.OutcomeBlocked && control.Failure != nil {
		return
	}
	why.Set(p)
	p.Evidence += "; away from the firewall it now fails too: " + c.Evidence
	if why.ID != cause.ClientCertificate.ID {
		markSiteDown(p, p.Evidence)
	}
}
