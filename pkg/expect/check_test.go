package expect

import (
	"fmt"
	"testing"

	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/normalize"
	"pure.example/pure/pkg/record"
)

func TestCheck(t *testing.T) {
	rules, err := Rules{
		{Category: "Finance", Decrypt: "Bypass"},
		{Host: "help.casino.example", Outcome: "ok"},
		{Host: "*.Casino.example.", Outcome: "blocked"},
		{Host: "https://bücher.example/", Outcome: "ok"},
		{Host: "*", Decrypt: "active"},
	}.Parse()
	if err != nil {
		t.Fatal(err)
	}
	const active, bypass = record.ModeActive, record.ModeBypass
	for _, c := range []struct {
		category string
		outcome  record.Outcome
		seen     []Seen
		want     string // outcome intended, bypass intended, violated
	}{
		{"", "ok", []Seen{{"a.example", active}}, "false false false"},
		{"", "ok", []Seen{{"a.example", ""}}, "false false false"},
		{"", "ok", []Seen{{"a.example", bypass}}, "false false true"},
		{"", "", []Seen{{"a.example", record.ModeMixed}}, "false false true"},
		{"", "blocked", []Seen{{"a.example", active}}, "false false false"},
		{"finance", "ok", []Seen{{"bank.example", bypass}, {"www.bank.example", bypass}, {"cdn.example", active}},
			"false true false"},
		{"finance", "ok", []Seen{{"bank.example", bypass}, {"cdn.example", bypass}}, "false false true"},
		{"finance", "ok", []Seen{{"bank.example", active}}, "false false true"},
		{"finance", "unreachable", []Seen{{"bank.example", active}}, "false false false"},
		{"", "blocked", []Seen{{"a.b.casino.example", active}}, "true false false"},
		{"", "blocked", []Seen{{"a.example", active}, {"www.casino.example", active}}, "true false false"},
		{"", "ok", []Seen{{"www.casino.example", active}}, "false false true"},
		{"", "ok", []Seen{{"help.casino.example", active}, {"www.casino.example", active}}, "false false true"},
		{"", "unreachable", []Seen{{"www.casino.example", ""}}, "false false false"},
		{"", "ok", []Seen{{"notcasino.example", active}}, "false false false"},
		{"", "blocked", []Seen{{"help.casino.example", active}}, "false false true"},
		{"", "tls-error", []Seen{{"xn--bcher-kva.example", active}}, "false false true"},
	} {
		host := c.seen[0].Host
		f := rules.Check(&record.Record{Host: host, Site: normalize.Site(host), Category: c.category},
			Result{c.outcome, c.seen})
		if got := fmt.Sprint(f.Outcome, f.Bypass, f.Violation != ""); got != c.want {
			t.Errorf("%v: %+v", c, f)
		}
	}
}

func TestRulesThatCanNeverHold(t *testing.T) {
	for _, rule := range []Rule{
		{Host: "a.example"}, {Outcome: "block"}, {Decrypt: "yes"}, {Host: "a.example/path", Outcome: "ok"},
		{Host: "a b", Outcome: "ok"}, {Host: ".a.example", Outcome: "ok"}, {Host: "a.example:8443", Outcome: "ok"},
	} {
		if _, err := (Rules{rule}).Parse(); fault.ExitCode(err) != fault.ExitUsage {
			t.Errorf("%+v: %v", rule, err)
		}
	}
}
