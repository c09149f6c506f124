package pvp

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"pure.example/pure/pkg/cause"
	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/result"
)

const maxViolations = 10 // that are spelt out

// tally holds what pvp's exit code and audit entry need. The verdict is package summary's.
type tally struct {
	tested             int
	replayable, issues int // of the issue ratio
	untried, excluded  int
	unverified         string // an issuer that no known CA vouches for
	violated           int
	violations         []string
}

func (t *tally) add(r *record.Record, run *record.Run) {
	if r.Skip != nil && r.Skip.Reason == record.ReasonNoBrowser {
		t.untried++
	}
	if r.HostToExclude() != "" {
		t.excluded++
	}
	p := r.PVP
	if p == nil {
		return
	}
	if p.Issue || p.Tested() && !p.TestOnly {
		t.replayable++
	}
	if p.Issue {
		t.issues++
	}
	if p.Cause == cause.UnknownCA.ID {
		t.unverified = cmp.Or(t.unverified, p.LastHop().TLS.Issuer)
	}
	if p.Violation != "" {
		t.violated++
		if len(t.violations) < maxViolations && !slices.Contains(t.violations, p.Violation) {
			t.violations = append(t.violations, p.Violation)
		}
	}
	if !p.Tested() {
		return
	}
	t.tested++
	run.Count("outcome "+string(p.Outcome), 1)
	for _, name := range p.Downgrades {
		run.Count("downgrade "+name, 1)
	}
}

func (t *tally) report(run *record.Run) {
	run.Count("tested", int64(t.tested))
	run.Count("issues", int64(t.issues))
	if t.unverified != "" {
		run.Notef("no known CA vouches for %q; if the firewall signs sound sites with it, `pure ca --save FILE` "+
			"gets it for --dut-ca; never trust the CA that it keeps for sites that it distrusts", t.unverified)
	}
	if t.excluded > 0 {
		run.Notef("`pure exclusions` lists, from these records, the hosts that need a decryption exclusion")
	}
}

// ruleFailure returns the error for expect rules that failed, or that had to be tested and were not.
func (t *tally) ruleFailure(mustTest bool) error {
	if mustTest && t.tested == 0 {
		return fault.Unexpectedf("the expect rules are unproven, as no URL could be tested").
			WithHint("Each record's skip.detail says why; mend that, and run pvi and pvp again")
	}
	if t.violated == 0 {
		return nil
	}
	return fault.Unexpectedf("the expect rules failed for %s:\n  %s", result.Counted(t.violated, "URL"),
		strings.Join(t.violations, "\n  ")).
		WithHint("Each record's pvp.violation says how. Mend the firewall's policy, or the rules")
}

// overRatio applies the issue-ratio rule.
func (t *tally) overRatio(ratio float64, knowsCA bool) *fault.Refusal {
	if t.replayable == 0 || float64(t.issues)/float64(t.replayable) <= ratio {
		return nil
	}
	remedy := "Each record's pvp.evidence says what happened. Fix the firewall or the path and run pvp again, " +
		"or accept more with --issue-ratio."
	if t.unverified != "" && !knowsCA {
		remedy = "The firewall's certificates cannot be verified: set --dut-ca FILE, or dut.ca in the config, " +
			"and run pvp again."
	}
	return &fault.Refusal{
		Gate: "issue-ratio",
		Figures: fmt.Sprintf("%d of %s tested had issues (%.1f%%), over the limit of %.4g%%",
			t.issues, result.Counted(t.replayable, "URL"), 100*float64(t.issues)/float64(t.replayable), 100*ratio),
		Hint: remedy,
	}
}
