package summary

import (
	"fmt"
	"strings"
	"testing"

	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/result"
)

func after(ms float64) record.Times {
	return record.Times{Handshake: 5, FirstByte: 20 + ms, LastByte: 30 + ms}
}

// costOf returns the result for sites whose warm visits are delayed by 10 ms and their number, after edit.
func costOf(sites int, edit func(site int, c *record.Cost)) *result.Result {
	b := New(result.Subject{}, 0.8)
	for site := range sites {
		c := &record.Cost{Path: "proxy http://fw", Direct: "direct", Weight: 1}
		for i := range 3 {
			c.Rounds = append(c.Rounds, record.Round{
				Cold: i == 0, Decrypt: record.ModeActive, Direct: after(0), Firewall: after(10 + float64(site)),
				Control: new(after(0)), Bypass: new(after(4)),
			})
		}
		c.Rounds[0].Firewall = after(200)
		edit(site, c)
		name := fmt.Sprint("s", site, ".test")
		b.AddCost(&record.Record{Key: name, Host: name, Site: name, Category: fmt.Sprint("c", site%2), Cost: c})
	}
	return b.CostResult(record.Step{Of: int64(sites)})
}

func eachRound(edit func(*record.Round)) func(int, *record.Cost) {
	return func(_ int, c *record.Cost) {
		for i := range c.Rounds {
			edit(&c.Rounds[i])
		}
	}
}

func TestCostVerdicts(t *testing.T) {
	budget := func(ms float64) func(int, *record.Cost) { return func(_ int, c *record.Cost) { c.BudgetMS = ms } }
	bypassed := eachRound(func(r *record.Round) { r.Decrypt = record.ModeBypass })
	for _, c := range []struct {
		want  string
		sites int
		edit  func(int, *record.Cost)
	}{
		{"pass", 9, budget(0)},
		{"pass", 9, budget(20)},
		{"unproven over-budget", 9, budget(14)},
		{"fail over-budget", 9, budget(9)},
		{"unproven few-samples", 5, budget(50)},
		{"unproven low-coverage", 0, budget(0)},
		{"pass slow", 9, eachRound(func(r *record.Round) { r.Firewall = after(150) })},
		{"unproven noisy", 9, eachRound(func(r *record.Round) { r.Control = new(after(-6)) })},
		{"unproven noisy", 9, eachRound(func(r *record.Round) { r.Control = nil })},
		{"fail nothing-decrypted", 9, bypassed},
		{"unproven nothing-decrypted", 9, func(i int, c *record.Cost) { bypassed(i, c); c.Expected = true }},
		{"unproven no-firewall", 9, func(i int, c *record.Cost) { bypassed(i, c); c.Path = "direct" }},
		{"pass decrypt-varies", 9, func(_ int, c *record.Cost) { c.Rounds[1].Decrypt = record.ModeBypass }},
		{"pass flaky", 9, func(_ int, c *record.Cost) { c.Lost = 1 }},
		{"unproven few-samples", 9, func(_ int, c *record.Cost) { c.PagesWanted = true }},
		{"unproven few-samples", 9, func(i int, c *record.Cost) {
			eachRound(func(r *record.Round) { r.Bypass = nil })(i, c)
			c.Bypass = "proxy http://fw:8081"
		}},
		{"unproven low-coverage", 9, func(site int, c *record.Cost) {
			if site == 0 {
				c.Weight, c.Rounds = 10, nil
			}
		}},
	} {
		res := costOf(c.sites, c.edit)
		got := []string{string(res.Verdict)}
		for _, f := range res.Findings {
			got = append(got, f.ID)
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%q, want %q: %s", got, c.want, res.Headline)
		}
	}
}

func TestCostFigures(t *testing.T) {
	c := costOf(9, func(int, *record.Cost) {}).Cost
	got := fmt.Sprint(c.Pairs, c.Handshake.Median, c.FirstByte.Median, c.Cold.FirstByte.Median,
		c.Inspection.FirstByte.Median, c.Path.FirstByte.Median, c.Control.FirstByte.Median)
	if got != "18 0 14 200 10 4 0" || c.Sites[0].Name != "s8.test" || len(c.Categories) != 2 {
		t.Errorf("%s, %+v, %+v", got, c.Sites, c.Categories)
	}
	busy := costOf(9, func(site int, c *record.Cost) { c.Weight = map[bool]float64{true: 100, false: 1}[site == 8] })
	if got := busy.Cost.FirstByte.Median; got != 18 {
		t.Errorf("with one busy site it is %v", got)
	}
}

func TestUndecryptedVisitsDoNotFlatterTheCost(t *testing.T) {
	c := costOf(20, func(site int, c *record.Cost) {
		if site >= 7 {
			eachRound(func(r *record.Round) { r.Decrypt, r.Firewall = record.ModeBypass, after(1) })(site, c)
		}
	}).Cost
	if c.FirstByte.Median != 13 || c.SiteCount != 7 || c.Undecrypted.FirstByte.Median != 1 {
		t.Errorf("%v on %d sites; undecrypted %v", c.FirstByte, c.SiteCount, c.Undecrypted.FirstByte)
	}
}
