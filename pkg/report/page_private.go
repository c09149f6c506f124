package report

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"

	"pure.example/pure/pkg/check"
	"pure.example/pure/pkg/plan"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/result"
	"pure.example/pure/pkg/summary"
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

// generalWordings is for the findings that summary.GeneralWording does not word.
var generalWordings = map[string]check.Wording{
	result.NothingDecrypted: {
		Title:  "The firewall decrypted none of the sites.",
		Remedy: "check that the firewall's decryption policy is on and covers the test machine",
	},
	result.Regression: {
		Title:  "Something got worse since the earlier run.",
		Remedy: "undo the change to the firewall, or add expect rules for what the policy intends",
	},
	result.Overloaded: {
		Title:  "Under load, requests failed, were not started or slowed down.",
		Remedy: "check the load on the firewall and on the test machine",
	},
	result.RunInvalid: {
		Title:  "The load test is invalid.",
		Remedy: "find what changed on the firewall or the bench, then run the test again",
	},
	result.RunUnproven: {Title: "The load test is unproven.", Remedy: "run the test again to its end"},
	result.NoLoad:      {Title: "Nothing shows that the load went through the firewall."},
	result.NoFirewall: {
		Title: "Nothing shows that a firewall was on the path.", Remedy: "check the path that the test was given",
	},
	result.NoBaseline: {Title: "There was no direct path to compare with."},
	result.LowCoverage: {
		Title: "Too little was tested to be sure.", Remedy: "mend what kept the rest from being tested, and run again",
	},
	result.RuleUntested: {
		Title: "An expect rule covered no URL that was tested.", Remedy: "correct the rule, or add a URL that it covers",
	},
	result.ClientLacksCA: {
		Title: "Some clients do not trust the firewall's CA.", Remedy: "install the CA on those devices",
	},
	result.OverBudget: {
		Title: "The firewall's delay is not shown to be within the budget.", Remedy: "look at the firewall's load",
	},
	result.Noisy:         {Title: "The measurement was too noisy.", Remedy: "measure again on a quiet machine"},
	result.FewSamples:    {Title: "There were too few visits for a sure figure.", Remedy: "give more sites or pairs"},
	result.DecryptVaries: {Title: "The firewall decrypted only some of the timed visits."},
	"bad-certificate-hidden": {
		Title:  "The firewall makes a bad certificate look sound.",
		Remedy: "make the firewall verify sites' certificates and block those that fail",
	},
	"weak-tls-hidden": {
		Title:  "The firewall makes weak TLS look sound.",
		Remedy: "allow only TLS 1.2 or later with ECDHE and AEAD suites towards sites",
	},
	"weak-hello": {
		Title: "The firewall offers sites weaker TLS than a browser does.", Remedy: "update the firewall's TLS settings",
	},
	result.UndecryptedUnderLoad: {
		Title:  "The firewall passes traffic undecrypted under load.",
		Remedy: "make the firewall block what it has no resources to decrypt, or keep its load lower",
	},
	result.LimitNotReached:  {Title: "The firewall's limit was not reached."},
	result.NoReference:      {Title: "No run without the firewall shows that the limit is the firewall's own."},
	"forged-chain":          {Title: "The firewall's certificates break some clients."},
	"incompatible":          {Title: "The firewall breaks a protocol feature."},
	"content-not-inspected": {Title: "The firewall decrypts downloads and lets a test virus through."},
	"origin-unusable":       {Title: "The test server could not be used through the firewall."},
}

func privateFinding(f result.Finding, res *result.Result) result.Finding {
	out := result.Finding{
		ID: fixedWord(f.ID), Cause: fixedWord(f.Cause), Severity: f.Severity, URLs: f.URLs, Clients: f.Clients,
		FirstSeen: f.FirstSeen, New: f.New,
	}
	out.Title, out.Remedy = summary.GeneralWording(out)
	if f.ID == result.Regression && f.URLs > 0 && res.Changes != nil {
		out.Title = fmt.Sprintf("%d of %s got worse since the earlier run.", f.URLs,
			result.Counted(res.Changes.Compared, "URL"))
	}
	w := generalWordings[out.ID]
	out.Title = cmp.Or(out.Title, w.Title, "The check “"+Label(out)+"” found something.")
	out.Remedy = cmp.Or(out.Remedy, w.Remedy, "see the full report")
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
