package diff

import (
	"fmt"
	"strings"
	"testing"

	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/result"
)

func checked(host string, hits int64, p record.PVP) *record.Record {
	return &record.Record{URL: "https://" + host + "/", Key: host, Host: host, Hits: hits, PVP: &p}
}

func compare(t *testing.T, now *record.Record, before ...*record.Record) compared {
	d, err := NewDiffer(record.Of(before...), nil, 0.8)
	if err != nil {
		t.Fatal(err)
	}
	defer d.Close()
	if err := d.Add(now); err != nil {
		t.Fatal(err)
	}
	c, err := d.Finish()
	if err != nil {
		t.Fatal(err)
	}
	all := compared{Comparison: c}
	for r, err := range d.Changes() {
		if err != nil {
			t.Fatal(err)
		}
		all.Changes = append(all.Changes, r)
	}
	return all
}

type compared struct {
	*Comparison
	Changes []*record.Record
}

func TestWhatIsARegression(t *testing.T) {
	ok, blocked := record.PVP{Outcome: "ok"}, record.PVP{Outcome: "blocked", Issue: true}
	looked := record.PVP{Outcome: "ok", Checked: []string{"x"}}
	found := record.PVP{
		Outcome:  "ok",
		Checked:  []string{"x"},
		Findings: []record.Finding{{ID: "x", Severity: result.SeverityFail}},
	}
	downgraded := record.PVP{Outcome: "ok", Downgrades: []string{"http2"}}
	for name, c := range map[string]struct {
		old, now record.PVP
		want     string
	}{
		"blocked":                {ok, blocked, "blocked true"},
		"still blocked":          {blocked, blocked, ""},
		"allowed":                {blocked, ok, "allowed false"},
		"a new finding":          {looked, found, "finding true"},
		"an old finding":         {found, found, ""},
		"a check that is new":    {ok, found, ""},
		"a new downgrade":        {ok, downgraded, "downgraded true"},
		"one downgrade less":     {downgraded, ok, ""},
		"a bad one, now refused": {found, record.PVP{Outcome: "tls-error", TestOnly: true}, "broken false"},
	} {
		var got []string
		for _, r := range compare(t, checked("a.test", 1, c.now), checked("a.test", 1, c.old)).Changes {
			got = append(got, fmt.Sprint(r.Diff.Change, " ", r.Diff.Regression))
		}
		if strings.Join(got, ", ") != c.want {
			t.Errorf("%s: %q, want %q", name, got, c.want)
		}
	}
}

func TestTheShareComparedWeighsByHits(t *testing.T) {
	busy, quiet := checked("a.test", 8, record.PVP{Outcome: "ok"}), checked("b.test", 2, record.PVP{Outcome: "ok"})
	if found := compare(t, busy, busy, quiet).Findings(0.8); len(found) != 0 {
		t.Errorf("%+v", found)
	}
	if found := compare(t, quiet, busy, quiet).Findings(0.8); len(found) != 1 || found[0].ID != result.LowCoverage {
		t.Errorf("%+v", found)
	}
}

func TestModesAreComparedHostByHost(t *testing.T) {
	via := func(own, next record.Mode) *record.Record {
		p := record.PVP{Outcome: "ok", Decrypt: own}
		p.Hops = []record.Hop{{Host: "a.test", TLS: &record.TLS{Decrypt: own}}}
		if next != "" {
			p.Hops = append(p.Hops, record.Hop{Host: "b.test", TLS: &record.TLS{Decrypt: next}})
		}
		return checked("a.test", 1, p)
	}
	for _, c := range []struct {
		old, now *record.Record
		want     string
	}{
		{via("active", "bypass"), via("active", "bypass"), ""},
		{via("active", ""), via("active", "bypass"), ""},
		{via("active", ""), via("bypass", ""), "bypass"},
		{via("bypass", "active"), via("bypass", "bypass"), "bypass on b.test"},
	} {
		got := ""
		for _, r := range compare(t, c.now, c.old).Changes {
			got += r.Diff.To
		}
		if got != c.want {
			t.Errorf("%q, want %q", got, c.want)
		}
	}
}
