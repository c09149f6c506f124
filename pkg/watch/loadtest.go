package watch

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/verbose"
)

const (
	// offlineShare lets one in this many origins be offline at a time, since real sites come and go.
	offlineShare = 10
	// maxTimeline is where the timeline stops taking the ordinary samples of all but one origin.
	maxTimeline = 20000
	retryPause  = 200 * time.Millisecond
)

// Test watches the origins of a plan before, during and after its load.
type Test struct {
	*Prober
	Isolated bool // the bench is isolated, so a persona that answers is a violation

	origins  []*watchedOrigin
	byOrigin map[string]*watchedOrigin

	mu          sync.Mutex
	timeline    []record.Sample
	invalid     string // the first violation
	unproven    string // the first time that samples were missing
	lastOffline string // the last sample with no handshake
	advised     string // how to classify an unknown issuer
	hint        string // for invalid, where it has one of its own
	finished    bool

	samples      int
	expectedGaps gaps // between the handshakes of all origins in the expected mode
	loadEnded    time.Time
}

// NewTest returns a test with no origin yet. Unless told otherwise, it expects decryption.
func (p Prober) NewTest() *Test {
	p.Expect = cmp.Or(p.Expect, record.ModeActive)
	return &Test{Prober: &p, byOrigin: map[string]*watchedOrigin{}}
}

// Before picks the origins among the hosts that may be contacted, and fails unless the test can be valid.
func (t *Test) Before(ctx context.Context, allowed func(host string) bool) error {
	t.origins = slices.DeleteFunc(t.origins, func(o *watchedOrigin) bool { return !allowed(o.Host) })
	t.origins = choose(t.origins, t.MaxHosts, t.Expect)
	t.byOrigin = nil
	verbose.Log("watch origins", "origins", len(t.origins), "expect", t.Expect)
	if len(t.origins) == 0 {
		t.unproven = "the plan has no https host to sample"
		return t.err()
	}
	t.round(ctx, record.PhaseBefore)
	if ctx.Err() != nil {
		return nil
	}
	// An origin that neither pvp nor this round has reached has no known mode, so it is dropped.
	t.origins = slices.DeleteFunc(t.origins, func(o *watchedOrigin) bool { return o.offline && !o.recorded })
	if len(t.origins) > 0 && !slices.ContainsFunc(t.origins, func(o *watchedOrigin) bool { return o.want == t.Expect }) {
		if first := t.origins[0]; t.invalid == "" {
			t.invalid = fmt.Sprintf("no host of the plan is %s: %s is %s", t.Expect, first.name(), first.want)
			t.hint = "Fix the firewall's policy, or say what the test is for with --expect"
		}
	}
	t.checkCoverage(record.PhaseBefore)
	return t.err()
}

// During samples each origin on its schedule until ctx ends, and returns at the first violation. Each
// origin has its own timer, so that one which does not answer delays no other.
func (t *Test) During(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	for i, sampling := range t.schedule() {
		o := t.origins[i]
		group.Go(func() error {
			next := time.NewTimer(sampling.first)
			defer next.Stop()
			for {
				select {
				case <-next.C:
				case <-ctx.Done():
					return nil
				}
				next.Reset(sampling.every)
				if err := t.check(ctx, o, record.PhaseDuring, sampling.samples); err != nil {
					return err
				}
				t.checkCoverage(record.PhaseDuring)
			}
		})
	}
	err := group.Wait()
	t.loadEnded = time.Now()
	return err
}

// After takes the last samples, and returns an error unless the whole test was valid.
func (t *Test) After(ctx context.Context) error {
	t.round(ctx, record.PhaseAfter)
	if ctx.Err() == nil {
		t.checkCoverage(record.PhaseAfter)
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
	case t.unproven != "" || !t.finished:
		return record.TestUnproven, t.unproven, t.timeline
	}
	return record.TestValid, "", t.timeline
}

func (t *Test) err() error {
	switch {
	case t.invalid != "":
		hint := strings.TrimSpace(t.hint + "\n" + t.advised)
		return fault.Unexpectedf("the test is invalid: %s", t.invalid).
			WithHint("%s", cmp.Or(hint, "Find what changed on the firewall or the bench, then run the test again"))
	case t.unproven != "":
		return fault.Unexpectedf("the test is unproven: %s", t.unproven).
			WithHint("Check the path through the firewall with pure probe-decrypt, then run pure pvp again")
	}
	return nil
}

// samplesPerOrigin spreads the handshakes of one verdict over the origins.
func (t *Test) samplesPerOrigin() int { return (t.Samples + len(t.origins) - 1) / len(t.origins) }

// round checks every origin, up to the first violation.
func (t *Test) round(ctx context.Context, phase string) {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(t.Concurrency)
	for _, o := range t.origins {
		group.Go(func() error { return t.check(ctx, o, phase, max(maxTries, t.samplesPerOrigin())) })
	}
	_ = group.Wait() // the violation is in t.invalid
}

// check takes n samples of an origin, and returns an error for a violation.
func (t *Test) check(ctx context.Context, o *watchedOrigin, phase string, n int) error {
	client, answered := t.Client.WithEmptyDNSCache(), 0
	for failed := 0; answered < n && failed < maxTries; {
		d, _ := t.sample(ctx, client, o.target)
		if d.Mode == record.ModeOffline && ctx.Err() != nil {
			return nil
		}
		if err := t.addSample(o, phase, &d); err != nil {
			return err
		}
		if d.Mode != record.ModeOffline {
			answered++
			continue
		}
		failed++
		if failed < maxTries {
			client = client.WithEmptyDNSCache()
			time.Sleep(retryPause)
		}
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	o.offline = answered == 0
	return nil
}

// addSample puts a sample into the timeline, and returns an error for a violation.
func (t *Test) addSample(o *watchedOrigin, phase string, d *record.Decrypt) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if o.want == "" && d.Mode != record.ModeOffline {
		o.want = d.Mode
	}
	if len(t.timeline) < maxTimeline || phase != record.PhaseDuring || d.Mode != o.want || o == t.origins[0] {
		t.timeline = append(t.timeline,
			record.Sample{At: d.At, Phase: phase, Host: o.name(), Mode: d.Mode, Want: o.want, Basis: d.Basis, Issuer: d.Issuer})
	}
	t.samples++
	if d.Mode != record.ModeOffline {
		now, counts := time.Now(), phase != record.PhaseBefore
		o.gaps.mark(now, counts)
		if o.want == t.Expect {
			t.expectedGaps.mark(now, counts)
		}
	}
	t.advised = cmp.Or(t.advised, t.advice(d))
	var violation string
	switch {
	case t.Isolated && isPersona(d):
		violation = fmt.Sprintf("%s the load, %s led to a persona: %s", phase, o.name(), d.Failure.Detail)
	case d.Mode == record.ModeOffline:
		t.lastOffline = o.name() + " is " + describe(d)
		return nil
	case d.Mode != o.want:
		violation = fmt.Sprintf("%s the load, %s should be %s, and is %s", phase, o.name(), o.want, describe(d))
	default:
		return nil
	}
	t.invalid = cmp.Or(t.invalid, violation)
	return t.err()
}

// checkCoverage makes the test unproven if too few origins answer, or none in the expected mode.
func (t *Test) checkCoverage(phase string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	offline, expectedAnswers := 0, false
	for _, o := range t.origins {
		if o.offline {
			offline++
		}
		expectedAnswers = expectedAnswers || !o.offline && o.want == t.Expect
	}
	switch {
	case t.unproven != "":
	case len(t.origins) == 0:
		t.unproven = "no host of the plan completed a handshake: " + t.lastOffline
	case !expectedAnswers || offline*offlineShare > len(t.origins):
		t.unproven = fmt.Sprintf("%s the load, %d of %d hosts completed no handshake: %s", phase, offline, len(t.origins),
			t.lastOffline)
	}
}
