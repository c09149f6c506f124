package pvp

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"pure.example/pure/pkg/browser"
	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/record"
)

// The lines of the summary about what is no issue, in their order.
const (
	lineBypassed = "bypassed"
	lineIntended = "bypassed as expected"
	lineExpected = "stopped as expected"
	lineHTTP3    = "HTTP/3 passes undecrypted, so block UDP 443"
	lineCached   = "answered by a cache, so not inspected"
	lineFlaky    = "failed once, then worked"
	lineSlowed   = "slowed"
)

const maxViolations = 10 // that are spelt out

// summary is what the firewall did to a run.
type summary struct {
	*stage

	tested, issues, secure, decrypted, untried, excluded int
	firewall                                             bool // something showed one
	causes, lines                                        groups
	deltas                                               []float32
	unverified                                           string // an issuer that no known CA vouches for
	violated                                             int
	violation                                            []string
	matched                                              []bool // by rule
}

func newSummary(s *stage) *summary {
	return &summary{stage: s, causes: groups{}, lines: groups{}, matched: make([]bool, len(s.Expect))}
}

func (s *summary) add(r *record.Record) {
	p := r.PVP
	if r.Skip != nil && r.Skip.Reason == record.ReasonNoBrowser {
		s.untried++
	}
	if Exclusion(r) != "" {
		s.excluded++
	}
	if !p.Tested() {
		return
	}
	s.tested++
	s.run.Count("outcome "+string(p.Outcome), 1)
	s.firewall = s.firewall || showsFirewall(baselineOf(r), p)
	for i, rule := range s.Expect {
		s.matched[i] = s.matched[i] || slices.ContainsFunc(p.Hops, func(h record.Hop) bool { return rule.Matches(r, h.Host) })
	}
	if p.Violation != "" {
		if s.violated++; len(s.violation) < maxViolations && !slices.Contains(s.violation, p.Violation) {
			s.violation = append(s.violation, p.Violation)
		}
	}
	switch {
	case p.Issue:
		s.issues++
		s.causes.of(p.Cause).add(r.Host, "", float64(r.Clients))
		if p.Cause == CauseUnknownCA {
			s.unverified = cmp.Or(s.unverified, p.LastHop().TLS.Issuer)
		}
	case p.Outcome != record.OutcomeOK:
		s.lines.of(lineExpected).add(r.Host, "", float64(r.Clients))
	default:
		s.addWorking(r)
	}
}

// showsFirewall reports whether anything stood between us and the site that the baseline did not meet.
func showsFirewall(base *record.Visit, p *record.PVP) bool {
	return strings.HasPrefix(p.Path, "proxy ") && (base == nil || base.Path != p.Path) ||
		slices.ContainsFunc(p.Hops, func(h record.Hop) bool { return h.TLS != nil && h.TLS.Decrypt == record.ModeActive }) ||
		p.Cause == CausePolicy || p.Cause == CauseLargeHello || p.Cause == CauseUnknownCA || viaAdded(base, &p.Visit)
}

// addWorking alone counts decryption: a firewall also forges a certificate just to show an error.
func (s *summary) addWorking(r *record.Record) {
	p, clients := r.PVP, float64(r.Clients)
	if p.Decrypt != "" {
		s.secure++
	}
	if p.Decrypt == record.ModeActive {
		s.decrypted++
	}
	if i := slices.IndexFunc(p.Hops, func(h record.Hop) bool { return h.TLS != nil && h.TLS.Decrypt == record.ModeBypass }); i >= 0 && p.Expected {
		s.lines.of(lineIntended).add(p.Hops[i].Host, "", clients)
	} else if i >= 0 {
		s.lines.of(lineBypassed).add(p.Hops[i].Host, "", clients)
	}
	for line, is := range map[string]bool{lineHTTP3: slices.Contains(p.Downgrades, DowngradeHTTP3Open), lineCached: p.Cached, lineFlaky: p.Flaky != ""} {
		if is {
			s.lines.of(line).add(r.Host, "", clients)
		}
	}
	for _, name := range p.Downgrades {
		s.run.Count("downgrade "+name, 1)
	}
	if d := p.DeltaMS; d != nil && !p.Cached {
		s.deltas = append(s.deltas, float32(*d))
		if *d >= slowMS {
			s.lines.of(lineSlowed).add(r.Host, fmt.Sprintf(" (%+.0f ms)", *d), *d)
		}
	}
}

func (s *summary) report() {
	run := s.run
	run.Count("tested", int64(s.tested))
	run.Count("issues", int64(s.issues))
	if s.tested > 0 && !s.firewall {
		run.Flag(FlagNoFirewall)
		run.Notef("nothing shows that a firewall was on the path (%s): no certificate was re-signed and nothing was blocked; "+
			"check --proxy, --interface and the config's dut section", s.Client.Path)
	}
	s.reportIssues()
	if s.secure > 0 {
		run.Notef("decrypted: %d of the %s that work over TLS (%.0f%%)", s.decrypted, record.Counted(s.secure, "URL"), 100*float64(s.decrypted)/float64(s.secure))
	}
	for _, line := range []string{lineBypassed, lineIntended, lineExpected, lineHTTP3, lineCached, lineFlaky, lineSlowed} {
		if g := s.lines[line]; g != nil {
			run.Notef("%s: %s", line, g)
		}
	}
	if n := len(s.deltas); n > 0 {
		slices.Sort(s.deltas)
		run.Notef("added latency: median %+.1f ms, 95th percentile %+.1f ms, over %s",
			(s.deltas[(n-1)/2]+s.deltas[n/2])/2, s.deltas[(95*n+99)/100-1], record.Counted(n, "URL"))
	}
	if why := s.noBrowser.Load(); why != nil {
		browser.NoteUntried(run, s.untried, *why)
	}
	for i, matched := range s.matched {
		if !matched {
			run.Notef("expect rule %d matched no URL that was tested", i+1)
		}
	}
}

// reportIssues ranks the causes by clients. Counts of clients overlap, so the largest is all that is sure.
func (s *summary) reportIssues() {
	for _, cause := range slices.SortedFunc(maps.Keys(s.causes), func(a, b string) int {
		x, y := s.causes[a], s.causes[b]
		return cmp.Or(cmp.Compare(y.weight(), x.weight()), cmp.Compare(y.urls, x.urls), cmp.Compare(a, b))
	}) {
		g, clients := s.causes[cause], ""
		if g.weight() > 0 {
			clients = fmt.Sprintf(", at least %.0f clients", g.weight())
		}
		s.run.Notef("issue %s%s: %s\n  %s", cause, clients, g, Remedy(cause))
	}
	if s.unverified != "" {
		s.run.Notef("no known CA vouches for %q; if that is the firewall's CA, export its certificate and set --dut-ca FILE, or add it to that file", s.unverified)
	}
	if s.excluded > 0 {
		s.run.Notef("`pure exclusions` lists, from these records, the hosts that need a decryption exclusion")
	}
}

// violations applies the expect rules.
func (s *summary) violations() error {
	if len(s.Expect) > 0 && s.tested == 0 && !s.Shard {
		return fault.Unexpectedf("the expect rules are unproven, as no URL could be tested\nEach record's skip.detail says why; mend that, and run pvi and pvp again")
	}
	if s.violated == 0 {
		return nil
	}
	return fault.Unexpectedf("the expect rules failed for %s:\n  %s\nEach record's pvp.violation says how. Mend the firewall's policy, or the rules",
		record.Counted(s.violated, "URL"), strings.Join(s.violation, "\n  "))
}

// overRatio applies the issue-ratio rule.
func (s *summary) overRatio(ratio float64) *fault.Refusal {
	if s.tested == 0 || float64(s.issues)/float64(s.tested) <= ratio {
		return nil
	}
	remedy := "Each record's pvp.evidence says what happened. Fix the firewall or the path and run pvp again, " +
		"or accept more with --issue-ratio."
	if s.unverified != "" && !s.Client.Classifier.KnowsDUT() {
		remedy = "The firewall's certificates cannot be verified: set --dut-ca FILE, or dut.ca in the config, and run pvp again."
	}
	return &fault.Refusal{
		Gate: "issue-ratio",
		Figures: fmt.Sprintf("%d of %s tested had issues (%.1f%%), over the limit of %.4g%%",
			s.issues, record.Counted(s.tested, "URL"), 100*float64(s.issues)/float64(s.tested), 100*ratio),
		Remedy: remedy,
	}
}
