package pvp

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"

	"pure.example/pure/pkg/fetch"
	"pure.example/pure/pkg/normalize"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/result"
)

// This file judges what a firewall does with a site whose own certificate is bad.

var certificateFaults = map[string]struct{ cause, text string }{
	record.KindCertExpired:   {record.CauseExpired, "is out of date"},
	record.KindCertName:      {record.CauseWrongName, "is for another name"},
	record.KindCertInvalid:   {record.CauseUntrusted, "is not valid"},
	record.KindCertUntrusted: {record.CauseUnknownRoot, "leads to no root that pure knows"},
}

func badCertificate(v *record.Visit) bool {
	return v != nil && v.Failure != nil && certificateFaults[v.Failure.Kind].cause != ""
}

// selfSigned reports whether the server sent one certificate, which names itself as its issuer.
func selfSigned(t *record.TLS) bool {
	return t != nil && len(t.Chain) == 1 &&
		(t.Issuer == "" || t.Issuer == t.Chain[0] || slices.Contains(strings.Split(t.Issuer, ","), "CN="+t.Chain[0]))
}

// judgeBadCertificate finds fault only if the site's content arrives under a good forged certificate.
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
	case !verified, proxyAnswered(&p.Visit):
		if p.Outcome != record.OutcomeBlocked {
			p.Outcome = record.OutcomeTLSError
		}
		p.Evidence = "the site's bad certificate is refused, as it should be: " + p.Evidence
		p.TestOnly = true
		clearCause(p)
	case redirectedAway, mayBeRefusal(hop.Status) && !fromSite(&p.Visit):
		p.Outcome = record.OutcomeTLSError
		p.Evidence = fmt.Sprintf("%d under a forged certificate, which may be the firewall's refusal or the site's", hop.Status)
		setUntested(p)
	default:
		setOK(p)
		p.Findings = []record.Finding{hidden(base, hop)}
	}
}

// mayBeRefusal reports whether firewalls answer with this status for a certificate that they distrust.
func mayBeRefusal(status int) bool {
	return status == http.StatusForbidden || status >= http.StatusUnavailableForLegalReasons
}

func hidden(base *record.Visit, hop *record.Hop) record.Finding {
	fault, severity := certificateFaults[base.Failure.Kind], result.SeverityFail
	if fault.cause == record.CauseUnknownRoot && selfSigned(base.LastHop().TLS) {
		fault.cause, fault.text = record.CauseSelfSigned, "is self-signed"
	} else if fault.cause == record.CauseUnknownRoot { // the firewall may trust that root on purpose
		severity = result.SeverityWarn
	}
	return record.Finding{
		ID: result.BadCertificateHidden, Severity: severity, Cause: fault.cause,
		Evidence: fmt.Sprintf("the certificate of %s %s, yet its answer (%d) came under a good one from %s",
			hop.Host, fault.text, hop.Status, hop.TLS.Issuer),
	}
}

// maxWarning is the size of the largest page that is taken for a firewall's warning.
const maxWarning = 64 << 10

var warningWords = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)access (is |has been |was )?(denied|blocked)|(page|site|request|connection) ` +
		`(is |has been |was )?(blocked|denied)|verif(y|ication) failed|(could not|cannot|unable to) (be )?(verif|validat)|` +
		`certificate (error|problem)|not (valid|trusted)|administrator|firewall|gateway|proxy`)
})

// markCertificateWarning recognises the page that a firewall with no signature shows for a bad certificate.
func markCertificateWarning(base *record.Visit, res *fetch.Result) {
	if !badCertificate(base) || res.Page.Kind != "" || res.Size > maxWarning || fromSite(&res.Visit) {
		return
	}
	if text := bytes.ToLower(res.Body); bytes.Contains(text, []byte("certificate")) && warningWords().Match(text) {
		res.Page, res.Title = record.Page{Kind: record.PageProxyError, Name: "certificate-warning"}, ""
	}
}

// confirmHidden drops the finding if the site, asked again by the baseline's path, has a good certificate now.
func (s *stage) confirmHidden(ctx context.Context, r *record.Record, p *record.PVP) {
	u, err := normalize.Parse(r.PVI.LastHop().URL)
	if err != nil || !s.canControl(r) {
		return
	}
	hop, err := s.Control.WithShortTimeout().Handshake(ctx, fetch.Request{}, u)
	if err == nil && hop.TLS != nil && hop.TLS.Decrypt == record.ModeBypass {
		p.Findings = nil
	}
}
