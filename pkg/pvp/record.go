package pvp

import (
	"context"
	"errors"
	"slices"

	"pure.example/pure/pkg/browser"
	"pure.example/pure/pkg/check"
	"pure.example/pure/pkg/expect"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/result"
	"pure.example/pure/pkg/verbose"
)

// testRecord finds out what the firewall does to a record's URL. It is the whole way of a record through pvp.
func (s *stage) testRecord(ctx context.Context, r *record.Record) error {
	target := r
	if neverAllowed(r) {
		target = bareOrigin(r)
	}
	j, err := s.visitAndJudge(ctx, target, true)
	if err == nil {
		s.noteDelay(j.PVP)
		j, err = s.retry(ctx, target, j)
	}
	if errors.Is(err, browser.ErrUnavailable) {
		s.noBrowser.Store(&err)
		r.SetSkip(record.StagePVP, record.ReasonNoBrowser, "the baseline needed a browser")
		return nil
	} else if err != nil {
		return err
	}

	if !s.Client.Classifier.KnowsDUT() && resignedByUnknownCA(target.Baseline(), j.PVP) {
		j.Evidence = "the site's certificate is bad, and whether clients trust its stand-in needs --dut-ca"
		setUntested(j.PVP)
	}

	found, err := s.runChecks(ctx, target, j)
	if err != nil {
		return err
	}
	if s.failsUnexpectedly(target, j.PVP) && !j.Has(result.SiteDown) {
		if err := s.refineCause(ctx, target, j); err != nil {
			return err
		}
	}
	s.applyExpect(target, j.PVP)
	if j.Expected && j.ExplainedByCheck() {
		found = slices.DeleteFunc(found, func(f record.Finding) bool { return f.ID == j.Cause })
	}

	if !j.Has(result.SiteDown) {
		j.Findings = append(j.OutcomeFindings(), found...)
	}
	r.PVP = j.PVP
	if j.skipReason != "" {
		r.SetSkip(record.StagePVP, j.skipReason, j.Evidence)
	}
	if verbose.On() {
		verbose.Log("outcome", "url", j.FinalURL, "outcome", j.Outcome, "decrypt", j.Decrypt, "cause", j.Cause,
			"tested", j.Tested(), "expected", j.Expected, "findings", len(j.Findings))
	}
	return nil
}

// loadedWhole reports whether the record's baseline loaded its page whole.
func loadedWhole(r *record.Record) bool {
	_, loaded := check.PageLoadOf(r.Baseline())
	return loaded
}

// runChecks returns the findings of the table of checks. One of them may change the outcome.
func (s *stage) runChecks(ctx context.Context, r *record.Record, j *judged) ([]record.Finding, error) {
	before := j.Outcome
	found, err := check.Run(ctx, check.Tools{
		Client: s.Client, Browser: s.Browser, Control: s.controlFor(r), Run: s.run, Body: j.body,
		Thorough: s.Thorough, Page: !neverAllowed(r) && (s.Thorough || s.pages.Has(r)),
		MeantToFail: func(host string) bool {
			return s.Expect.Outcome(&record.Record{Host: host}, host) == record.OutcomeBlocked
		},
	}, r, j.PVP)
	if j.Outcome != before {
		j.skipReason = string(j.Outcome)
	}
	return found, err
}

// failsUnexpectedly reports whether p is a failure that no expect rule intends.
func (s *stage) failsUnexpectedly(r *record.Record, p *record.PVP) bool {
	return p.Failed() && (!p.Tested() || !s.Expect.Check(r, expect.Of(p)).Outcome)
}

// applyExpect writes into p what the expect rules make of it.
func (s *stage) applyExpect(r *record.Record, p *record.PVP) {
	if !p.Tested() {
		return
	}
	f := s.Expect.Check(r, expect.Of(p))
	p.Violation, p.Expected = f.Violation, f.Outcome || f.Bypass && p.Outcome == record.OutcomeOK
	if p.TestOnly && p.Outcome != record.OutcomeOK && p.Cause == "" { // a bad certificate, rightly refused
		p.Violation = ""
	}
	if f.Outcome {
		p.Issue, p.Remedy, p.Exclude = false, "", ""
	}
}
