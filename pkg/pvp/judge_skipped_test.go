package pvp

import (
	"fmt"
	"strings"
	"testing"

	"pure.example/pure/pkg/check"
	"pure.example/pure/pkg/fetch"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/result"
)

func badCert(kind, issuer string, chain ...string) func(*record.Visit) {
	return func(v *record.Visit) {
		failure(kind, "tls", 0)(v)
		v.Hops[0].TLS.Issuer, v.Hops[0].TLS.Chain = issuer, chain
	}
}

func TestJudgeWhatIsNotReplayed(t *testing.T) {
	expired := badCert("cert-expired", "CN=CA", "a.test", "CA")
	spliced := func(v *record.Visit) { v.Hops[0].TLS.Decrypt = record.ModeBypass }
	redirect := func(host string) func(*record.Visit) {
		return func(v *record.Visit) { showing(302, record.PageLogin)(v); v.RedirectHost = host }
	}
	const e2guardian = "<title>Access Denied</title>Certificate supplied by server was not valid"
	for _, c := range []struct {
		name      string
		base, now func(*record.Visit)
		body      string
		want      string // outcome, tested, findings
	}{
		{"expired, hidden", expired, same, "our certificate has expired", "ok true fail bad-certificate-hidden"},
		{"wrong name, hidden", badCert("cert-name", "CN=CA", "b.test"), status(404, ""), "",
			"ok true fail bad-certificate-hidden"},
		{"self-signed, hidden", badCert("cert-untrusted", "CN=a.test,O=A", "a.test"), same, "",
			"ok true fail bad-certificate-hidden"},
		{"unknown root", badCert("cert-untrusted", "CN=CA", "a.test"), same, "", "ok true warn bad-certificate-hidden"},
		{"Squid's error page", expired, status(503, "ERR_SECURE_CONNECT_FAIL"), "", "tls-error true"},
		{"an unknown warning at 200", expired, same, e2guardian, "tls-error true"},
		{"an unknown warning at 502", expired, status(502, ""), "Certificate verify failed", "tls-error true"},
		{"a 502 of either", expired, status(502, ""), "", "tls-error false"},
		{"passed on", expired, expired, "", "tls-error true"},
		{"mended since", expired, spliced, "", "ok true"},
		{"the same 401", status(401, ""), status(401, ""), "", "ok true"},
		{"404 for 401", status(401, ""), status(404, ""), "", "changed true fail changed"},
		{"a portal for a 404", status(404, ""), same, "", "changed true fail changed"},
		{"the same sign-in", redirect("id.a.test"), redirect("id2.a.test"), "", "ok true"},
		{"a portal's sign-in", redirect("id.a.test"), redirect("portal.test"), "", "changed true fail changed"},
		{"another bot defence", showing(403, record.PageWAFBlock), showing(503, record.PageChallenge), "", "ok true"},
		{"no bot defence now", showing(403, record.PageChallenge), same, "", "changed false"},
		{"a block for a bot defence", showing(403, record.PageChallenge), showing(403, record.PageFilterBlock), "",
			"blocked true fail blocked"},
		{"down on both", status(500, ""), status(500, ""), "", "ok false note site-down"},
		{"our resolver failed", status(404, ""), failure("resolver-error", "dns", 0), "", "unreachable false"},
	} {
		r := &record.Record{Host: "a.test", PVI: &record.PVI{Visit: visit(c.base)}, Skip: &record.Skip{By: record.StagePVI}}
		res := &fetch.Result{Visit: visit(c.now), Body: []byte(c.body)}
		res.Hops[0].Status = res.Status
		markCertificateWarning(r.Baseline(), res)
		p, _ := Judge(r, res.Visit)
		if !p.Has(result.SiteDown) {
			found, _ := check.Run(t.Context(), check.Tools{}, r, p)
			p.Findings = append(p.OutcomeFindings(), found...)
		}
		got := fmt.Sprint(p.Outcome, " ", p.Tested())
		for _, f := range p.Findings {
			got = strings.Join([]string{got, string(f.Severity), f.ID}, " ")
		}
		if got != c.want || p.Issue {
			t.Errorf("%s: %s, want %s\n%+v", c.name, got, c.want, p)
		}
	}
}
