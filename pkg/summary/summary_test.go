package summary

import (
	"fmt"
	"strings"
	"testing"

	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/result"
)

// decisive returns the ids that decide the verdict of ten working, decrypted sites after edit.
func decisive(t *testing.T, edit func(i int, r *record.Record)) string {
	b := New(result.Subject{}, 0.8)
	for i := range 10 {
		host := fmt.Sprintf("s%d.test", i)
		hop := record.Hop{Host: host, Status: 200, TLS: &record.TLS{Decrypt: record.ModeActive}}
		r := &record.Record{URL: "https://" + host + "/", Key: host, Host: host, Site: host}
		r.PVP = &record.PVP{Outcome: record.OutcomeOK, Visit: record.Visit{Status: 200, Hops: []record.Hop{hop}}}
		edit(i, r)
		if err := b.Add(r); err != nil {
			t.Fatal(err)
		}
	}
	var ids []string
	for _, f := range b.Result(nil).Findings {
		if f.Severity.Decisive() {
			ids = append(ids, f.ID)
		}
	}
	return strings.Join(ids, " ")
}

func TestFindingsOfAWholeRun(t *testing.T) {
	first := func(n int, edit func(*record.Record)) func(int, *record.Record) {
		return func(i int, r *record.Record) {
			if i < n {
				edit(r)
			}
		}
	}
	bypass := func(r *record.Record) { r.PVP.Hops[0].TLS.Decrypt = record.ModeBypass }
	proxied := func(r *record.Record) { bypass(r); r.PVP.Path = "proxy http://fw" }
	dead := func(r *record.Record) { r.PVP, r.Skip = nil, &record.Skip{By: "pvi", Reason: "unreachable"} }
	unsafe := func(r *record.Record) { r.PVP, r.Skip = nil, &record.Skip{By: "discover", Reason: "unsafe"} }
	sinkholed := func(r *record.Record) {
		r.PVP.Outcome, r.Skip = record.OutcomeUnreachable, &record.Skip{By: "pvp", Reason: "address"}
	}
	sameTitle := func(r *record.Record) { r.PVP.Title = "Accept the terms" }
	from := func(step record.Step) func(*record.Record) {
		return func(r *record.Record) { r.Trail, _ = record.NewTrail(step) }
	}
	for name, c := range map[string]struct {
		edit func(int, *record.Record)
		want string
	}{
		"one decrypted site":     {first(9, proxied), ""},
		"none decrypted":         {first(10, proxied), "nothing-decrypted"},
		"none, as rules want":    {first(10, func(r *record.Record) { proxied(r); r.PVP.Expected = true }), ""},
		"no sign of a firewall":  {first(10, bypass), "no-firewall"},
		"80% tested":             {first(2, dead), ""},
		"70% tested":             {first(3, dead), "low-coverage"},
		"most withheld":          {first(9, unsafe), ""},
		"all withheld":           {first(10, unsafe), "low-coverage"},
		"most sinkholed":         {first(9, sinkholed), "low-coverage"},
		"two sites with a title": {first(2, sameTitle), ""},
		"three sites":            {first(3, sameTitle), "portal low-coverage"},
		"a whole check":          {first(10, from(record.Step{Stage: "pvp", Of: 10})), ""},
		"a check less one":       {first(10, from(record.Step{Stage: "pvp", Of: 11})), "low-coverage"},
		"a baseline less one":    {first(10, from(record.Step{Stage: "pvi", Of: 11})), ""},
		"a baseline less ten":    {first(10, from(record.Step{Stage: "pvi", Of: 20})), "low-coverage"},
		"an interrupted check": {first(10, from(record.Step{Stage: "pvp", Of: 10, Flags: []string{"interrupted"}})),
			"low-coverage"},
		"an untested rule": {
			first(10, from(record.Step{Stage: "pvp", Of: 10, UntestedRules: []record.UntestedRule{{Number: 1}}})),
			"rule-untested",
		},
	} {
		if got := decisive(t, c.edit); got != c.want {
			t.Errorf("%s: %q, want %q", name, got, c.want)
		}
	}
}
