// Package report tests the HTML page: what it holds, and how it works in real Chromium.
package report

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"pure.example/pure/pkg/diff"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/report"
	"pure.example/pure/pkg/result"
	"pure.example/pure/pkg/summary"
)

var began = time.Date(2031, 3, 9, 2, 0, 0, 0, time.UTC)

const (
	sites = 400
	proxy = "http://fw.corp.example:8080"
	dutCA = "CN=Acme Inspection CA"
)

// Every name that stands for browsing ends in .test, or has the word Private or is one of these.
var categories = []string{"business", "news", "shopping", "business", "finance", "streaming", "news", "health"}

func visit(host, path, issuer string, mode record.Mode, at time.Time) record.Visit {
	tls := &record.TLS{Version: "TLS 1.3", KeyExchange: "X25519", Issuer: issuer, Decrypt: mode}
	return record.Visit{
		At: at, Path: path, Depth: "fetch", Status: 200, Protocol: "h2", Title: "Private page of " + host,
		Size: 48211, MS: 84,
		Hops: []record.Hop{{URL: "https://" + host + "/", Host: host, Status: 200, TLS: tls}},
	}
}

// checked returns a site before or after an upgrade that stops most decryption, loses a block and breaks some sites.
func checked(i int, upgraded bool) *record.Record {
	host := fmt.Sprintf("%s%d.test", []string{"mail", "chat", "shop", "wiki", "bank", "video", "daily", "clinic"}[i%8], i)
	r := &record.Record{
		URL: "https://" + host + "/", Key: host, Host: host, Site: host, Category: categories[i%8],
		Rank: i + 1, Hits: int64(90000 / (i + 1)), Clients: 5 + 900/(i+2),
	}
	at, mode, issuer := began.AddDate(0, 0, -1), record.ModeActive, dutCA
	if upgraded {
		at = began
	}
	if i%8 == 4 || upgraded && i%8 != 0 && i%24 != 1 && i > 3 {
		mode, issuer = record.ModeBypass, "CN=Private Issuer"
	}
	r.PVI = &record.PVI{Visit: visit(host, "direct", "CN=Private Issuer", "", at)}
	if i%50 == 49 {
		r.Skip = &record.Skip{By: record.StagePVI, Reason: []string{"waf", "unsafe"}[i/50%2], Detail: host}
		return r
	}
	p := &record.PVP{
		Outcome: record.OutcomeOK, Decrypt: mode, DeltaMS: new(float64(3 + i*i%23 + i%7*i%5*6)),
		Visit: visit(host, "proxy "+proxy, issuer, mode, at),
	}
	r.PVP, p.MS = p, p.MS+*p.DeltaMS
	switch {
	case !upgraded && i == 16, upgraded && (i == 3 || i == 11 || i == 40):
		p.Outcome, p.Cause, p.Evidence, p.Issue = record.OutcomeBlocked, "policy", "a block page for "+host, true
		p.Remedy, p.Status, p.Title, p.DeltaMS = "allow "+host+" in the firewall's URL filter", 403, "Access denied", nil
	case upgraded && i%40 == 8:
		p.Downgrades, p.Protocol = []string{"http2"}, "http/1.1"
	}
	return r
}

// upgradePage returns the page of that upgrade, with every section that a result can have.
func upgradePage(t *testing.T) *report.Page {
	t.Helper()
	subject := result.Subject{
		Scope: "acme", Operator: "netops", TestID: "CHG-4711", Labels: map[string]string{"firmware": "7.6.1"},
	}
	sum, page := summary.New(subject, 0.8), report.New(began.Add(time.Hour))
	t.Cleanup(page.Close)
	var before []*record.Record
	for i := range sites {
		before = append(before, checked(i, false))
	}
	differ, err := diff.NewDiffer(record.Of(before...), nil, 0.8)
	if err != nil {
		t.Fatal(err)
	}
	defer differ.Close()
	differ.TakeChange = page.AddChange
	for i := range sites {
		r := checked(i, true)
		if sum.Add(r) != nil || page.Add(r) != nil || differ.Add(r) != nil {
			t.Fatal("a record was refused")
		}
	}
	page.Comparison, err = differ.Finish()
	if err != nil {
		t.Fatal(err)
	}
	res := sum.Result(nil)
	res.Changes = page.Comparison.Section()
	res.Changes.Before = result.Subject{Firewall: proxy, Began: began.AddDate(0, 0, -1)}
	res.Conclude(page.Comparison.Findings(0.8)...)
	for i := range res.Findings {
		res.Findings[i].FirstSeen, res.Findings[i].New = began.AddDate(0, 0, -9*(i%2)), i%2 == 0
	}
	page.Result, page.History = res, history()
	res.Cost, res.Capacity, res.Grade = cost(), capacity(), grade()
	res.Load, page.Test = load()
	return page
}

func history() (lines []result.Line) {
	for night := range 30 {
		at := began.AddDate(0, 0, night-29)
		line := result.Line{
			At: at, Command: "pvp", Verdict: result.Pass, Headline: "It failed on mail0.test.", Wanted: sites, Tested: 392,
			Share: 0.93 + float64(night%4)/70, Decrypted: new(0.87), Open: 1 + night/20,
		}
		if night == 29 {
			line.Verdict, line.Decrypted, line.Open = result.Fail, new(0.17), 4
		}
		lines = append(lines, line)
		if night%7 == 0 {
			lines = append(lines, result.Line{
				At: at.Add(time.Hour), Command: "cost", Verdict: result.Pass, FirstByte: around(7 + float64(night)/12),
			})
		}
	}
	return lines
}

func around(ms float64) *result.Interval {
	return &result.Interval{Median: ms, Low: ms*0.93 - 0.3, High: ms*1.08 + 0.3}
}

func cost() *result.Cost {
	return &result.Cost{
		Pairs: 600, SiteCount: 100, BudgetMS: 20,
		Delays:     result.Delays{Handshake: around(7.1), FirstByte: around(9.2), LastByte: around(12.6)},
		Cold:       &result.Delays{Handshake: around(28), FirstByte: around(31)},
		Inspection: &result.Delays{FirstByte: around(6.4)}, Control: &result.Delays{FirstByte: around(0.1)},
		Sites: []result.Payer{
			{Name: "video5.test", Pairs: 6, FirstByte: *around(48)},
			{Name: "shop2.test", Pairs: 2, FirstByte: result.Interval{Median: 22, Low: 17, High: 27, Rough: true}},
		},
		Categories: []result.Payer{{Name: "streaming", Pairs: 60, FirstByte: *around(19)}},
	}
}

func capacity() *result.Capacity {
	c := &result.Capacity{Connections: &result.Limit{Value: 400, EndedBy: result.EndedFailures}}
	c.Curves = []result.Curve{
		{Test: "connections", Firewall: *c.Connections, Bypass: &result.Limit{Value: 800}, DecryptionCost: new(50.0)},
	}
	for _, path := range []string{"firewall", "direct"} {
		for rate := 50.0; rate <= 800; rate *= 2 {
			s := result.LoadStep{Test: "connections", Path: path, Rate: rate, Achieved: rate, Valid: true}
			s.DurationMS = result.Spread{Median: 3, P95: 5 + rate/100}
			if path == "firewall" {
				s.Achieved, s.Valid, s.DurationMS.P95 = min(rate, 455), rate < 500, 14+rate*rate/2500
			}
			if !s.Valid {
				s.Why = "origin.test did not answer"
			}
			c.Steps = append(c.Steps, s)
		}
	}
	return c
}

func grade() *result.Grade {
	g := &result.Grade{Safety: result.GradeB}
	add := func(kind result.CaseKind, outcome result.CaseOutcome, ids string) {
		for id := range strings.FieldsSeq(ids) {
			g.Cases = append(g.Cases, result.Case{ID: id, Kind: kind, Outcome: outcome, Evidence: id + ".origin.test"})
		}
	}
	add(result.KindSafety, result.CaseBlocked, "expired not-yet-valid self-signed unknown-root wrong-name sha1 tls10")
	add(result.KindSafety, result.CaseHidden, "revoked")
	add(result.KindCompatibility, result.CaseWorks, "websocket range upload post-quantum")
	add(result.KindCompatibility, result.CaseBroken, "grpc")
	add(result.KindCompatibility, result.CaseUntested, "client-certificate")
	return g
}

// load returns a run of ten minutes, in which the firewall slows down and then stops decrypting one host.
func load() (*result.Load, *record.TestResult) {
	l := &result.Load{DurationMS: result.Spread{Median: 41, P95: 188}}
	test := &record.TestResult{
		Verdict: record.TestInvalid, Reason: "chat1.test went from active to bypass", Expect: record.ModeActive,
		Began: began, Ended: began.Add(10 * time.Minute),
	}
	for i := range int64(20) {
		p := result.LoadPeriod{At: began.Add(time.Duration(i) * 30 * time.Second), Seconds: 30, Requests: 1500 + i%3*9}
		p.DurationMS = result.Spread{Median: float64(38 + i%4), P95: float64(80 + i%5*4)}
		if i > 9 && i < 14 {
			p.Failed, p.DurationMS.P95 = (i-9)*60, float64((i-8)*70)
		}
		l.Periods, l.Requests, l.Failed = append(l.Periods, p), l.Requests+p.Requests, l.Failed+p.Failed
	}
	for i := range 120 {
		s := record.Sample{
			At: began.Add(time.Duration(i) * 5 * time.Second), Host: checked(i%3, true).Host, Mode: record.ModeActive,
			Issuer: dutCA,
		}
		if i > 83 && i%3 == 1 {
			s.Mode, s.Issuer = record.ModeBypass, "CN=Private Issuer"
		} else if i == 77 {
			s.Mode = record.ModeOffline
		}
		test.Timeline = append(test.Timeline, s)
	}
	return l, test
}

func written(t *testing.T, page *report.Page) string {
	t.Helper()
	var text strings.Builder
	if err := page.Write(&text); err != nil {
		t.Fatal(err)
	}
	return text.String()
}
