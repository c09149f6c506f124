package pvp

import (
	"strings"

	"pure.example/pure/pkg/probe"
	"pure.example/pure/pkg/record"
)

var remedies = map[string]string{
	record.CausePolicy:       "allow the URL on the firewall or, if the block is meant, add an expect rule with outcome: blocked",
	record.CauseLargeHello:   "the path fails on a post-quantum ClientHello, which spans two TCP segments: update the firewall, or let it reassemble handshakes",
	record.CauseIntermediate: "the site leaves out its intermediate certificate: import that into the firewall, let it download issuers, or exclude the host from decryption",
	record.CauseClientCert:   "the site asks for a client certificate, which a firewall cannot pass on: exclude the host from decryption",
	record.CauseUntrusted:    "the firewall does not trust the site's CA: import that CA if you do, or exclude the host from decryption",
	record.CauseExpired:      "the site's certificate has expired, which only its owner can mend; if it has not, check the firewall's clock",
	record.CauseWrongName:    "the site's certificate is for another name: check that the firewall's resolver gives the right address",
	record.CauseUnknownCA:    "if the issuer is the firewall's CA, put its certificate into --dut-ca FILE; if not, find out who else decrypts this path",
	record.CauseHandshake:    "the firewall and the site agree on no TLS version or cipher: check its decryption profile, or exclude the host from decryption",
	record.CauseDNS:          "check the resolver on the firewall's path, and its DNS filter",
	record.CauseDropped:      "nothing came back: look in the firewall's log for a rule that drops the traffic",
	record.CauseNoConnection: "the site could not be reached: check the firewall's route to it, and run pvi again to see whether it is down",
	record.CauseBotDefence:   "the site, not the firewall, turns the client away, perhaps for the firewall's address or handshake: leave the URL out",
	record.CauseSite:         "the site has changed since the baseline, or treats the firewall's address differently: run pvi again",
	record.CauseContent:      "compare the two pages; if this one is a block page, add it to waf.signature_files, and otherwise run pvi again",
}

// Remedy returns what to do about a cause.
func Remedy(cause string) string { return remedies[cause] }

// blame sets the cause of p, and what follows from it.
func blame(p *record.PVP, cause string) {
	p.Cause, p.Remedy, p.Exclude = cause, Remedy(cause), ""
	switch last := p.LastHop(); cause {
	case record.CauseIntermediate, record.CauseClientCert, record.CauseUntrusted, record.CauseHandshake:
		if last.TLS == nil || last.TLS.Decrypt != record.ModeBypass {
			p.Exclude = last.Host
		}
	}
}

// Exclusion returns the host that a record shows to need a decryption exclusion, or nothing.
// A site that insists on a client certificate needs one though pvi could not pass it on.
func Exclusion(r *record.Record) string {
	if r.PVP != nil && r.PVP.Exclude != "" {
		return r.PVP.Exclude
	}
	if r.PVI != nil && r.PVI.Failure != nil && r.PVI.Failure.Kind == record.KindTLSAlert {
		if last := r.PVI.LastHop(); last.TLS != nil && last.TLS.ClientCert {
			return last.Host
		}
	}
	return ""
}

// diagnose returns the likely cause of an outcome that is not ok.
func diagnose(outcome record.Outcome, base, v *record.Visit) string {
	last := v.LastHop()
	var before, now record.TLS
	if hop := base.HopTo(last.Host); hop != nil && hop.TLS != nil {
		before = *hop.TLS
	}
	if last.TLS != nil {
		now = *last.TLS
	}
	var f record.Failure
	if v.Failure != nil {
		f = *v.Failure
	}
	asksClient := (before.ClientCert || now.ClientCert) && now.Decrypt != record.ModeBypass
	switch {
	case outcome == record.OutcomeTLSError:
		return diagnoseTLS(v, f, before, now)
	// Under TLS 1.3 the site rejects the firewall after the handshake, which looks like a lost
	// connection; Squid then never answers.
	case asksClient && (v.ProxyError != "" && outcome != record.OutcomeBlocked || f.Phase == record.PhaseResponse ||
		f.Phase == record.PhaseTLS && f.Kind != record.KindTimeout):
		return record.CauseClientCert
	case outcome == record.OutcomeBlocked:
		return record.CausePolicy
	case v.Page.BotDefence():
		return record.CauseBotDefence
	case outcome == record.OutcomeChanged && fromSite(v):
		return record.CauseSite
	case outcome == record.OutcomeChanged:
		return record.CauseContent
	case f.Phase == record.PhaseDNS, v.ProxyError == "ERR_DNS_FAIL":
		return record.CauseDNS
	case f.Kind == record.KindTimeout:
		return record.CauseDropped
	case f.Kind == record.KindRateLimited, v.Failure == nil && v.ProxyError == "" && v.Page.Kind != record.PageProxyError:
		return record.CauseSite
	}
	return record.CauseNoConnection
}

func diagnoseTLS(v *record.Visit, f record.Failure, before, now record.TLS) string {
	detail := v.ProxyDetail
	distrusted := strings.Contains(detail, "X509_V_ERR") || probe.Untrusted(now.Basis) || f.Kind == record.KindCertUntrusted && now.Decrypt == record.ModeBypass
	switch {
	case f.Kind == record.KindCertExpired, strings.HasSuffix(detail, "CERT_HAS_EXPIRED"),
		distrusted && !before.NotAfter.IsZero() && before.NotAfter.Before(v.At):
		return record.CauseExpired
	case f.Kind == record.KindCertName, strings.HasSuffix(detail, "DOMAIN_MISMATCH"):
		return record.CauseWrongName
	case before.Incomplete && (distrusted || v.ProxyError != ""):
		return record.CauseIntermediate
	case distrusted:
		return record.CauseUntrusted
	case f.Kind == record.KindCertUntrusted:
		return record.CauseUnknownCA
	case before.ClientCert || now.ClientCert:
		return record.CauseClientCert
	}
	return record.CauseHandshake
}

// fromSite reports whether the answer cannot be the firewall's own: it came under the site's
// certificate, or through a Squid, which marks every page that it writes.
func fromSite(v *record.Visit) bool {
	t := v.LastHop().TLS
	return v.Failure == nil && (t != nil && t.Decrypt == record.ModeBypass || v.ProxyError == "" && strings.Contains(v.LastVia(), "(squid"))
}
