package pvp

import (
	"pure.example/pure/pkg/expect"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/summary"
)

// ruleUse follows which expect rules a run has put to the test.
type ruleUse struct {
	rules  expect.Rules
	tested []bool
	counts []record.UntestedRule
}

func newRuleUse(rules expect.Rules) *ruleUse {
	u := &ruleUse{rules: rules, tested: make([]bool, len(rules))}
	for i, rule := range rules {
		u.counts = append(u.counts, record.UntestedRule{Number: i + 1, Rule: rule.String()})
	}
	return u
}

func (u *ruleUse) add(r *record.Record) {
	for i, rule := range u.rules {
		switch {
		case u.tested[i]:
		case r.PVP.Tested() && rule.TestedBy(r, expect.Of(r.PVP)):
			u.tested[i] = true
		case !rule.Matches(r, r.Host):
		case summary.Withheld(r):
			u.counts[i].Withheld++
		default:
			u.counts[i].Untested++
		}
	}
}

func (u *ruleUse) untested() (rules []record.UntestedRule) {
	for i, tested := range u.tested {
		if !tested {
			rules = append(rules, u.counts[i])
		}
	}
	return rules
}
