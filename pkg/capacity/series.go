package capacity

import (
	"context"
	"fmt"
	"math"
	"slices"

	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/origin"
	"pure.example/pure/pkg/result"
	"pure.example/pure/pkg/stats"
)

// referenceMargin is how much more than the lowest invalid load the test bed must carry by itself.
const referenceMargin = 1.2

// series is the steps of one traffic on one arm.
type series struct {
	*Test
	arm    *Arm
	asked  traffic
	search search
	idle   *result.Spread // the durations of the first valid step
}

func (t *Test) newSeries(arm *Arm, asked traffic) *series {
	return &series{Test: t, arm: arm, asked: asked}
}

// find searches for the limit, and checks it against a run without the firewall.
func (s *series) find(ctx context.Context, start float64) (limit result.Limit, referenced bool, err error) {
	s.search = search{start: stats.Round(start, 1), most: math.Floor(s.options.MaxRate*10) / 10}
	for rate, more := s.search.next(); more; rate, more = s.search.next() {
		step, err := s.step(ctx, rate)
		if err != nil {
			return result.Limit{Value: limit.Value, AtLeast: true, EndedBy: result.EndedEarly}, false, err
		}
		s.search.record(rate, step.Valid, step.Undecrypted > 0)
		switch {
		case !step.Valid:
			limit.EndedBy = step.EndedBy
		case s.asked.test == result.TestThroughput:
			limit.Value = step.Mbps
		default:
			limit.Value = rate
		}
	}
	if s.search.high == 0 {
		limit.EndedBy = result.EndedMaxRate
	}
	limit.AtLeast = slices.Contains([]string{result.EndedMaxRate, result.EndedGenerator, result.EndedDecrypted},
		limit.EndedBy)
	if limit.AtLeast || limit.EndedBy == result.EndedUndecrypted || s.Direct == nil {
		return limit, false, nil
	}
	reference := s.newSeries(s.Direct, s.asked)
	reference.idle = s.idle
	step, err := reference.step(ctx, min(stats.Round(s.search.high*referenceMargin, 1), s.search.most))
	switch {
	case err != nil:
		limit.AtLeast, limit.EndedBy = true, result.EndedEarly
	case !step.Valid:
		limit.AtLeast, limit.EndedBy = true, result.EndedTestBed
	}
	return limit, !limit.AtLeast, err
}

// step has one load made, judges it and keeps it.
func (s *series) step(ctx context.Context, rate float64) (result.LoadStep, error) {
	step := result.LoadStep{Test: s.asked.test, Path: s.arm.Name, ObjectBytes: s.asked.objectBytes(), Rate: rate}
	load := s.load(rate)
	s.Began(s.asked.String(), step)
	out, err := s.Generate(ctx, s.arm, load)
	f := readFigures(out, load)
	if load.Decrypted {
		s.noteUndecrypted(f.otherModeIdle)
	}
	judge(&step, load, f)
	switch {
	case step.Undecrypted > 0: // this counts however the step ended
	case err != nil:
		return step, err
	case f.runners == 0 || f.runners < int64(len(out.Logs)):
		return step, fault.Errorf("k6 ended without its summary: %s", complaint(out)).
			WithHint("Check that it is k6 1.0 or later, and has enough memory")
	case f.ready < f.runners:
		return step, fault.Errorf("k6 did not reach the origin on the %s path: %s", s.arm.Name, complaint(out)).
			WithHint("Check that the firewall has recovered, and that k6's routes lead through it as pure's do")
	}
	if step.Valid && s.idle == nil {
		s.idle = &step.DurationMS
	}
	s.capacity.Steps = append(s.capacity.Steps, step)
	s.Ended(s.asked.String(), step)
	return step, err
}

// noteUndecrypted charges connections that passed undecrypted between two steps to the firewall's last one.
func (t *Test) noteUndecrypted(connections int64) {
	for i, step := range slices.Backward(t.capacity.Steps) {
		if step.Path == result.PathFirewall {
			t.capacity.Steps[i].Undecrypted += connections
			return
		}
	}
	t.capacity.Undecrypted += connections
}

func (s *series) load(rate float64) *Load {
	m, first := s.method, s.asked.names[0].key
	l := &Load{
		Rate: rate, WarmUpMS: m.warmUp.Milliseconds(), SustainMS: m.step.Milliseconds(),
		SampleMS: m.sample.Milliseconds(), TimeoutMS: s.Timeout.Milliseconds(),
		Requests: s.asked.requests, Sizes: s.asked.sizes, names: s.asked.names,
		Host: s.Origin.host("KEY", "nNUMBER"), IdleHost: s.Origin.host(first, "n0"),
		Pass: s.Origin.pass(), Marker: s.Origin.marker(),
		StapleSeconds: int64(origin.StapleLife.Seconds()), Decrypted: s.arm.Decrypted,
	}
	if s.asked.test == result.TestMix { // no step finds its certificates cached by the one before
		l.Host = s.Origin.host("KEY", fmt.Sprintf("s%dnNUMBER", len(s.capacity.Steps)))
	}
	if !s.arm.Path.Proxied() { // k6 must dial the address that gave the proof
		l.Hosts = map[string]string{"*." + s.Origin.domain: s.arm.Address.String()}
	}
	l.MaxFailed = max(int64(math.Ceil(stats.Round(m.maxFailed*l.planned(), 6)))-1, 0)
	l.MaxSlow = int64(slowShare * l.planned() * float64(l.Requests))
	// k6 drops a connection when no VU is free, so there must be enough for the longest valid delay.
	openMS := float64(l.TimeoutMS) / 2
	if s.idle != nil {
		openMS = maxSlowdown + 2*s.idle.P95*float64(l.Requests)
		if m.limitsLatency {
			l.SlowMS = maxSlowdown + int64(s.idle.P95)
		}
	}
	runners := max(s.options.Runners, 1)
	l.VUs = min(int(rate*openMS/1000)+4*runners, maxVUs*runners)
	return l
}
