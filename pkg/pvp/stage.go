package pvp

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"pure.example/pure/pkg/browser"
	"pure.example/pure/pkg/check"
	"pure.example/pure/pkg/expect"
	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/fetch"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/summary"
)

// The audit flags of the stage.
const (
	FlagIssueRatioRaised = "issue-ratio-raised"
	FlagNoBaseline       = "no-baseline"
	FlagNoFirewall       = "no-firewall-seen"
)

const (
	// startHold is a few times what a software firewall spends on a decrypted connection.
	startHold = 25 * time.Millisecond
	// firstWorkers is how many visits are in flight until the firewall has shown that it keeps up.
	firstWorkers = 16
)

// Tools is what the stage works with.
type Tools struct {
	Client  *fetch.Client
	Browser *browser.Browser
	Control *fetch.Client // the baseline's path, for asking a site again; may be nil
	Direct  *fetch.Client // the same, or the default route, for the pairs that confirm a delay; may be nil
	Expect  expect.Rules

	// PartialInput is set where the records are only some of those that Expect is about, as in a shard.
	// It is then no failure that they test no rule.
	PartialInput bool

	Summary       *summary.Builder            // is given every record
	UntestedRules func([]record.UntestedRule) // is called once the run is whole; may be nil
}

// stage is one run.
type stage struct {
	Options
	Tools
	run       *record.Run
	pages     *check.Pages
	hellos    sync.Map // by origin: whether only a small ClientHello passes
	speed     fetch.Speed
	shared    sharedPages
	confirmer confirmer
	noBrowser atomic.Pointer[error]
}

// New returns the stage.
func New(o Options, t Tools) (record.Stage, error) {
	rules, err := t.Expect.Parse()
	t.Expect, err = rules, cmp.Or(o.Check(), err)
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context, in record.Stream, run *record.Run) record.Stream {
		t.Client.Begin(run)
		if o.NoBaseline {
			run.Flag(FlagNoBaseline)
		}
		if o.IssueRatio > Defaults().IssueRatio && !o.Thorough {
			run.Flag(FlagIssueRatioRaised)
		}
		s := &stage{Options: o, Tools: t, run: run, confirmer: confirmer{turns: fetch.NewTurns()}}
		in = record.Tap(in, func(*record.Record) { s.speed.URLs++ }) // the survey reads them all first
		s.pages, in = check.PickPages(in, o.Pages, loadedWhole)
		pace := fetch.Pace{
			Workers: o.Concurrency, FirstWorkers: firstWorkers, MaxStarting: 1, Hold: startHold,
			Speed: &s.speed, Client: t.Client,
		}
		return s.conclude(ctx, fetch.Each(ctx, t.Client.Survey(in), pace, s.begin, s.testRecord))
	}, nil
}

// conclude holds all records back until the issue ratio is known, since it can skip them all.
func (s *stage) conclude(ctx context.Context, in record.Stream) record.Stream {
	return func(yield func(*record.Record, error) bool) {
		spool, err := record.NewSpool()
		if err != nil {
			yield(nil, err)
			return
		}
		defer spool.Close()
		stopped := record.Each(in, func(r *record.Record) error {
			waits := s.shared.add(r)
			if waits {
				return spool.Add(r)
			}
			return errors.Join(s.Summary.Add(r), spool.Add(r))
		})
		s.Client.Close() // kept connections may hold the files that storing the run needs
		stopped = cmp.Or(stopped, s.summariseWaiting(spool))
		var refusal *fault.Refusal
		if stopped == nil {
			refusal, stopped = s.closeRun(spool)
		}
		if stopped != nil && ctx.Err() == nil { // only after an interrupt is what was finished worth keeping
			yield(nil, stopped)
			return
		}
		for r, err := range s.withPortals(spool.All()) {
			if err == nil && r.PVP != nil && r.PVP.Outcome != record.OutcomeBlocked {
				s.Client.Advise(&r.PVP.Visit, s.run)
			}
			if err == nil && refusal != nil {
				r.SetSkip(record.StagePVP, record.ReasonIssueRatio, refusal.Figures)
			}
			if !yield(r, err) {
				return
			}
		}
		if stopped != nil {
			yield(nil, stopped)
		}
	}
}

// withPortals marks the records that a portal or a shared page answered, which only the whole run can show.
func (s *stage) withPortals(in record.Stream) record.Stream {
	return record.Tap(in, func(r *record.Record) {
		s.markSharedPage(r)
		if f, found := s.Summary.Portal(r); found {
			r.PVP.Findings = append(r.PVP.Findings, f)
		}
	})
}

// closeRun reports on the whole run and sets its exit. It returns the issue ratio's refusal, if any.
func (s *stage) closeRun(checked *record.Spool) (*fault.Refusal, error) {
	var t tally
	var path fetch.PathTally
	rules := newRuleUse(s.Expect)
	err := record.Each(s.withPortals(checked.All()), func(r *record.Record) error {
		t.add(r, s.run)
		rules.add(r)
		if r.PVP != nil {
			path.Add(&r.PVP.Visit)
		}
		return nil
	})
	err = cmp.Or(err, path.Err())
	if err != nil {
		return nil, err
	}
	t.report(s.run)
	if s.UntestedRules != nil {
		s.UntestedRules(rules.untested())
	}
	if t.tested > 0 && !s.Summary.FirewallSeen() {
		s.run.Flag(FlagNoFirewall)
	}
	if why := s.noBrowser.Load(); why != nil {
		browser.NoteUntried(s.run, t.untried, *why)
	}
	failure := t.ruleFailure(len(s.Expect) > 0 && !s.PartialInput)
	refusal := t.overRatio(s.IssueRatio, s.Client.Classifier.KnowsDUT())
	if refusal != nil {
		failure = errors.Join(failure, refusal)
	}
	s.run.Conclude(failure)
	return refusal, nil
}
