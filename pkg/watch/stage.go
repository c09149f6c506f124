package watch

import (
	"context"
	"sync"

	"pure.example/pure/pkg/fetch"
	"pure.example/pure/pkg/record"
)

// Stage gives each record the verdict of its first https origin. An origin is sampled for one record only.
func (p *Prober) Stage(ctx context.Context, in record.Stream, run *record.Run) record.Stream {
	if !p.Own {
		p.Client.Begin(run)
	}
	if p.AsksForPages() {
		in = p.Guarded.Survey(in)
	}
	var verdicts sync.Map
	sum := newSummary(p, run)
	visit := func(ctx context.Context, r *record.Record) error {
		targets := targetsOf(r)
		if len(targets) == 0 {
			run.Count("without TLS", 1)
			return nil
		}
		t := targets[0]
		once, _ := verdicts.LoadOrStore(t.HostPort(), sync.OnceValues(func() (record.Decrypt, error) {
			return p.verdict(ctx, r, t, &sum.pages)
		}))
		d, err := once.(func() (record.Decrypt, error))()
		if err == nil {
			p.attach(r, t, d)
		}
		return err
	}
	sampled := fetch.Each(ctx, in, fetch.Pace{Workers: p.Concurrency}, resetRecord, visit)
	return record.Then(record.Tap(sampled, sum.add), func() error {
		run.Conclude(sum.conclude())
		return nil
	})
}

// resetRecord removes what an earlier probe left, and reports whether the record may be sampled.
func resetRecord(r *record.Record) (bool, error) {
	r.Decrypt = nil
	if r.Skip != nil && r.Skip.By == record.StageProbe {
		r.Skip = nil
	}
	return r.Skip == nil, nil
}

func (p *Prober) attach(r *record.Record, t target, d record.Decrypt) {
	r.Decrypt = &d
	if f := d.Failure; f != nil && !p.Own && fetch.SafetyReason(f) != "" {
		r.SetSkip(record.StageProbe, fetch.SafetyReason(f), f.Detail)
	}
	p.judge(r, t.Host)
	if d.Violation == "" && p.Expect != "" && isPersona(&d) {
		d.Violation = d.Target + " led to a persona: " + d.Failure.Detail
	}
}

func isPersona(d *record.Decrypt) bool {
	return d.Failure != nil && d.Failure.Kind == record.KindPersona
}
