package pvp

import (
	"net/http"
	"slices"

	"pure.example/pure/pkg/fetch"
	"pure.example/pure/pkg/harm"
	"pure.example/pure/pkg/normalize"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/result"
)

// This file judges the URLs that pvp tests although a plan must not replay them.

// reachedServer reports whether a baseline that pvi skipped has something to compare with.
func reachedServer(b *record.PVI) bool {
	if b.Failure != nil {
		return fetch.SafetyReason(b.Failure) == "" &&
			(badCertificate(&b.Visit) || demandsClientCert(&b.Visit) || b.Reason == record.ReasonStatus)
	}
	return b.Status != 0 && !proxyAnswered(&b.Visit)
}

// proxyAnswered reports whether the answer is known to be a firewall's or a proxy's own page.
func proxyAnswered(v *record.Visit) bool {
	return v.ProxyError != "" || v.Page.Kind == record.PageFilterBlock || v.Page.Kind == record.PageProxyError
}

func demandsClientCert(v *record.Visit) bool {
	t := v.LastHop().TLS
	return v.Failure != nil && t != nil && t.ClientCert && !badCertificate(v)
}

// testable reports whether pvp visits a record that an earlier stage has skipped.
func (s *stage) testable(r *record.Record) bool {
	u, err := normalize.Parse(r.URL)
	switch {
	case err != nil, s.Client.IsThreat(u):
		return false
	case neverAllowed(r):
		return s.Expect.Outcome(r, r.Host) == record.OutcomeBlocked && !s.Client.IsThreat(u.Root())
	}
	return r.Skip.By == record.StagePVI && r.PVI != nil && r.Skip.Reason == r.PVI.Reason && reachedServer(r.PVI)
}

func neverAllowed(r *record.Record) bool { return harm.Of(r.Skip) == harm.NeverAllowed }

// bareOrigin returns the record to visit for a URL that the firewall never allowed. Its path is not sent.
func bareOrigin(r *record.Record) *record.Record {
	bare := *r
	bare.PVI = nil
	if u, err := normalize.Parse(r.URL); err == nil {
		bare.SetURL(u.Root())
	}
	return &bare
}

// rejudge corrects p for a record that is skipped, and marks it as tested if the visit shows anything.
func rejudge(r *record.Record, p *record.PVP) {
	base := r.Baseline()
	p.TestOnly, p.Issue = p.Outcome == record.OutcomeOK || p.Issue, false
	switch {
	case p.Failure != nil && fetch.OwnPathFailed(p.Failure):
	case neverAllowed(r):
		judgeNeverAllowed(p)
	case badCertificate(base):
		judgeBadCertificate(base, p)
	case p.Outcome == record.OutcomeBlocked && proxyAnswered(&p.Visit), !p.TestOnly && base.Failure == nil:
	case demandsClientCert(base):
		judgeClientCert(base, p)
	case base.Failure != nil:
		if p.Failure != nil && p.Failure.Kind == base.Failure.Kind {
			setOK(p)
		}
	default:
		judgeRefusedPage(base, p)
	}
}

func setOK(p *record.PVP) {
	p.Outcome, p.Evidence, p.TestOnly = record.OutcomeOK, "", true
	clearCause(p)
}

func clearCause(p *record.PVP) { p.Cause, p.Remedy, p.Exclude = "", "", "" }

// setUntested keeps the visit, which says nothing about the firewall.
func setUntested(p *record.PVP) {
	p.TestOnly = false
	clearCause(p)
}

// judgeNeverAllowed has no baseline, so a failure other than a block may be a site that is gone.
func judgeNeverAllowed(p *record.PVP) {
	switch {
	case p.Outcome == record.OutcomeBlocked:
		p.TestOnly = true
	case p.Failure == nil && !proxyAnswered(&p.Visit) && p.Status < http.StatusInternalServerError:
		setOK(p)
	default:
		setUntested(p)
	}
}

// judgeClientCert passes a site whose demand for a certificate reaches the client. A firewall that
// decrypts cannot pass the client's certificate on.
func judgeClientCert(base *record.Visit, p *record.PVP) {
	site := base.LastHop()
	hop := p.HopTo(site.Host)
	switch {
	case hop == nil || hop.TLS == nil:
	case hop.TLS.Decrypt == record.ModeBypass || hop.TLS.LeafKey == site.TLS.LeafKey:
		setOK(p)
	case p.Cause != record.CauseUnknownCA:
		p.Outcome, p.TestOnly = record.OutcomeTLSError, true
		p.Evidence = site.Host + " demands a client certificate, and the firewall decrypts the connection"
		blame(p, record.CauseClientCert)
		p.Exclude = site.Host
	}
}

// judgeRefusedPage compares with a baseline that met a login wall, an error status or a bot defence.
func judgeRefusedPage(base *record.Visit, p *record.PVP) {
	answered := p.Failure == nil && !proxyAnswered(&p.Visit)
	// A site may turn one visit away and serve the next.
	transient := base.Page.BotDefence() || base.Status == http.StatusTooManyRequests
	down := !transient && base.Status >= http.StatusInternalServerError
	switch {
	case answered && base.Page.BotDefence() && p.Page.BotDefence():
		setOK(p)
	case answered && (transient || down) && p.Status < http.StatusBadRequest && fromSite(&p.Visit):
		setOK(p)
	case down && p.Outcome != record.OutcomeBlocked:
		markSiteDown(p, "the baseline got a server error")
	case answered && transient && p.Outcome == record.OutcomeChanged:
		setUntested(p)
	case p.Outcome == record.OutcomeOK && base.Status >= http.StatusBadRequest && p.Status != base.Status:
		p.Outcome, p.Evidence = record.OutcomeChanged, otherStatus(base, &p.Visit)
		p.DeltaMS, p.Downgrades, p.Cached = nil, nil, false
		blame(p, diagnose(p.Outcome, base, &p.Visit))
	}
}

// markSiteDown says that the URL fails without the firewall too, so it counts as untested.
func markSiteDown(p *record.PVP, evidence string) {
	p.Exclude, p.Violation = "", ""
	p.Findings = []record.Finding{{ID: result.SiteDown, Severity: result.SeverityNote, Evidence: evidence}}
}

// listFindings completes the record's own list.
func listFindings(p *record.PVP) {
	if !p.Has(result.SiteDown) {
		p.Findings = slices.Concat(p.Findings, p.ImpliedFindings())
	}
}
