package engine

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"pure.example/pure/pkg/result"
)

const (
	// minShare is the part of a plan's duration, and of its visits, that a load must reach.
	minShare = 0.8
	// minUnplanned is how long a command must last that has neither a plan nor a summary.
	minUnplanned = time.Second

	remedyEngine = "run the plan with its own script, as in: pure run run -- k6 run run/k6.js"
)

// Outcome is how a run's command ended.
type Outcome struct {
	Lasted    time.Duration
	Succeeded bool     // it ended by itself, with exit 0
	Summary   *Summary // nil if it left none
}

// Judge returns what is wrong with a load, the gravest first.
func (ref *Reference) Judge(o Outcome) []result.Finding {
	var findings []result.Finding
	if o.Summary != nil {
		findings = slices.Concat(ref.overloaded(o.Summary), ref.missedFirewall(o.Summary))
	}
	// A command that failed or was stopped has its own finding, which says more than a short load does.
	if o.Succeeded {
		findings = append(findings, ref.incomplete(o)...)
	}
	return findings
}

func (ref *Reference) overloaded(s *Summary) (findings []result.Finding) {
	add := func(cause, flag, title, evidence string) {
		findings = append(findings, result.Finding{
			ID: result.Overloaded, Severity: result.SeverityFail, Cause: cause, Title: title, Evidence: evidence,
			Remedy: "check the load on the firewall and on this machine; then plan a lower --rate, " +
				"or accept this with pure plan " + flag,
		})
	}
	failed, tried := max(s.Failed-s.Untrusted, 0), s.Requests+s.Dropped
	if lost := failed + s.Dropped; lost > 0 && float64(lost)/float64(tried) >= ref.thresholds.MaxFailed {
		add("failed", "--max-failed",
			fmt.Sprintf("Under load, %d of %s failed or did not start.", lost, result.Counted(tried, "request")),
			fmt.Sprintf("%d failed and %d did not start; the threshold is %.4g%%",
				failed, s.Dropped, 100*ref.thresholds.MaxFailed))
	}
	if before := ref.p95(); s.DurationMS.P95 > before+ref.thresholds.MaxSlowdownMS {
		against := fmt.Sprintf("%.0f ms in the checks", before)
		if len(ref.requests) == 0 {
			against = "0 ms, as no check has timed these URLs"
		}
		add("slow", "--max-slowdown",
			fmt.Sprintf("Under load, one request in twenty took %.0f ms or more.", s.DurationMS.P95),
			fmt.Sprintf("the median is %.0f ms, and the 95th percentile %.0f ms against %s; the threshold is %.0f ms more",
				s.DurationMS.Median, s.DurationMS.P95, against, ref.thresholds.MaxSlowdownMS))
	}
	return findings
}

// missedFirewall finds a load that did not go through the firewall, by the connections and certificates
// that the engine saw.
func (ref *Reference) missedFirewall(s *Summary) []result.Finding {
	f := result.Finding{
		ID: result.NoLoad, Severity: result.SeverityUnproven, Cause: "other-issuer",
		Title: "The load met certificates that are not the firewall's, so it may have missed the firewall.",
		Remedy: "start the engine as the same user and with the same routes as pure, " +
			"and check that dut.ca holds the firewall's CA",
	}
	for _, host := range slices.Sorted(maps.Keys(s.Issuers)) {
		if name := ref.otherIssuer(host, s.Issuers[host]); name != "" {
			f.Hosts = append(f.Hosts, host)
			f.Evidence = fmt.Sprintf("for %s the engine saw the issuer %q, and pvp saw %s",
				host, name, strings.Join(ref.issuers, " and "))
		}
	}
	if s.Untrusted > 0 {
		f.Evidence = fmt.Sprintf("%d of %s met a certificate that the engine's CA bundle does not vouch for",
			s.Untrusted, result.Counted(s.Requests, "request"))
	}
	if s.Unproxied > 0 {
		f.Cause, f.Title = "no-proxy", "The load went round the firewall's proxy."
		f.Evidence = fmt.Sprintf("%d of %s did not go to the proxy", s.Unproxied, result.Counted(s.Requests, "request"))
		f.Remedy = "leave the proxy variables as pure run sets them, and set no NO_PROXY"
	}
	if f.Evidence == "" {
		return nil
	}
	return []result.Finding{f}
}

func (ref *Reference) incomplete(o Outcome) []result.Finding {
	finding := func(severity result.Severity, cause, title, format string, args ...any) []result.Finding {
		return []result.Finding{{
			ID: result.NoLoad, Severity: severity, Cause: cause, Title: title,
			Evidence: fmt.Sprintf(format, args...), Remedy: remedyEngine,
		}}
	}
	s, lasted, due := o.Summary, o.Lasted.Round(time.Millisecond), ref.duration
	if s != nil {
		due -= ref.slot // an engine may end with its last visit
	}
	switch {
	case o.Lasted.Seconds() < minShare*due.Seconds():
		return finding(result.SeverityUnproven, "ended-early", "The command ended well before the plan's duration.",
			"it lasted %v of %v", lasted, ref.duration)
	case s == nil && !ref.planned && o.Lasted < minUnplanned:
		return finding(result.SeverityUnproven, "ended-early", "The command ended at once, and reported no load.",
			"it lasted %v, and left no summary", lasted)
	case s == nil:
		return finding(result.SeverityWarn, "no-summary", "The command left no summary, so its load is not known.",
			"it lasted %v, and wrote no summary of k6 or Playwright to $K6_SUMMARY_EXPORT or $PURE_SUMMARY", lasted)
	case s.Requests <= s.Failed:
		return finding(result.SeverityUnproven, "no-requests", "No request of the load got through the firewall.",
			"the engine's summary has %s, of which %d failed", result.Counted(s.Requests, "request"), s.Failed)
	case !s.Timed:
		return finding(result.SeverityWarn, "no-timing", "The load's speed was not judged.",
			"the engine's summary has no 95th percentile")
	case float64(s.Visits+s.Dropped) < minShare*float64(ref.visits):
		return finding(result.SeverityWarn, "part-of-plan", "The engine made only a part of the plan's visits.",
			"its summary has %d of %s", s.Visits, result.Counted(ref.visits, "visit"))
	}
	return nil
}
