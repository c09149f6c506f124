package pvp

import (
	"fmt"
	"testing"

	"pure.example/pure/pkg/check"
	"pure.example/pure/pkg/record"
)

func visit(edit func(*record.Visit)) record.Visit {
	v := record.Visit{
		Depth:       "fetch",
		Status:      200,
		Title:       "Shoes and boots | a.test",
		Size:        1000,
		ContentType: "text/html",
		Hops: []record.Hop{{
			URL: "https://a.test/", Host: "a.test", Address: "93.184.216.34",
			TLS: &record.TLS{
				Decrypt: record.ModeActive,
				Basis:   "dut-ca",
			}, Timing: &record.Timing{Connect: 1, TLS: 2, FirstByte: 3},
		}},
	}
	edit(&v)
	return v
}

func same(*record.Visit) {}

func status(code int, proxyError string) func(*record.Visit) {
	return func(v *record.Visit) { v.Status, v.ProxyError = code, proxyError }
}

func failure(kind, phase string, code int) func(*record.Visit) {
	return func(v *record.Visit) { v.Status, v.Failure = code, &record.Failure{Kind: kind, Phase: phase} }
}

func showing(code int, kind record.PageKind) func(*record.Visit) {
	return func(v *record.Visit) { v.Status, v.Page = code, record.Page{Kind: kind, Name: "acme"} }
}

func titled(title string, size int64) func(*record.Visit) {
	return func(v *record.Visit) { v.Title, v.Size = title, size }
}

func onward(then func(*record.Visit)) func(*record.Visit) {
	return func(v *record.Visit) {
		v.Hops = append(v.Hops, record.Hop{Host: "portal.test"})
		then(v)
	}
}

func TestJudge(t *testing.T) {
	for _, c := range []struct {
		name      string
		base, now func(*record.Visit)
		want      string // outcome, skip reason, issue
	}{
		{"same", same, same, "ok  false"},
		{"resized", same, titled("Shoes and boots | a.test", 200), "ok  false"},
		{"reworded", same, titled("Shoes and sandals | a.test", 1100), "ok  false"},
		{"block page at 200", same, titled("Blocked: a.test", 1000), "changed changed true"},
		{"untitled block page", titled("", 9000), titled("", 300), "changed changed true"},
		{"page for data", func(v *record.Visit) { v.ContentType = "application/json" }, same, "changed changed true"},
		{"HEAD baseline", func(v *record.Visit) { v.Depth, v.Title = "head", "" }, same, "ok  false"},
		{"TLS baseline", func(v *record.Visit) { v.Depth, v.Status = "tls", 0 }, same, "ok  false"},
		{"403", same, status(403, ""), "blocked blocked true"},
		{"403 for an origin's 404", status(404, ""), status(403, ""), "blocked blocked true"},
		{"the origin's own 403", status(403, ""), status(403, ""), "ok  false"},
		{"the origin's own Squid", status(403, "ERR_ACCESS_DENIED"), status(403, "ERR_ACCESS_DENIED"), "ok  false"},
		{"Squid's 403 for the origin's", status(403, ""), status(403, "ERR_ACCESS_DENIED"), "blocked blocked true"},
		{"Squid distrusts", same, status(503, "ERR_SECURE_CONNECT_FAIL"), "tls-error tls true"},
		{"Squid cannot connect", same, status(503, "ERR_CONNECT_FAIL"), "unreachable unreachable true"},
		{"500", same, status(500, ""), "changed changed true"},
		{"another host", same, onward(same), "changed changed true"},
		{"a private portal", same, onward(failure("address", "guard", 0)), "changed changed true"},
		{"a persona", same, onward(failure("persona", "guard", 0)), "unreachable persona false"},
		{"sinkhole", same, failure("address", "guard", 0), "blocked blocked true"},
		{"no allowance", func(v *record.Visit) { v.Hops[0].Address = "10.0.0.1" }, failure("address", "guard", 0),
			"unreachable address false"},
		{"CONNECT denied", same, failure("proxy-refused", "proxy", 403), "blocked blocked true"},
		{"CONNECT failed", same, failure("proxy-refused", "proxy", 503), "unreachable unreachable true"},
		{"cut after the hello", same, failure("closed", "tls", 0), "blocked blocked true"},
		{"reset after the request", same, failure("reset", "response", 0), "blocked blocked true"},
		{"closed after the request", same, failure("closed", "response", 0), "unreachable unreachable true"},
		{"silence", same, failure("timeout", "tls", 0), "unreachable unreachable true"},
		{"bad certificate", same, failure("cert-expired", "tls", 0), "tls-error tls true"},
		{"known block page at 200", same, showing(200, record.PageFilterBlock), "blocked blocked true"},
		{"the site's own firewall", showing(403, record.PageFilterBlock), showing(403, record.PageFilterBlock), "ok  false"},
		{"a proxy's error page", same, showing(200, record.PageProxyError), "unreachable unreachable true"},
		{"a new challenge", same, showing(403, record.PageChallenge), "changed changed true"},
		{"a forced captcha", showing(403, record.PageCaptcha), showing(403, record.PageCaptcha), "ok  false"},
		{"no baseline, challenge", nil, showing(403, record.PageChallenge), "unreachable waf false"},
		{"no baseline", nil, same, "ok  false"},
		{"no baseline, 403", nil, status(403, ""), "blocked blocked true"},
		{"no baseline, 404", nil, status(404, ""), "unreachable status true"},
		{"no baseline, cut", nil, failure("closed", "tls", 0), "tls-error tls true"},
	} {
		r := &record.Record{URL: "https://a.test/", Host: "a.test"}
		if c.base != nil {
			r.PVI = &record.PVI{Visit: visit(c.base)}
		}
		p, reason := Judge(r, visit(c.now))
		if got := fmt.Sprintf("%s %s %v", p.Outcome, reason, p.Issue); got != c.want {
			t.Errorf("%s: %s (%s), want %s", c.name, got, p.Evidence, c.want)
		}
	}
}

func TestDeltaComparesLikeWithLike(t *testing.T) {
	r := &record.Record{PVI: &record.PVI{Visit: visit(func(v *record.Visit) { v.Hops[0].Timing.Reused = true })}}
	p, _ := Judge(r, visit(func(v *record.Visit) {
		v.Hops[0].Timing = &record.Timing{DNS: 500, Connect: 11, TLS: 12, FirstByte: 23, Body: 90}
	}))
	if p.DeltaMS == nil || *p.DeltaMS != 40 {
		t.Errorf("delta %v", p.DeltaMS)
	}
	p, _ = Judge(r, visit(func(v *record.Visit) { v.Hops = append(v.Hops, v.Hops[0]) }))
	if p.DeltaMS != nil {
		t.Errorf("a longer chain has the delta %v", *p.DeltaMS)
	}
}

func TestOnlyACacheOnThePathCounts(t *testing.T) {
	seen := func(via string, caches ...string) *record.Visit {
		return new(visit(func(v *record.Visit) { v.Via, v.Caches = via, caches }))
	}
	const cdn, fw = "1.1 edge", "1.1 edge, 1.1 fw (squid/5.7)"
	for i, c := range []struct {
		base, now *record.Visit
		want      bool
	}{
		{seen(""), seen("", "hit"), true},
		{seen(cdn, "miss edge"), seen(fw, "miss edge", "hit fw"), true},
		{nil, seen(fw, "hit fw"), true},
		{seen(cdn, "miss edge"), seen(fw, "hit edge", "miss fw"), false},
		{seen(cdn, "miss edge-1"), seen(cdn, "hit edge-2"), false},
		{nil, seen(cdn, "hit edge"), false},
	} {
		p := &record.PVP{Visit: *c.now}
		check.Measure(record.Pair{Baseline: c.base, Firewall: p})
		if p.Cached != c.want {
			t.Errorf("case %d", i)
		}
	}
}

func TestDecryptOfAChain(t *testing.T) {
	active := record.Hop{URL: "https://a.test/", TLS: &record.TLS{Decrypt: record.ModeActive, Basis: "dut-ca"}}
	bypass := record.Hop{URL: "https://b.test/", TLS: &record.TLS{Decrypt: record.ModeBypass, Basis: "baseline-key"}}
	plain := record.Hop{URL: "http://a.test/"}
	for want, hops := range map[string][]record.Hop{
		" ": {plain}, "active dut-ca": {plain, active, active}, "mixed dut-ca,baseline-key": {active, bypass},
		"offline no-handshake": {{URL: "https://a.test/"}},
	} {
		if mode, basis := decryptMode(hops); string(mode)+" "+basis != want {
			t.Errorf("%s %s, want %s", mode, basis, want)
		}
	}
}

func TestRatioIsExceededNotMet(t *testing.T) {
	for issues, refused := range map[int]bool{0: false, 3: false, 4: true} {
		if got := (&tally{replayable: 15, issues: issues}).overRatio(0.2, true); (got != nil) != refused {
			t.Errorf("%d of 15: %v", issues, got)
		}
	}
}
