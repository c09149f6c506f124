package check

import (
	"cmp"
	"context"
	"net/http"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"pure.example/pure/pkg/fetch"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/result"
)

// Observe stores in v, a visit to r, the observation of each check that applies.
func Observe(ctx context.Context, t Tools, r *record.Record, v *record.Visit) error {
	for _, c := range All {
		if c.Observe == nil || !c.applies(t, r, v) {
			continue
		}
		seen, err := c.Observe(ctx, t, r, v)
		if err != nil {
			return err
		}
		if v.Checks == nil {
			v.Checks = map[string]jsontext.Value{}
		}
		v.Checks[c.ID], err = json.Marshal(seen, json.Deterministic(true))
		if err != nil {
			return err
		}
	}
	return nil
}

// Observation returns what the check with this id observed on a visit, which may be nil.
func Observation[T any](v *record.Visit, id string) (seen T, ok bool) {
	ok = v != nil && v.Checks[id] != nil && json.Unmarshal(v.Checks[id], &seen) == nil
	return seen, ok
}

// Lacks reports whether the stored baseline v of r lacks something that a visit with t would record.
func Lacks(t Tools, r *record.Record, v *record.Visit) bool {
	plainGET := v.Depth == fetch.DepthFetch && v.Status == http.StatusOK && v.Browser == nil
	if plainGET && v.Content == nil && v.Stream == nil || t.Thorough && v.Truncated {
		return true
	}
	return slices.ContainsFunc(All, func(c Check) bool {
		return c.Observe != nil && v.Checks[c.ID] == nil && c.applies(t, r, v)
	})
}

// Explains reports whether what went wrong on the visit v through the firewall is a check's to report.
func Explains(baseline, v *record.Visit) bool {
	return baseline != nil && slices.ContainsFunc(All, func(c Check) bool {
		return c.Explains != nil && c.Explains(baseline, v)
	})
}

// Measure writes the measured fields of a visit through the firewall that worked.
func Measure(pair record.Pair) {
	for _, c := range All {
		if c.Measure != nil {
			c.Measure(pair)
		}
	}
}

// Run makes the checks on p, the visit to r through the firewall. It notes them in p.Checked, and
// returns the findings that the record must list.
func Run(ctx context.Context, t Tools, r *record.Record, p *record.PVP) (found []record.Finding, err error) {
	t.Firewall, t.Deep = true, true
	if err := Observe(ctx, t, r, &p.Visit); err != nil {
		return nil, err
	}
	pair := record.Pair{Baseline: r.Baseline(), Firewall: p}
	for _, c := range All {
		// A baseline from before the check existed has nothing to compare with.
		unobserved := c.Observe != nil && !c.Standalone && pair.Baseline != nil && pair.Baseline.Checks[c.ID] == nil
		if c.Unlisted || unobserved || !c.applies(t, r, &p.Visit) {
			continue
		}
		if c.Measure == nil {
			p.Checked = append(p.Checked, c.ID)
		}
		if own := c.judge(pair); len(own) > 0 && (c.Confirm == nil || c.Confirm(ctx, t, r, pair)) {
			found = append(found, own...)
			c.takeOver(p, own[0])
		}
	}
	return found, context.Cause(ctx)
}

// takeOver makes a failing finding the cause of p, if the check does that.
func (c *Check) takeOver(p *record.PVP, f record.Finding) {
	if !c.TakesOver || f.Severity != result.SeverityFail || !p.Tested() || p.ExplainedByCheck() ||
		p.Outcome == record.OutcomeOK && c.Outcome == "" {
		return
	}
	p.Outcome, p.Issue = cmp.Or(c.Outcome, p.Outcome), !p.TestOnly
	p.Cause, p.Evidence, p.Remedy, p.Exclude = c.ID, f.Evidence, WordingOf(c.ID, f.Cause).Remedy, ""
	p.DeltaMS, p.Downgrades, p.Cached, p.Paired = nil, nil, false, false
	if c.Exclude {
		p.Exclude = p.LastHop().Host
	}
}

// Findings returns all findings of a record that has been through the firewall: those that it lists,
// and those that follow from its fields. Records of store format 1 list none.
func Findings(r *record.Record) []record.Finding {
	p := r.PVP
	found := slices.Clip(p.Findings)
	if len(found) == 0 {
		found = p.OutcomeFindings()
	}
	for _, c := range All {
		if c.Measure != nil && (c.Unlisted || len(p.Findings) == 0) {
			found = append(found, c.judge(record.Pair{Baseline: r.Baseline(), Firewall: p})...)
		}
	}
	return found
}

func (c *Check) applies(t Tools, r *record.Record, v *record.Visit) bool {
	return c.Applies == nil || c.Applies(t, r, v)
}

func (c *Check) judge(pair record.Pair) []record.Finding {
	found := c.Judge(pair)
	for i := range found {
		found[i].ID, found[i].Severity = c.ID, cmp.Or(found[i].Severity, c.Severity)
	}
	return found
}
