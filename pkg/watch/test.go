package watch

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/record"
)

const (
	// silentShare lets one in so many origins be silent at a time: real sites come and go.
	silentShare = 10
	// maxTimeline is where the timeline stops taking the ordinary samples of all but one origin.
	maxTimeline = 20000
	retryPause  = 200 * time.Millisecond
)

// Test watches the origins of a plan before, during and after its load.
type Test struct {
	*Prober
	Isolated bool // so a persona that answers is a breach

	panel    []*member
	byOrigin map[string]*member

	mu       sync.Mutex
	timeline []record.Sample
	invalid  string // the first breach
	gap      string // the first time that samples were missing
	silence  string // the last sample with no handshake
	advised  string
	finished bool

	samples   int
	witnessed gaps // between the handshakes of all origins in the expected mode
	loadEnded time.Time
}

// NewTest returns a test with no origin yet. Unless told otherwise, it expects decryption.
func (p Prober) NewTest() *Test {
	p.Expect = cmp.Or(p.Expect, record.ModeActive)
	return &Test{Prober: &p, byOrigin: map[string]*member{}}
}

// Before picks the origins among the hosts that may be contacted, and fails unless the test can be valid.
func (t *Test) Before(ctx context.Context, allowed func(host string) bool) error {
	t.panel = choose(slices.DeleteFunc(t.panel, func(m *member) bool { return !allowed(m.Host) }), t.MaxHosts, t.Expect)
	if t.byOrigin = nil; len(t.panel) == 0 {
		t.gap = "the plan has no https host to sample"
		return t.err()
	}
	if t.round(ctx, record.PhaseBefore); ctx.Err() != nil {
		return nil
	}
	// Nothing vouched for these, so there is no mode for them to keep.
	t.panel = slices.DeleteFunc(t.panel, func(m *member) bool { return m.silent && !m.recorded })
	if len(t.panel) > 0 && !slices.ContainsFunc(t.panel, func(m *member) bool { return m.want == t.Expect }) {
		t.invalid = cmp.Or(t.invalid, fmt.Sprintf("no host of the plan is %s: %s is %s\nMend the firewall's policy, or say what the test is for with --expect",
			t.Expect, t.panel[0].name(), t.panel[0].want))
	}
	t.noteGap(record.PhaseBefore)
	return t.err()
}

// During samples each origin in its turn until ctx ends, and returns at the first breach.
// Each has a clock of its own, so that a silent one delays no other.
func (t *Test) During(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	for i, turn := range t.schedule() {
		m := t.panel[i]
		group.Go(func() error {
			next := time.NewTimer(turn.first)
			defer next.Stop()
			for {
				select {
				case <-next.C:
				case <-ctx.Done():
					return nil
				}
				next.Reset(turn.every)
				if err := t.check(ctx, m, record.PhaseDuring, turn.samples); err != nil {
					return err
				}
				t.noteGap(record.PhaseDuring)
			}
		})
	}
	err := group.Wait()
	t.loadEnded = time.Now()
	return err
}

// After takes the last samples, and returns an error unless the whole test was valid.
func (t *Test) After(ctx context.Context) error {
	if t.round(ctx, record.PhaseAfter); ctx.Err() == nil {
		t.noteGap(record.PhaseAfter)
		t.finished = true
	}
	return t.err()
}

// Result returns the verdict, why it is not valid, and the timeline.
func (t *Test) Result() (verdict, reason string, timeline []record.Sample) {
	slices.SortStableFunc(t.timeline, func(a, b record.Sample) int { return a.At.Compare(b.At) })
	switch {
	case t.invalid != "":
		return record.TestInvalid, t.invalid, t.timeline
	case t.gap != "" || !t.finished:
		return record.TestUnproven, t.gap, t.timeline
	}
	return record.TestValid, "", t.timeline
}

func (t *Test) err() error {
	advice := ""
	if t.advised != "" {
		advice = "\n" + t.advised
	}
	switch {
	case t.invalid != "":
		return fault.Unexpectedf("the test is invalid: %s%s", t.invalid, advice)
	case t.gap != "":
		return fault.Unexpectedf("the test is unproven: %s", t.gap).
			WithHint("Check the path through the firewall with pure probe-decrypt, then run pure pvp again")
	}
	return nil
}

// share spreads the handshakes of one verdict over the origins.
func (t *Test) share() int { return (t.Samples + len(t.panel) - 1) / len(t.panel) }

// round checks every origin, up to the first breach.
func (t *Test) round(ctx context.Context, phase string) {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(t.Concurrency)
	for _, m := range t.panel {
		group.Go(func() error { return t.check(ctx, m, phase, max(tries, t.share())) })
	}
	_ = group.Wait() // the breach is in t.invalid
}

// check takes n samples of an origin, and returns an error for a breach.
func (t *Test) check(ctx context.Context, m *member, phase string, n int) error {
	client, answered := t.Client.WithEmptyDNSCache(), 0
	for failed := 0; answered < n && failed < tries; {
		d, _ := t.sample(ctx, client, m.target)
		if d.Mode == record.ModeOffline && ctx.Err() != nil {
			return nil
		}
		if err := t.note(m, phase, &d); err != nil {
			return err
		}
		if d.Mode != record.ModeOffline {
			answered++
		} else if failed++; failed < tries {
			client = client.WithEmptyDNSCache()
			time.Sleep(retryPause)
		}
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	m.silent = answered == 0
	return nil
}

// note puts a sample into the timeline, and returns an error for a breach.
func (t *Test) note(m *member, phase string, d *record.Decrypt) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if m.want == "" && d.Mode != record.ModeOffline {
		m.want = d.Mode
	}
	if len(t.timeline) < maxTimeline || phase != record.PhaseDuring || d.Mode != m.want || m == t.panel[0] {
		t.timeline = append(t.timeline, record.Sample{At: d.At, Phase: phase, Host: m.name(), Mode: d.Mode, Want: m.want, Basis: d.Basis, Issuer: d.Issuer})
	}
	t.samples++
	if d.Mode != record.ModeOffline {
		now, counts := time.Now(), phase != record.PhaseBefore
		m.gaps.mark(now, counts)
		if m.want == t.Expect {
			t.witnessed.mark(now, counts)
		}
	}
	t.advised = cmp.Or(t.advised, t.advice(d))
	var breach string
	switch {
	case t.Isolated && isPersona(d):
		breach = fmt.Sprintf("%s the load, %s led to a persona: %s", phase, m.name(), d.Failure.Detail)
	case d.Mode == record.ModeOffline:
		t.silence = m.name() + " is " + describe(d)
		return nil
	case d.Mode != m.want:
		breach = fmt.Sprintf("%s the load, %s should be %s, and is %s", phase, m.name(), m.want, describe(d))
	default:
		return nil
	}
	t.invalid = cmp.Or(t.invalid, breach)
	return t.err()
}

// noteGap remembers if too few origins answer, or none that shows the expected mode.
func (t *Test) noteGap(phase string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	silent, witness := 0, false
	for _, m := range t.panel {
		if m.silent {
			silent++
		}
		witness = witness || !m.silent && m.want == t.Expect
	}
	switch {
	case t.gap != "":
	case len(t.panel) == 0:
		t.gap = "no host of the plan completed a handshake: " + t.silence
	case !witness || silent*silentShare > len(t.panel):
		t.gap = fmt.Sprintf("%s the load, %d of %d hosts completed no handshake: %s", phase, silent, len(t.panel), t.silence)
	}
}

// name is the host, with its port unless that is 443.
func (t target) name() string {
	if t.Port == "" {
		return t.Host
	}
	return t.HostPort()
}
