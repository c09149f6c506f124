package watch

import (
	"slices"
	"time"

	"pure.example/pure/pkg/result"
)

const (
	// defaultStep is the time between two handshakes of a test. It leaves a slow one room within 2 s.
	defaultStep = 1800 * time.Millisecond
	// firstSample is early, for a test that is shorter than a step.
	firstSample = 500 * time.Millisecond
)

// sampling says when an origin is sampled during the load.
type sampling struct {
	first, every time.Duration
	samples      int
}

// schedule says when each origin is sampled. With no interval given, the origins in the expected mode take
// turns at one handshake a step, since only they can show that the firewall has left that mode. No origin
// waits longer than the default interval.
func (t *Test) schedule() []sampling {
	interval, n := t.Interval.Duration(), len(t.origins)
	expected := len(slices.DeleteFunc(slices.Clone(t.origins), func(o *watchedOrigin) bool { return o.want != t.Expect }))
	samplings, position := make([]sampling, n), 0
	for i, o := range t.origins {
		switch {
		case t.IntervalGiven:
			first := min(interval, time.Second) * time.Duration(n+i) / time.Duration(2*n)
			samplings[i] = sampling{first, interval, min(maxTries, t.samplesPerOrigin())}
		case o.want == t.Expect:
			samplings[i] = inRotation(position, expected, interval)
			position++
		default:
			samplings[i] = inRotation(i, n, interval)
		}
	}
	return samplings
}

func inRotation(position, of int, longest time.Duration) sampling {
	every := min(defaultStep*time.Duration(of), longest)
	return sampling{firstSample + every*time.Duration(position)/time.Duration(of), every, 1}
}

// gaps measures the longest time between two completed handshakes.
type gaps struct {
	last    time.Time
	longest time.Duration
}

// mark ends a gap. A gap before the load does not count, since it can hide no change during the test.
func (g *gaps) mark(now time.Time, counts bool) {
	if counts && !g.last.IsZero() {
		g.longest = max(g.longest, now.Sub(g.last))
	}
	g.last = now
}

// Watch says how closely the load was watched. It is nil if the load never started.
func (t *Test) Watch() *result.Watch {
	if t.loadEnded.IsZero() {
		return nil
	}
	return &result.Watch{
		Hosts: len(t.origins), Samples: t.samples,
		LongestGapSeconds: t.longest(t.expectedGaps).Seconds(), LongestHostGapSeconds: t.LongestHostGap().Seconds(),
	}
}

// LongestHostGap is the longest time that could hide a change of mode on one origin alone.
func (t *Test) LongestHostGap() (longest time.Duration) {
	for _, o := range t.origins {
		longest = max(longest, t.longest(o.gaps))
	}
	return longest
}

// longest also counts a gap that was still open when the load ended.
func (t *Test) longest(g gaps) time.Duration {
	g.mark(t.loadEnded, true)
	return g.longest.Round(10 * time.Millisecond)
}
