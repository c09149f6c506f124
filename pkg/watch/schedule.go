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

// turn says when an origin is sampled during the load.
type turn struct {
	first, every time.Duration
	samples      int
}

// schedule returns the turn of each member of the panel. With no interval given, the origins in the
// expected mode take turns at one handshake a step, since only they show that the firewall has left
// that mode. No origin waits longer than the default interval.
func (t *Test) schedule() []turn {
	interval, n := t.Interval.Duration(), len(t.panel)
	expected := len(slices.DeleteFunc(slices.Clone(t.panel), func(m *member) bool { return m.want != t.Expect }))
	turns, position := make([]turn, n), 0
	for i, m := range t.panel {
		switch {
		case t.IntervalGiven:
			first := min(interval, time.Second) * time.Duration(n+i) / time.Duration(2*n)
			turns[i] = turn{first, interval, min(tries, t.share())}
		case m.want == t.Expect:
			turns[i] = inRotation(position, expected, interval)
			position++
		default:
			turns[i] = inRotation(i, n, interval)
		}
	}
	return turns
}

func inRotation(position, of int, longest time.Duration) turn {
	every := min(defaultStep*time.Duration(of), longest)
	return turn{firstSample + every*time.Duration(position)/time.Duration(of), every, 1}
}

// gaps measures the longest time between two completed handshakes.
type gaps struct {
	last    time.Time
	longest time.Duration
}

// mark ends a gap. Those before the load hide nothing of it, and do not count.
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
		Hosts: len(t.panel), Samples: t.samples,
		LongestGapSeconds: t.longest(t.witnessed).Seconds(), LongestHostGapSeconds: t.LongestHostGap().Seconds(),
	}
}

// LongestHostGap is the longest time that could hide a change of mode on one origin alone.
func (t *Test) LongestHostGap() (longest time.Duration) {
	for _, m := range t.panel {
		longest = max(longest, t.longest(m.gaps))
	}
	return longest
}

// longest also counts a gap that was still open when the load ended.
func (t *Test) longest(g gaps) time.Duration {
	g.mark(t.loadEnded, true)
	return g.longest.Round(10 * time.Millisecond)
}
