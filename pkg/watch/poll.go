package watch

import (
	"context"
	"time"

	"golang.org/x/sync/errgroup"

	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/record"
)

// Poller samples the same origins without end.
type Poller struct {
	*Prober
	Metrics *Metrics // may be nil
	Warn    func(text string)

	origins []*polled
}

type polled struct {
	target
	record record.Record
	latest record.Decrypt
	advice string
}

// NewPoller takes the first https origin of each record that is not skipped.
func (p *Prober) NewPoller(in record.Stream) (*Poller, error) {
	w, seen := &Poller{Prober: p}, map[string]bool{}
	if p.AsksForPages() {
		in = p.Guarded.Survey(in)
	}
	for r, err := range in {
		if err != nil {
			return nil, err
		}
		wanted, _ := resetRecord(r)
		targets := targetsOf(r)
		if !wanted || len(targets) == 0 || seen[targets[0].HostPort()] {
			continue
		}
		seen[targets[0].HostPort()] = true
		if len(seen) > p.MaxHosts {
			return nil, fault.Usagef("more than %d origins to watch", p.MaxHosts).
				WithHint("Give fewer, or raise probe.max_hosts")
		}
		w.origins = append(w.origins, &polled{target: targets[0], record: *r})
	}
	if len(w.origins) == 0 {
		return nil, fault.Errorf("nothing to watch").WithHint("Give https URLs that are not skipped")
	}
	return w, nil
}

// MaxRoundTime is the longest that a round and the wait for it can take.
func (p *Poller) MaxRoundTime() time.Duration {
	phases := 5 // DNS, connect, CONNECT, TLS and a request
	if p.AsksForPages() {
		phases *= 1 + pageTries
	}
	waves := (len(p.origins) + p.Concurrency - 1) / p.Concurrency
	return p.Interval.Duration() + time.Duration(phases*waves)*p.Timeout
}

// Run emits one record a sample until ctx ends or, with Expect, until one is not as expected.
// A firewall that is down gives offline samples, and no error.
func (p *Poller) Run(ctx context.Context, emit func(*record.Record) error) error {
	ticker := time.NewTicker(p.Interval.Duration())
	defer ticker.Stop()
	for {
		round, pages := *p.Prober, new(portalDetector)
		round.Client, round.Guarded = p.Client.WithEmptyDNSCache(), p.Guarded.WithEmptyDNSCache()
		var group errgroup.Group
		group.SetLimit(p.Concurrency)
		for _, o := range p.origins {
			group.Go(func() error {
				o.latest, _ = round.sample(ctx, round.Client, o.target)
				if err := round.checkPage(ctx, &o.record, o.target, &o.latest, pages); err != nil {
					turnOffline(&o.latest, err.Error())
				}
				return nil
			})
		}
		_ = group.Wait()
		if ctx.Err() != nil {
			return nil
		}
		for _, o := range p.origins {
			if err := p.report(o, emit); err != nil {
				return err
			}
		}
		if text := pages.portal(); text != "" {
			return fault.Unexpectedf("not as expected: %s", text).WithHint(hintPolicy)
		}
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return nil
		}
	}
}

func (p *Poller) report(o *polled, emit func(*record.Record) error) error {
	r := o.record
	p.attach(&r, o.target, o.latest)
	if p.Metrics != nil {
		p.Metrics.observe(r.Decrypt)
	}
	if text := p.advice(r.Decrypt); text != "" && text != o.advice {
		o.advice = text
		p.Warn(text)
	}
	err := emit(&r)
	if err != nil || p.Expect == "" || r.Decrypt.Violation == "" {
		return err
	}
	return fault.Unexpectedf("not as expected: %s", r.Decrypt.Violation).WithHint(hintPolicy)
}
