package report

import (
	"cmp"

	"pure.example/pure/pkg/check"
	"pure.example/pure/pkg/diff"
	"pure.example/pure/pkg/result"
	"pure.example/pure/pkg/summary"
)

// generalWordings is for the findings that summary.GeneralWording does not word.
var generalWordings = map[string]check.Wording{
	result.NothingDecrypted: {
		Title:  "The firewall decrypted none of the sites.",
		Remedy: "check that the firewall's decryption policy is on and covers the test machine",
	},
	result.Regression: {
		Title:  "Something got worse since the earlier run.",
		Remedy: diff.RegressionRemedy,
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

// privateFinding words a finding anew, from its id, its cause and its counts.
func privateFinding(f result.Finding, res *result.Result) result.Finding {
	out := result.Finding{
		ID: fixedWord(f.ID), Cause: fixedWord(f.Cause), Severity: f.Severity, URLs: f.URLs, Clients: f.Clients,
		FirstSeen: f.FirstSeen, New: f.New,
	}
	out.Title, out.Remedy = summary.GeneralWording(out)
	if f.ID == result.Regression && f.URLs > 0 && res.Changes != nil {
		out.Title = diff.RegressionTitle(f.URLs, res.Changes.Compared)
	}
	w := generalWordings[out.ID]
	out.Title = cmp.Or(out.Title, w.Title, "The check “"+Label(out)+"” found something.")
	out.Remedy = cmp.Or(out.Remedy, w.Remedy, "see the full report")
	return out
}
