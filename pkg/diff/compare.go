package diff

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"pure.example/pure/pkg/check"
	"pure.example/pure/pkg/expect"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/result"
)

// compare reports the changes of a URL's outcome and modes, and keeps its delay until the noise is known.
func (d *Differ) compare(old *earlier, r *record.Record) error {
	p, res := r.PVP, expect.Of(r.PVP)
	if p.Outcome != old.outcome {
		change := map[record.Outcome]record.Change{
			record.OutcomeOK: record.ChangeAllowed, record.OutcomeBlocked: record.ChangeBlocked,
			record.OutcomeUnreachable: record.ChangeUnreachable,
		}[p.Outcome]
		// A block that the policy wants, and that has gone, is no improvement.
		finding := d.rules.Check(r, res)
		rightlyRefused := p.Outcome != record.OutcomeOK && !p.Failed()
		regression := p.Failed() && !finding.Outcome || p.Violation != "" || finding.Violation != "" && !rightlyRefused
		d.add(r, cmp.Or(change, record.ChangeBroken), regression, string(old.outcome), string(p.Outcome))
	}
	if p.Outcome != record.OutcomeOK || old.outcome != record.OutcomeOK {
		return nil
	}
	d.compareModes(old, res.Seen, r)
	if math.IsNaN(old.deltaMS) || p.DeltaMS == nil {
		return nil
	}
	shift := *p.DeltaMS - old.deltaMS
	d.shifts = append(d.shifts, shift)
	if shift > leastNoise {
		return d.slowed.Add(r)
	}
	return nil
}

// compareModes goes host by host, since one hop can be decrypted and the next bypassed. A mode
// that is no longer known to be active counts as bypassed.
func (d *Differ) compareModes(old *earlier, is []expect.Seen, r *record.Record) {
	reported := map[record.Change]bool{}
	for _, s := range is {
		from, to, want := d.earlier.modeOf(old, r.Host, s.Host), modeOf(is, s.Host), d.rules.Decrypt(r, s.Host)
		change, regression := record.ChangeBypassed, want != record.ModeBypass && !r.PVP.Expected
		if to == record.ModeActive {
			change, regression = record.ChangeDecrypted, want == record.ModeBypass
		}
		lost := from == record.ModeActive || from == record.ModeMixed && to == record.ModeBypass
		if from != "" && to != "" && from != to && (lost || to == record.ModeActive) && !reported[change] {
			reported[change] = true
			text := string(to)
			if s.Host != r.Host {
				text += " on " + s.Host
			}
			d.add(r, change, regression || r.PVP.Violation != "", string(from), text)
		}
	}
}

func modeOf(seen []expect.Seen, host string) (mode record.Mode) {
	for _, s := range seen {
		if s.Host == host {
			mode = withMode(mode, s.Mode)
		}
	}
	return mode
}

// compareFindings reports the failing findings and the causes that the earlier run did not have.
func (d *Differ) compareFindings(old *earlier, r *record.Record) {
	p, findings := r.PVP, check.Findings(r)
	for _, f := range findings {
		switch {
		case f.Severity != result.SeverityFail, slices.Contains(old.failures, f.ID):
		// With the same outcome and modes, only the rules can have changed.
		case f.ID == result.RuleViolated:
		case f.ID == string(p.Outcome):
			if p.Outcome == old.outcome && !old.expected {
				d.add(r, record.ChangeFinding, true, "none", f.ID)
			}
		case slices.Contains(old.checked, f.ID):
			d.add(r, record.ChangeFinding, true, "none", f.ID)
		}
	}
	if p.Outcome != record.OutcomeOK || old.outcome != record.OutcomeOK {
		return
	}
	for _, c := range check.All {
		was, is := causesOf(old.findings, c.ID), causesOf(findings, c.ID)
		if c.Change != "" && slices.ContainsFunc(is, func(name string) bool { return !slices.Contains(was, name) }) {
			d.add(r, c.Change, true, listed(was), listed(is))
		}
	}
}

func causesOf(findings []record.Finding, id string) (causes []string) {
	for _, f := range findings {
		if f.ID == id {
			causes = append(causes, f.Cause)
		}
	}
	return causes
}

func listed(names []string) string { return cmp.Or(strings.Join(names, " "), "none") }
