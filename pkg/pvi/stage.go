package pvi

import (
	"cmp"
	"context"
	"runtime"
	"time"

	"pure.example/pure/pkg/browser"
	"pure.example/pure/pkg/check"
	"pure.example/pure/pkg/fetch"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/verbose"
)

// FlagForced is the audit flag for a URL that was kept in spite of a bot defence or a login wall.
const FlagForced = "forced"

// startHold is several times the processor time of a visit.
const startHold = 8 * time.Millisecond

// Tools is what the stage works with.
type Tools struct {
	Client  *fetch.Client
	Browser *browser.Browser
	Visible map[string]bool // the keys of the URLs to force, besides records that say so
	Earlier *Earlier        // may be nil
}

// stage is one run.
type stage struct {
	Options
	Tools
	run          *record.Run
	request      fetch.Request
	browserTally browserTally
	pages        *check.Pages
}

// New returns the stage.
func New(o Options, t Tools) (record.Stage, error) {
	if err := o.Check(); err != nil {
		return nil, err
	}
	request := fetch.Request{Depth: o.Depth, WholeBody: o.Thorough}
	if o.Depth == DepthBrowser {
		request.Depth = fetch.DepthFetch
	} else {
		o.Pages = 0
	}
	return func(ctx context.Context, in record.Stream, run *record.Run) record.Stream {
		s := &stage{Options: o, Tools: t, run: run, request: request}
		t.Client.Begin(run)
		s.pages, in = check.PickPages(in, o.Pages, mayVisit)
		pace := fetch.Pace{Workers: o.Concurrency, MaxStarting: runtime.GOMAXPROCS(0) + 1, Hold: startHold, Client: t.Client}
		out := s.tally(fetch.Each(ctx, t.Client.Survey(in), pace, s.begin, s.visit))
		return func(yield func(*record.Record, error) bool) {
			defer t.Client.Close() // kept connections may hold the files that storing the run needs
			out(yield)
		}
	}, nil
}

// mayVisit reports whether no earlier stage has skipped the record.
func mayVisit(r *record.Record) bool { return r.Skip == nil || record.TraitsOf(r.Skip.By).Visits }

// checkTools returns what the checks get for a record.
func (s *stage) checkTools(r *record.Record, body []byte) check.Tools {
	return check.Tools{
		Client: s.Client, Browser: s.Browser, Run: s.run, Body: body,
		Deep: s.Thorough || s.Depth == DepthBrowser, Thorough: s.Thorough, Page: s.Thorough || s.pages.Has(r),
	}
}

func (s *stage) begin(r *record.Record) (visit bool, err error) {
	own := r.PVI
	wanted := r.Begin(record.StagePVI)
	if !wanted {
		return false, nil
	}
	old, err := s.reusable(r, own)
	if err != nil || old == nil {
		return true, err
	}
	s.run.Count("reused", 1)
	return false, s.conclude(r, old.Visit, old.Refused)
}

func (s *stage) visit(ctx context.Context, r *record.Record) error {
	res, err := s.Client.VisitRecord(ctx, r, s.request, s.run)
	if err == nil && transient(r, res) {
		res, err = s.retry(ctx, r, res)
	}
	if err == nil {
		err = firewallSeen(&res.Visit, s.Client.Classifier.OwnPattern())
	}
	var refused []string
	if err == nil && s.Depth == DepthBrowser && refusedAsBot(r, &res.Visit) {
		res, refused, err = s.escalate(ctx, r, res)
	}
	if err != nil {
		return err
	}
	if port := res.HTTP3Port(); port != 0 && Judge(r, res.Visit, true).Usable() {
		res.HTTP3, err = s.Client.HTTP3(ctx, res.LastHop().Host, port, nil, 1)
		if err != nil {
			return err
		}
	}
	if err := check.Observe(ctx, s.checkTools(r, res.Body), r, &res.Visit); err != nil {
		return err
	}
	return s.conclude(r, res.Visit, refused)
}

// retry visits a URL a second time. After a timeout it waits less: a request that was lost by chance
// is now answered at the usual speed, and a silent host costs little more than one timeout.
func (s *stage) retry(ctx context.Context, r *record.Record, first *fetch.Result) (*fetch.Result, error) {
	client := s.Client
	if first.Failure != nil && first.Failure.Kind == record.KindTimeout {
		client = client.WithShortTimeout()
	}
	verbose.Log("retry", "url", first.FinalURL, "status", first.Status)
	client.PrepareRetry(ctx, &first.Visit)
	res, err := client.VisitRecord(ctx, r, s.request, s.run)
	if err == nil {
		res.Tries = 2
	}
	return res, err
}

// conclude gives the record its verdict.
func (s *stage) conclude(r *record.Record, v record.Visit, refused []string) error {
	r.PVI = Judge(r, v, r.Force || s.Visible[r.Key])
	r.PVI.Refused = refused
	if verbose.On() {
		verbose.Log("baseline", "url", v.FinalURL, "verdict", r.PVI.Verdict, "reason", r.PVI.Reason, "taken", v.At)
	}
	if r.PVI.Forced {
		s.run.Flag(FlagForced)
	} else if r.PVI.Reason != "" {
		r.SetSkip(record.StagePVI, r.PVI.Reason, r.PVI.Detail)
	}
	s.Client.Advise(&v, s.run)
	if v.Page.Kind == record.PageFilterBlock {
		s.run.Notef("some URLs were answered by a firewall's block page: the site's own, or one on pvi's path")
	}
	return firewallSeen(&v, s.Client.Classifier.OwnPattern())
}

// tally counts the verdicts, and ends the stream if the run as a whole shows a firewall or a failed path.
func (s *stage) tally(in record.Stream) record.Stream {
	return func(yield func(*record.Record, error) bool) {
		var names vendorNames
		var path egressTally
		untrusted := 0
		for r, err := range in {
			if err == nil && r.PVI != nil {
				s.run.Count("verdict "+string(r.PVI.Verdict), 1)
				if f := r.PVI.Failure; f != nil && f.Kind == record.KindCertUntrusted {
					untrusted++
				}
				path.add(&r.PVI.Visit)
				names.add(&r.PVI.Visit)
				err = names.check(minHandshakes)
			}
			if err != nil {
				yield(nil, err)
				return
			}
			if !yield(r, nil) {
				return
			}
		}
		s.browserTally.report(s.run)
		if err := cmp.Or(names.check(1), path.check()); err != nil {
			yield(nil, err)
		} else if 2*untrusted > names.handshakes {
			s.run.Notef("most certificates have an unknown issuer: for a private CA of the sites, set --ca-file; " +
				"if a firewall decrypts this path, give pvi another way out")
		}
	}
}
