package pvi

import (
	"fmt"
	"testing"

	"pure.example/pure/internal/lab"
	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/probe"
	"pure.example/pure/pkg/record"
)

func TestJudge(t *testing.T) {
	typed := &record.Record{URL: "https://a.test/", Sources: []record.Source{record.SourceManual}}
	observed := func(url string) *record.Record {
		return &record.Record{URL: url, Sources: []record.Source{record.SourceSyslog}}
	}
	failed := func(kind, phase string) record.Visit {
		return record.Visit{Failure: &record.Failure{Kind: kind, Phase: phase}}
	}
	page := func(status int, kind record.PageKind) record.Visit {
		return record.Visit{Status: status, Page: record.Page{Kind: kind}}
	}
	for _, c := range []struct {
		r     *record.Record
		visit record.Visit
		want  string // verdict, reason, and whether force keeps it
	}{
		{typed, record.Visit{Status: 200}, "both  false"},
		{typed, record.Visit{}, "both  false"},
		{typed, record.Visit{Status: 404}, "skip status false"},
		{typed, record.Visit{Status: 401}, "skip login true"},
		{observed("https://a.test/"), record.Visit{Status: 404}, "origin  false"},
		{observed("https://a.test/"), record.Visit{Status: 429}, "skip status false"},
		{observed("https://a.test/"), record.Visit{Status: 503, ProxyError: "ERR_CONNECT_FAIL"}, "skip status false"},
		{observed("https://a.test/?a"), record.Visit{Status: 404}, "skip status false"},
		{observed("http://a.test/"), record.Visit{Status: 404}, "skip status false"},
		{observed("https://a.test/"), failed("cert-expired", "tls"), "skip tls false"},
		{typed, page(202, record.PageChallenge), "skip waf true"},
		{typed, page(200, record.PageLogin), "skip login true"},
		{typed, page(200, record.PageFilterBlock), "skip blocked false"},
		{typed, page(200, record.PageError), "skip error-page false"},
		{observed("https://a.test/"), page(200, record.PageError), "origin  false"},
		{observed("https://a.test/"), page(401, record.PageLogin), "origin  false"},
		{observed("https://a.test/"), page(403, record.PageChallenge), "skip waf true"},
		{observed("https://a.test/"), page(200, record.PageParked), "skip parked false"},
		{typed, failed("tls-alert", "response"), "skip tls false"},
		{typed, failed("timeout", "tls"), "unknown unreachable false"},
		{typed, failed("resolver-error", "dns"), "unknown unreachable false"},
		{typed, failed("redirect-loop", "redirect"), "skip status false"},
		{typed, failed("persona", "guard"), "skip persona false"},
		{typed, failed("address", "guard"), "skip address false"},
		{typed, failed("unsafe", "guard"), "skip unsafe false"},
		{typed, failed("internal", "guard"), "skip internal false"},
	} {
		p := Judge(c.r, c.visit, true)
		if got := fmt.Sprintf("%s %s %v", p.Verdict, p.Reason, p.Forced); got != c.want || Judge(c.r, c.visit, false).Forced {
			t.Errorf("%s, %+v, %+v: %s, want %s", c.r.URL, c.visit, c.visit.Failure, got, c.want)
		}
	}
}

func TestOneApplianceDoesNotStopTheRun(t *testing.T) {
	for named, want := range map[int]int{1: fault.ExitDone, 15: fault.ExitDone, 16: fault.ExitRefused} {
		var records []*record.Record
		for i := range 30 {
			hop := record.Hop{TLS: &record.TLS{Basis: probe.BasisPublicRoots}}
			if i >= 30-named {
				hop.TLS.Basis = probe.BasisIssuerName
			}
			records = append(records, &record.Record{PVI: &record.PVI{Visit: record.Visit{Hops: []record.Hop{hop}}}})
		}
		if _, err := lab.Collect((&stage{run: &record.Run{}}).tally(record.Of(records...))); fault.ExitCode(err) != want {
			t.Errorf("%d of 30 named: %v", named, err)
		}
	}
}
