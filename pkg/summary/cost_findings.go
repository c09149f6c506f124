package summary

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"pure.example/pure/pkg/check"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/result"
	"pure.example/pure/pkg/stats"
)

// The control's interval may reach this far from zero: so many milliseconds, or this share of the cost.
const (
	quietMS    = 5
	quietShare = 0.25
)

const moreSamples = "give it more sites, or raise --pairs"

func unproven(id, cause, title, evidence, remedy string) []result.Finding {
	return []result.Finding{{
		ID: id, Cause: cause, Severity: result.SeverityUnproven, Title: title, Evidence: evidence, Remedy: remedy,
	}}
}

// findings returns what is wrong with the cost c, or keeps it from proving anything.
func (all *costs) findings(c *result.Cost, modes map[string]record.Mode) []result.Finding {
	return slices.Concat(
		all.undecrypted(modes), fewSites(c), noisy(c), overBudget(c), all.missingFigures(c), all.unsteady(),
	)
}

func (all *costs) undecrypted(modes map[string]record.Mode) []result.Finding {
	if all.anyDecrypted() {
		return nil
	}
	path := all.first.Path
	if proxied := strings.HasPrefix(path, "proxy ") || strings.HasPrefix(path, "pac "); !proxied ||
		path == all.first.Direct {
		return []result.Finding{noFirewall(record.FirewallName(path))}
	}
	unintended := all.hosts(func(u timedURL) bool { return modes[u.host] != "" && !u.Expected })
	if len(unintended) > 0 {
		return []result.Finding{nothingDecrypted(unintended)}
	}
	return unproven(result.NothingDecrypted, "cost", "No timed visit was decrypted, so this is no cost of inspection.",
		"every URL is plain HTTP, or is meant to pass undecrypted", "add https URLs that the firewall decrypts")
}

func fewSites(c *result.Cost) []result.Finding {
	if !c.FirstByte.Rough {
		return nil
	}
	return unproven(result.FewSamples, "", "Too few sites were timed for an interval.",
		fmt.Sprintf("%s on %s count, and a 95%% interval takes %d sites", result.Counted(c.Pairs, "pair"),
			result.Counted(c.SiteCount, "site"), stats.MinGroups), "give it more sites that the firewall decrypts")
}

func noisy(c *result.Cost) []result.Finding {
	const title = "The machine or the network was too noisy for this cost to be trusted."
	const remedy = "run it when the machine and its link are quieter; or " + moreSamples
	if c.FirstByte.Rough {
		return nil
	}
	if c.Control == nil || c.Control.FirstByte.Rough {
		return unproven(result.Noisy, "", title, "on too few sites did a second direct visit get the same answer", remedy)
	}
	control, allowed := c.Control.FirstByte, max(quietMS, quietShare*math.Abs(c.FirstByte.Median))
	if max(-control.Low, control.High) <= allowed {
		return nil
	}
	return unproven(result.Noisy, "", title,
		fmt.Sprintf("two direct visits differ by %s, and up to %.1f ms would do", control, allowed), remedy)
}

func overBudget(c *result.Cost) []result.Finding {
	worst := c.FirstByte
	if u := c.Undecrypted; u != nil && !u.FirstByte.Rough && u.FirstByte.Low > worst.Low {
		worst = u.FirstByte
	}
	f := result.Finding{
		ID: result.OverBudget, Severity: result.SeverityFail, Remedy: check.WordingOf(result.Slow, "").Remedy,
		Evidence: fmt.Sprintf("the first byte is delayed by %s", worst),
	}
	switch {
	case worst.Rough:
		return nil
	case c.BudgetMS == 0 && worst.Low >= record.SlowMS:
		f.ID, f.Severity = result.Slow, result.SeverityWarn
		f.Title = fmt.Sprintf("The firewall adds %d ms or more to most visits.", record.SlowMS)
	case c.BudgetMS == 0:
		return nil
	case worst.Low > c.BudgetMS:
		f.Title = fmt.Sprintf("The firewall adds %.1f ms, which is over the budget of %g ms.", worst.Median, c.BudgetMS)
	case max(worst.High, c.FirstByte.High) > c.BudgetMS:
		f.Severity, f.Cause, f.Remedy = result.SeverityUnproven, "undecided", moreSamples
		f.Title = fmt.Sprintf("The cost may be on either side of the budget of %g ms.", c.BudgetMS)
	default:
		return nil
	}
	return []result.Finding{f}
}

// missingFigures names what was asked for and has no interval.
func (all *costs) missingFigures(c *result.Cost) (found []result.Finding) {
	if c.FirstByte.Rough || !all.anyDecrypted() {
		return nil
	}
	if all.first.Bypass != "" && (c.Inspection == nil || c.Inspection.FirstByte.Rough) {
		found = unproven(result.FewSamples, "bypass", "The cost of inspection could not be parted from that of the path.",
			fmt.Sprintf("fewer than %d sites answered undecrypted by way of %s", stats.MinGroups, all.first.Bypass),
			"check that the bypass path works, and that a no-decrypt rule covers it")
	}
	if all.first.PagesWanted && (c.PageLoad == nil || c.PageLoad.Rough) {
		found = append(found, unproven(result.FewSamples, "pages", "Too few pages were timed for an interval.",
			fmt.Sprintf("Chromium loaded a decrypted page on both paths for fewer than %d sites", stats.MinGroups),
			"raise --pages, and give it URLs of pages")...)
	}
	return found
}

// unsteady names the hosts on which the firewall did not do the same each time.
func (all *costs) unsteady() (found []result.Finding) {
	warn := func(id, title, evidence, remedy string, match func(timedURL) bool) {
		if hosts := all.hosts(match); len(hosts) > 0 {
			f := result.Finding{
				ID: id, Severity: result.SeverityWarn, Evidence: evidence, Remedy: remedy,
				Title: fmt.Sprintf(title, result.Counted(len(hosts), "host")),
			}
			f.SetHosts(hosts)
			found = append(found, f)
		}
	}
	warn(result.DecryptVaries, "The firewall decrypted only some of the visits to %s.",
		"only the decrypted ones count towards the cost", "look for a rule that passes traffic undecrypted under load",
		func(u timedURL) bool {
			return slices.ContainsFunc(u.Rounds, func(r record.Round) bool { return r.Decrypt != u.Rounds[0].Decrypt })
		})
	warn(result.Flaky, "Some visits to %s failed through the firewall alone.",
		"they are in no figure; each record's cost.detail says what happened", wordings[result.Flaky].Remedy,
		func(u timedURL) bool { return u.Lost > 0 })
	return found
}

func (all *costs) coverageFindings(c result.Coverage, least float64, partial string) []result.Finding {
	evidence := strings.Trim(c.Reasons()+"; "+all.example, "; ")
	remedy := "see each record's cost.detail, and mend that; or accept less with --min-coverage"
	switch {
	case c.Untested[record.CostDirectDecrypted] > 0:
		return unproven(result.NoBaseline, "cost", "The firewall is on the direct path too, so its cost cannot be seen.",
			evidence, "name a way out that avoids it in the config's egress section: a proxy or an interface")
	case c.Tested == 0:
		if c.Untested[string(record.OutcomeTLSError)] > 0 {
			remedy = "if the firewall's CA is unknown, get it with pure ca --save FILE and pass --dut-ca FILE"
		}
		return unproven(result.LowCoverage, "cost", "No URL could be timed on both paths.", evidence, remedy)
	case partial != "":
		return unproven(result.LowCoverage, "partial", "The input is only a part of a run, and the rest may cost more.",
			partial, "give pure report the whole output of pure cost, of every shard, as it was written")
	case c.Share < least:
		return unproven(result.LowCoverage, "cost",
			fmt.Sprintf("Only %s of what was asked for could be timed.", result.Percent(c.Share)), evidence, remedy)
	}
	return nil
}
