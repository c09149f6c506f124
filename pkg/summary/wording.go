package summary

import (
	"cmp"
	"fmt"

	"pure.example/pure/pkg/cause"
	"pure.example/pure/pkg/check"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/result"
)

// wordings is keyed by the id of a finding that is no check's. An outcome's remedy is its cause's.
var wordings = map[string]check.Wording{
	result.Blocked:     {Title: "The firewall blocks %s."},
	result.TLSError:    {Title: "TLS fails through the firewall for %s."},
	result.Unreachable: {Title: "No answer comes through the firewall for %s."},
	result.Changed:     {Title: "Another page comes through the firewall for %s."},
	result.RuleViolated: {
		Title:  "The firewall does not do what the expect rules want for %s.",
		Remedy: "change the firewall's policy, or the rule",
	},
	result.Portal: {
		Title:  "A sign-in or captive portal answered for %s.",
		Remedy: "sign in to the portal or exempt this machine from it, then run pvp again",
	},
	result.Pinned: {
		Title:  "An app that pins its certificate fails on %s.",
		Remedy: "exclude these hosts from decryption: pure exclusions --for TARGET writes the list",
	},
	result.FirewallResources: {
		Title: "The firewall was short of resources to decrypt %s.",
		Remedy: "look at its load, its session limit and its HSM at those times; " +
			"an exclusion of these hosts does not mend it",
	},
	result.ClientLacksCA: {
		Title:  "Clients without the firewall's CA fail on %s.",
		Remedy: "install the CA on those devices, and exclude nothing",
	},
	result.Bypassed: {
		Title:  "The firewall does not decrypt %s.",
		Remedy: "if that is meant, add an expect rule with decrypt: bypass",
	},
	result.Flaky: {
		Title:  "A first try failed and a second worked for %s.",
		Remedy: "if it recurs, look in the firewall's log at that time",
	},
	result.DelayUnconfirmed: {
		Title:  "Single visits took 100 ms more than their baseline for %s, and no paired visits could confirm it.",
		Remedy: "run pure cost on a machine that has both paths",
	},
	result.SiteDown: {
		Title:  "The site fails without the firewall too for %s.",
		Remedy: "nothing on the firewall: run pvi again later",
	},
}

func wordingOf(id, cause string) check.Wording {
	return cmp.Or(check.WordingOf(id, cause), wordings[id], unknownWording)
}

var unknownWording = check.Wording{Title: "A check found something on %s."}

// usedBy returns the words that follow a finding's URLs, if more than one person uses them.
func usedBy(clients int) string {
	if clients <= 1 {
		return ""
	}
	return fmt.Sprintf(" that at least %d people use", clients)
}

// GeneralWording words a finding about URLs from its id, its cause and its counts alone, so the words name
// no site. The title is empty for a finding of another kind.
func GeneralWording(f result.Finding) (title, remedy string) {
	w := wordingOf(f.ID, f.Cause)
	if f.URLs == 0 || w == unknownWording {
		return "", ""
	}
	what := result.Counted(f.URLs, "URL") + usedBy(f.Clients)
	return fmt.Sprintf(w.Title, what), cmp.Or(w.Remedy, cause.ByID(f.Cause).Remedy)
}

func noFirewall(path string) result.Finding {
	return result.Finding{
		ID: result.NoFirewall, Severity: result.SeverityUnproven, Title: "Nothing shows that a firewall was on the path.",
		Evidence: fmt.Sprintf("no certificate was re-signed and nothing was blocked (path: %s)", path),
		Remedy:   "check --proxy, --interface and the config's dut section",
	}
}

func nothingDecrypted(hosts []string) result.Finding {
	f := result.Finding{
		ID: result.NothingDecrypted, Severity: result.SeverityFail, Title: "The firewall decrypted none of the sites.",
		Evidence: fmt.Sprintf("no certificate was re-signed, and no expect rule wants that for %s",
			result.Counted(len(hosts), "host")),
		Remedy: "check that the firewall's decryption policy is on and covers this machine; " +
			"if the bypass is meant, add an expect rule with decrypt: bypass",
	}
	f.SetHosts(hosts)
	return f
}

func ruleUntested(rule record.UntestedRule) result.Finding {
	f := result.Finding{
		ID: result.RuleUntested, Severity: result.SeverityUnproven, URLs: rule.Untested + rule.Withheld,
		Title:    fmt.Sprintf("Expect rule %d covered no URL that was tested.", rule.Number),
		Evidence: rule.Rule + " matches no URL of the input",
		Remedy:   "correct its host or category, or add a URL that it covers",
	}
	switch {
	case rule.Untested > 0:
		f.Evidence = fmt.Sprintf("%s matches %s, none of which could show whether it holds",
			rule.Rule, result.Counted(rule.Untested, "URL"))
		f.Remedy = "see those records' skip.detail, or add a working URL that the rule covers"
	case rule.Withheld > 0:
		f.Severity = result.SeverityNote
		f.Evidence = fmt.Sprintf("%s matches only %s that a safety rule withholds",
			rule.Rule, result.Counted(rule.Withheld, "URL"))
		f.Remedy = "test it with a harmless URL that it covers, such as the vendor's own test page"
	}
	return f
}
