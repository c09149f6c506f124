package report

import (
	"cmp"
	"fmt"
	"slices"

	"pure.example/pure/pkg/pvp"
	"pure.example/pure/pkg/record"
)

// Tone is a verdict's colour, and the name of its style.
type Tone string

// The tones, the gravest first.
const (
	Bad     Tone = "bad"
	Unknown Tone = "unknown"
	Good    Tone = "good"
)

// Verdict is the page's answer.
type Verdict struct {
	Tone     Tone
	Headline string
	Details  []string
}

type finding struct {
	tone Tone
	text string
}

func urls[N int | int64](n N) string { return record.Counted(n, "URL") }

// Verdict leads with the gravest finding, so it is good only if all of them are.
func (p *Page) Verdict() Verdict {
	findings := slices.Concat(p.runFindings(), p.changeFindings(), p.checkFindings(), p.caveats())
	order := []Tone{Bad, Unknown, Good}
	slices.SortStableFunc(findings, func(a, b finding) int { return cmp.Compare(slices.Index(order, a.tone), slices.Index(order, b.tone)) })
	v := Verdict{Tone: findings[0].tone, Headline: findings[0].text}
	for _, f := range findings[1:] {
		v.Details = append(v.Details, f.text)
	}
	return v
}

func (p *Page) runFindings() []finding {
	switch r := p.Result; {
	case r == nil:
		return nil
	case r.Verdict == record.TestValid && r.Exit == 0:
		return []finding{{Good, fmt.Sprintf("The test is valid: all %d samples kept their decrypt mode.", len(r.Timeline))}}
	case r.Verdict == record.TestUnproven:
		return []finding{{Unknown, "The test is unproven: " + r.Reason}}
	case r.Verdict == record.TestValid:
		return []finding{{Bad, fmt.Sprintf("The decrypt mode held, but the test ended with exit %d. %s", r.Exit, r.Reason)}}
	}
	return []finding{{Bad, "The test is invalid: " + p.Result.Reason}}
}

func (p *Page) changeFindings() (findings []finding) {
	c := p.Comparison
	if c == nil {
		return nil
	}
	worse, gone := map[string]bool{}, 0
	for _, r := range c.Changes {
		if r.Diff.Regression {
			worse[r.Key] = true
		} else if r.Diff.Change == record.ChangeGone {
			gone++
		}
	}
	if gone > 0 {
		findings = append(findings, finding{Unknown, urls(gone) + " of the earlier run went untested this time."})
	}
	if len(worse) > 0 {
		return append(findings, finding{Bad, fmt.Sprintf("%d of %s got worse since the earlier run.", len(worse), urls(c.Compared))})
	}
	return append(findings, finding{Good, fmt.Sprintf("None of %s got worse since the earlier run.", urls(c.Compared))})
}

func (p *Page) checkFindings() (findings []finding) {
	switch {
	case p.tested == 0:
		return []finding{{Unknown, "No URL has been checked through the firewall."}}
	case p.issues > 0:
		findings = []finding{{Bad, fmt.Sprintf("%d of %s did not work through the firewall.", p.issues, urls(p.tested))}}
	case p.working < p.tested:
		findings = []finding{{Good, fmt.Sprintf("Of %s, %d work through the firewall, and its policy stops the rest as intended.", urls(p.tested), p.working)}}
	default:
		findings = []finding{{Good, fmt.Sprintf("Every one of %s works through the firewall.", urls(p.tested))}}
	}
	if p.violations > 0 {
		findings = append(findings, finding{Bad, "The firewall did not do what the policy expects for " + urls(p.violations) + "."})
	}
	return findings
}

// caveats keeps a part of a run, or a run that missed the firewall, from reading as all clear.
func (p *Page) caveats() (findings []finding) {
	flags := slices.Clone(p.Flags)
	var checked int64
	var last *record.Step
	for _, step := range p.Steps {
		if step.Stage == record.StagePVP && (last == nil || step.At.After(last.At) || step.Shard != nil) {
			if step.Shard == nil {
				checked = 0
			}
			last, checked, flags = &step, checked+step.Of, append(flags, step.Flags...)
		}
	}
	if last != nil && last.Shard != nil {
		checked = 0
		for _, size := range last.Shard.Sizes {
			checked += size
		}
	}
	if slices.Contains(flags, pvp.FlagNoFirewall) {
		findings = append(findings, finding{Unknown, "Nothing shows that a firewall was on the path."})
	}
	if slices.Contains(flags, record.FlagInterrupted) {
		findings = append(findings, finding{Unknown, "The check was interrupted, so it covers only a part of the URLs."})
	}
	if slices.Contains(p.Flags, record.FlagEdited) {
		findings = append(findings, finding{Unknown, "The records were edited after they were checked."})
	}
	if missing := checked - int64(len(p.rows)); missing > 0 {
		findings = append(findings, finding{Unknown, fmt.Sprintf("%s of the check are not in this report, and may have failed.", urls(missing))})
	}
	return findings
}
