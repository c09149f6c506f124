package pvp

import (
	"fmt"
	"net/http"

	"pure.example/pure/pkg/cause"
	"pure.example/pure/pkg/fetch"
	"pure.example/pure/pkg/probe"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/result"
	"pure.example/pure/pkg/waf"
)

// judgeSkipped corrects p for a URL that is tested although a plan must not replay it. It sets
// TestOnly if the visit says anything about the firewall.
func judgeSkipped(r *record.Record, p *record.PVP) {
	base := r.Baseline()
	p.TestOnly, p.Issue = p.Outcome == record.OutcomeOK || p.Issue, false
	switch {
	case p.Failure != nil && fetch.OwnPathFailed(p.Failure):
	case neverAllowed(r):
		judgeNeverAllowed(p)
	case base.BadCertificate():
		judgeBadCertificate(base, p)
	case p.Outcome == record.OutcomeBlocked && p.ProxyAnswered(), !p.TestOnly && base.Failure == nil:
	case base.DemandsClientCert():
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
	cause.Cause{}.Set(p)
}

// setUntested keeps the visit, which says nothing about the firewall.
func setUntested(p *record.PVP) {
	p.TestOnly = false
	cause.Cause{}.Set(p)
}

// judgeNeverAllowed has no baseline, so a failure other than a block may be a site that is gone.
func judgeNeverAllowed(p *record.PVP) {
	switch {
	case p.Outcome == record.OutcomeBlocked:
		p.TestOnly = true
	case p.Failure == nil && !p.ProxyAnswered() && p.Status < http.StatusInternalServerError:
		setOK(p)
	default:
		setUntested(p)
	}
}

// judgeBadCertificate gives the outcome for a site whose own certificate is bad. It is ok where the site's
// answer arrives, and a check then reports that the firewall hides the bad certificate.
func judgeBadCertificate(base *record.Visit, p *record.PVP) {
	site := base.LastHop()
	hop := p.HopTo(site.Host)
	if hop == nil { // the visit ended before it came to that site
		return
	}
	verified := hop.TLS != nil && hop.Status != 0
	if verified && hop.TLS.Decrypt != record.ModeActive { // the site has a good certificate now
		return
	}
	last := p.LastHop()
	redirectedAway := last.Host != site.Host && p.Failure != nil
	switch {
	case !verified, p.ProxyAnswered():
		if p.Outcome != record.OutcomeBlocked {
			p.Outcome = record.OutcomeTLSError
		}
		p.Evidence = "the site's bad certificate is refused, as it should be: " + p.Evidence
		p.TestOnly = true
		cause.Cause{}.Set(p)
	case redirectedAway, mayBeRefusal(hop.Status) && !waf.FromSite(&p.Visit):
		p.Outcome = record.OutcomeTLSError
		p.Evidence = fmt.Sprintf("%d under a forged certificate, which may be the firewall's refusal or the site's",
			hop.Status)
		setUntested(p)
	default:
		setOK(p)
	}
}

// resignedByUnknownCA reports whether a bad certificate came back under a CA that pure cannot place. With no
// CA of the firewall to compare with, that may be a refusal or may hide the flaw.
func resignedByUnknownCA(base *record.Visit, p *record.PVP) bool {
	t := p.LastHop().TLS
	return base.BadCertificate() && p.Failure != nil && p.Failure.Kind == record.KindCertUntrusted && t != nil &&
		t.Decrypt != record.ModeBypass && !probe.NamedUntrusted(t.Issuer)
}

// mayBeRefusal reports whether firewalls answer with this status for a certificate that they distrust.
func mayBeRefusal(status int) bool {
	return status == http.StatusForbidden || status >= http.StatusUnavailableForLegalReasons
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
	case p.Cause != cause.UnknownCA.ID:
		p.Outcome, p.TestOnly = record.OutcomeTLSError, true
		p.Evidence = site.Host + " demands a client certificate, and the firewall decrypts the connection"
		cause.ClientCertificate.Set(p)
		p.Exclude = site.Host
	}
}

// judgeRefusedPage compares with a baseline that met a login wall, an error status or a bot defence.
func judgeRefusedPage(base *record.Visit, p *record.PVP) {
	answered := p.Failure == nil && !p.ProxyAnswered()
	// A site may turn one visit away and serve the next.
	transient := base.Page.BotDefence() || base.Status == http.StatusTooManyRequests
	down := !transient && base.Status >= http.StatusInternalServerError
	switch {
	case answered && base.Page.BotDefence() && p.Page.BotDefence():
		setOK(p)
	case answered && (transient || down) && p.Status < http.StatusBadRequest && waf.FromSite(&p.Visit):
		setOK(p)
	case down && p.Outcome != record.OutcomeBlocked:
		markSiteDown(p, "the baseline got a server error")
	case answered && transient && p.Outcome == record.OutcomeChanged:
		setUntested(p)
	case p.Outcome == record.OutcomeOK && base.Status >= http.StatusBadRequest && p.Status != base.Status:
		p.Outcome, p.Evidence = record.OutcomeChanged, otherStatus(base, &p.Visit)
		p.DeltaMS, p.Downgrades, p.Cached = nil, nil, false
		cause.Of(record.Pair{Baseline: base, Firewall: p}).Set(p)
	}
}

// markSiteDown says that the URL fails without the firewall too, so it counts as untested.
func markSiteDown(p *record.PVP, evidence string) {
	p.Exclude = ""
	p.Findings = []record.Finding{{ID: result.SiteDown, Severity: result.SeverityNote, Evidence: evidence}}
}
