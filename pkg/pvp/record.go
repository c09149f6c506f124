package pvp

import (
	"context"
	"errors"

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
	j, err := s.visitAndJudge(ctx, target)
	if err == nil {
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

	tools := check.Tools{Client: s.Client, Browser: s.Browser, Control: s.controlFor(target)}
	found, err := check.Run(ctx, tools, target, j.PVP)
	if err != nil {
		return err
	}
	if s.failsUnexpectedly(target, j.PVP) && !j.Has(result.SiteDown) {
		if err := s.refineCause(ctx, target, j); err != nil {
			return err
		}
	}
	s.applyExpect(target, j.PVP)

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
