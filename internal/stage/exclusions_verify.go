package stage

import (
	"context"
	"errors"

	"pure.example/pure/internal/env"
	"pure.example/pure/internal/pipe"
	"pure.example/pure/internal/results"
	"pure.example/pure/pkg/exclusion"
	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/pvp"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/result"
)

// verifyExclusions tests, through the firewall, the list that the same records give.
func verifyExclusions(ctx context.Context, e *env.Env, files []string, t *exclusion.Target, o ExclusionOptions) error {
	if _, err := pipe.OpenOutput(e); err != nil {
		return err
	}
	if err := e.Store.Ready(); err != nil {
		return err
	}
	run := e.NewRun()
	var candidates exclusion.Candidates
	needs, err := readNeeds(ctx, e, run, files, candidates.Add)
	if err != nil {
		return err
	}
	entries, _ := needs.Entries()
	if len(entries) == 0 {
		return fault.Errorf("no host of these records needs an exclusion").
			WithHint("Give --verify the records that the list was written from")
	}
	loaded := entries
	if o.Widen {
		loaded = needs.Widen(entries, t)
	}
	checks := candidates.Checks(entries, loaded, t, o.Sample)
	if err := runChecks(ctx, e, run, checks); err != nil {
		return pipe.Failed(e, "exclusions", run, pipe.OrInterrupted(ctx, err))
	}
	verdict, reason := exclusion.Conclude(checks)
	var failure error
	if verdict != result.Pass {
		failure = fault.Unexpectedf("%s: %s", verdict, reason).
			WithHint("Check that the list is loaded and committed, and that its rule comes before the one that decrypts")
	}
	if err := e.Store.Append(pipe.AuditEntry(e, "exclusions", run, failure)); err != nil {
		return err
	}
	err = pipe.List(e, pipe.Each(checks), []string{"host", "want", "verdict", "detail"}, func(c exclusion.Check) []string {
		return []string{c.Host, string(c.Want), string(c.Verdict), c.Detail}
	})
	if failure == nil {
		e.Sayf("exclusions: PASS: %s", reason)
	}
	return errors.Join(err, failure)
}

// runChecks puts the checks' records through pvp, and judges each.
func runChecks(ctx context.Context, e *env.Env, run *record.Run, checks []exclusion.Check) error {
	o := pvpOptions(e.Config)
	o.NoBaseline, o.IssueRatio, o.Pages = true, 1, 0
	stage, stop, err := openPVP(e, o, pvp.Tools{Summary: results.NewSummary(e)})
	if err != nil {
		return err
	}
	defer stop()
	var records []*record.Record
	byKey := map[string][]*exclusion.Check{}
	for i := range checks {
		c := &checks[i]
		c.Verdict, c.Detail = result.Unproven, "not tried: a safety rule withholds it"
		if byKey[c.Record.Key] == nil {
			records = append(records, c.Record)
		}
		byKey[c.Record.Key] = append(byKey[c.Record.Key], c)
	}
	return record.Each(stage(ctx, record.Of(records...), run), func(r *record.Record) error {
		for _, c := range byKey[r.Key] {
			c.Judge(r)
		}
		return nil
	})
}
