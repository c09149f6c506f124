package report

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"

	"pure.example/pure/pkg/plan"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/result"
)

// withoutBrowsingData returns the content of a page that may be shared widely. It searches no text for names,
// since a search can miss one: it copies numbers and fixed words, and words each finding anew.
func (c *content) withoutBrowsingData() *content {
	out := &content{
		At: c.At, AuditHead: c.AuditHead, NoURLs: true, Result: privateResult(c.Result), NoiseMS: c.NoiseMS,
		CostChanges: c.CostChanges, // worded here from figures alone
		Funnel:      c.Funnel, Delays: c.Delays, Discovery: c.Discovery, HasHits: c.HasHits, Test: privateTest(c.Test),
	}
	for _, g := range c.Changes {
		group := &changeGroup{changeKey: g.changeKey, card: card{Anchor: g.Anchor, Open: g.Open}}
		group.URLs, group.Clients = g.URLs, g.Clients
		group.findingID, group.findingCause = fixedWord(g.findingID), fixedWord(g.findingCause)
		group.describe(cmp.Or(c.Result.Changes, &result.Changes{}).Compared)
		out.Changes = append(out.Changes, group)
	}
	for _, line := range c.History {
		out.History = append(out.History, result.Line{
			At: line.At, Command: fixedWord(line.Command), Verdict: line.Verdict, Wanted: line.Wanted, Tested: line.Tested,
			Share: line.Share, Decrypted: line.Decrypted, FirstByte: line.FirstByte, Grade: line.Grade, Open: line.Open,
		})
	}
	for _, s := range c.Steps {
		out.Steps = append(out.Steps, record.Step{Stage: fixedWord(s.Stage), Snapshot: s.Snapshot, Of: s.Of, At: s.At})
	}
	if m := c.Plan; m != nil {
		out.Plan = &plan.Manifest{ID: m.ID, Mode: m.Mode, Load: m.Load, Coverage: m.Coverage}
	}
	return out
}

var fixedWords = regexp.MustCompile(`^[a-z0-9 -]*$`)

// fixedWord returns an id or a cause, unless it has a form that pure never gives one.
func fixedWord(word string) string {
	if fixedWords.MatchString(word) {
		return word
	}
	return "other"
}

func privateCounts(counts map[string]int) map[string]int {
	out := map[string]int{}
	for reason, n := range counts {
		if plainWords[reason] == "" {
			reason = "other"
		}
		out[reason] += n
	}
	return out
}

// privateResult keeps the subject, which names the operator's own firewall and nothing that people visited.
func privateResult(res *result.Result) *result.Result {
	out := &result.Result{
		Verdict: res.Verdict, Subject: res.Subject, Coverage: res.Coverage, Decryption: res.Decryption,
		Latency: res.Latency, Changes: res.Changes, Load: res.Load, Watch: res.Watch,
	}
	out.Coverage.Untested = privateCounts(res.Coverage.Untested)
	out.Coverage.Withheld = privateCounts(res.Coverage.Withheld)
	if g := res.Grade; g != nil {
		out.Grade = &result.Grade{Safety: g.Safety, AtBest: g.AtBest}
		for _, k := range g.Cases {
			out.Grade.Cases = append(out.Grade.Cases, result.Case{ID: fixedWord(k.ID), Kind: k.Kind, Outcome: k.Outcome})
		}
	}
	if k := res.Cost; k != nil {
		out.Cost = &result.Cost{
			Pairs: k.Pairs, SiteCount: k.SiteCount, BudgetMS: k.BudgetMS, Delays: k.Delays, Cold: k.Cold,
			Inspection: k.Inspection, Control: k.Control, Path: k.Path, Undecrypted: k.Undecrypted,
		}
	}
	if res.Capacity != nil {
		out.Capacity = privateCapacity(res.Capacity)
	}
	for _, f := range res.Findings {
		out.Findings = append(out.Findings, privateFinding(f, res))
	}
	out.Conclude()
	out.Verdict = res.Verdict
	return out
}

func privateCapacity(c *result.Capacity) *result.Capacity {
	limit := func(l *result.Limit) *result.Limit {
		if l == nil {
			return nil
		}
		out := &result.Limit{Value: l.Value, AtLeast: l.AtLeast}
		if result.Ending(l.EndedBy) != l.EndedBy { // it is one of the fixed words
			out.EndedBy = l.EndedBy
		}
		return out
	}
	out := &result.Capacity{Connections: limit(c.Connections), Throughput: limit(c.Throughput), Mix: limit(c.Mix)}
	for _, k := range c.Curves {
		out.Curves = append(out.Curves, result.Curve{
			Test: k.Test, ObjectBytes: k.ObjectBytes, Firewall: *limit(&k.Firewall), Bypass: limit(k.Bypass),
			DecryptionCost: k.DecryptionCost,
		})
	}
	for _, s := range c.Steps {
		out.Steps = append(out.Steps, result.LoadStep{
			Test: s.Test, Path: fixedWord(s.Path), ObjectBytes: s.ObjectBytes, Rate: s.Rate, Achieved: s.Achieved,
			Mbps: s.Mbps, DurationMS: s.DurationMS, Valid: s.Valid,
		})
	}
	return out
}

// privateTest numbers the hosts of the timeline, in the order of their first samples.
func privateTest(test *record.TestResult) *record.TestResult {
	if test == nil {
		return nil
	}
	out := &record.TestResult{Verdict: test.Verdict, Began: test.Began, Ended: test.Ended, Expect: test.Expect}
	var hosts []string
	for _, s := range test.Timeline {
		if !slices.Contains(hosts, s.Host) {
			hosts = append(hosts, s.Host)
		}
		name := fmt.Sprint("Host ", slices.Index(hosts, s.Host)+1)
		out.Timeline = append(out.Timeline, record.Sample{At: s.At, Phase: s.Phase, Host: name, Mode: s.Mode, Want: s.Want})
	}
	return out
}
