// Package summary works out the result of a run from its records. It does no I/O.
package summary

import (
	"cmp"
	"fmt"
	"hash/maphash"
	"slices"

	"pure.example/pure/pkg/cause"
	"pure.example/pure/pkg/check"
	"pure.example/pure/pkg/probe"
	"pure.example/pure/pkg/provenance"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/result"
	"pure.example/pure/pkg/stats"
	"pure.example/pure/pkg/waf"
)

// Builder takes in records one at a time, and keeps only what the result needs.
type Builder struct {
	KeepFirst bool // the records to come are older, so those of a known URL add no finding

	subject     result.Subject
	minCoverage float64

	seed maphash.Seed
	seen map[uint64]bool // URLs, and each URL's findings

	coverage coverage
	groups   groups
	portals  portals
	trails   provenance.Index
	ownCheck *provenance.Run // the run of pvp that is giving the records
	records  int64
	hosts    hostModes
	deltas   []float64
	firewall bool // something showed one
	checked  bool // some record has been through pvp
	costs    costs

	lackingCA record.Decryption // the section that counts the most clients without the CA
}

// New returns a builder with no records. The records supply the subject's firewall, CA and times.
func New(subject result.Subject, minCoverage float64) *Builder {
	return &Builder{
		subject: subject, minCoverage: minCoverage, seed: maphash.MakeSeed(), seen: map[uint64]bool{},
		coverage: newCoverage(), groups: groups{}, portals: newPortals(), hosts: hostModes{},
	}
}

// Add takes in a record. A URL counts once, though each of its records can add findings.
func (b *Builder) Add(r *record.Record) error {
	first := b.firstTime(r.Key)
	if first {
		b.count(r)
	}
	if r.PVP != nil && (first || !b.KeepFirst) {
		for _, f := range check.Findings(r) {
			unseen := b.firstTime(r.Key + " " + f.ID + " " + f.Cause)
			if unseen && f.ID != result.Portal {
				b.groups.add(r, f)
			}
		}
	}
	if r.Decryption != nil && (first || !b.KeepFirst) {
		b.addLog(r)
	}
	if r.Cost != nil {
		b.AddCost(r)
	}
	b.checked = b.checked || r.PVP != nil
	b.records++
	_, err := b.trails.Add(r.Trail)
	return err
}

// firstTime remembers name, and reports whether it is new.
func (b *Builder) firstTime(name string) bool {
	hash := maphash.String(b.seed, name)
	first := !b.seen[hash]
	b.seen[hash] = true
	return first
}

func (b *Builder) count(r *record.Record) {
	state := stateOf(r)
	b.coverage.add(state)
	b.portals.add(r, state)
	if state.reason == record.ReasonUnreachable && r.PVP == nil && r.PVI != nil && !state.withheld {
		evidence := "the baseline got no answer: " + r.PVI.Detail
		b.groups.add(r, record.Finding{ID: result.SiteDown, Severity: result.SeverityNote, Evidence: evidence})
	}
	p := r.PVP
	if p == nil {
		return
	}
	b.describe(p)
	b.coverage.addPage(&p.Visit)
	b.firewall = b.firewall || showsFirewall(r)
	// A firewall also forges a certificate just to show an error, so only working URLs say what it decrypts.
	if p.Outcome == record.OutcomeOK {
		b.countWorking(r)
	}
}

// describe fills in the subject.
func (b *Builder) describe(p *record.PVP) {
	s := &b.subject
	s.Firewall = cmp.Or(s.Firewall, p.Firewall())
	if s.Began.IsZero() || p.At.Before(s.Began) {
		s.Began = p.At
	}
	if p.At.After(s.Ended) {
		s.Ended = p.At
	}
	for _, hop := range p.Hops {
		if t := hop.TLS; s.CA == "" && t != nil && t.Decrypt == record.ModeActive && !probe.Untrusted(t.Basis) {
			s.CA = t.Issuer
		}
	}
}

func (b *Builder) countWorking(r *record.Record) {
	p := r.PVP
	note := func(id, evidence string) {
		b.groups.add(r, record.Finding{ID: id, Severity: result.SeverityNote, Evidence: evidence})
	}
	b.hosts.add(r)
	bypassed := slices.IndexFunc(p.Hops, func(h record.Hop) bool {
		return h.TLS != nil && h.TLS.Decrypt == record.ModeBypass
	})
	if bypassed >= 0 && !p.Expected {
		note(result.Bypassed, p.Hops[bypassed].Host+" showed its own certificate")
	}
	if p.Flaky != "" {
		note(result.Flaky, p.Flaky)
	}
	if p.DeltaMS != nil && !p.Cached {
		b.deltas = append(b.deltas, *p.DeltaMS)
		if *p.DeltaMS >= record.SlowMS && !p.Paired {
			note(result.DelayUnconfirmed, fmt.Sprintf("%+.0f ms against the baseline", *p.DeltaMS))
		}
	}
}

// showsFirewall reports whether anything stood between us and the site that the baseline did not meet.
func showsFirewall(r *record.Record) bool {
	p, base := r.PVP, r.Baseline()
	resigned := func(h record.Hop) bool { return h.TLS != nil && h.TLS.Decrypt == record.ModeActive }
	return p.ThroughProxy() && (base == nil || base.Path != p.Path) ||
		p.Decrypt == record.ModeActive || slices.ContainsFunc(p.Hops, resigned) ||
		waf.ViaAdded(record.Pair{Baseline: base, Firewall: p}) || cause.ByID(p.Cause).ShowsFirewall
}

// FirewallSeen reports whether any record so far shows a firewall on the path.
func (b *Builder) FirewallSeen() bool { return b.firewall }

// Result returns the concluded result. flags are those that reading the records raised.
func (b *Builder) Result(flags []string) *result.Result {
	res := &result.Result{Subject: b.subject, Findings: b.withLackingCA(b.groups.findings())}
	completeSubject(&res.Subject, b.checks())
	covered := b.coverage.clone()
	for _, portal := range b.portals.found() {
		res.Findings = append(res.Findings, portal.finding())
		covered.reclassify(portal.states, result.Portal)
	}
	gaps := b.gaps(flags)
	res.Coverage = covered.section(gaps.missing)
	res.Findings = append(res.Findings, coverageFindings(res.Coverage, b.minCoverage, gaps)...)

	unintended := b.hosts.count(&res.Decryption)
	switch {
	case res.Coverage.Tested == 0:
	case !b.firewall:
		res.Findings = append(res.Findings, noFirewall(b.subject.Firewall))
	case res.Decryption.Active == 0 && len(unintended) > 0 && !b.hosts.anyMixed() && !gaps.shardsMissing:
		res.Findings = append(res.Findings, nothingDecrypted(unintended))
	}
	if !gaps.shardsMissing {
		for _, rule := range untestedRules(b.checks()) {
			res.Findings = append(res.Findings, ruleUntested(rule))
		}
	}
	if len(b.deltas) > 0 {
		at := func(q float64) float64 { return stats.Round(stats.Quantile(b.deltas, q), 1) }
		res.Latency = &result.Latency{URLs: len(b.deltas), AddedMS: result.Spread{Median: at(0.5), P95: at(0.95)}}
	}
	res.Conclude()
	return b.withCost(res, flags)
}

// completeSubject makes the subject last until the end of the runs, and gives it labels if it has none.
func completeSubject(s *result.Subject, runs []*provenance.Run) {
	if s.Labels == nil {
		s.Labels = map[string]string{}
	}
	for _, run := range runs {
		if run.Ended.After(s.Ended) {
			s.Ended = run.Ended
		}
	}
}
