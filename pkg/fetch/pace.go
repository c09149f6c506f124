package fetch

import (
	"slices"
	"time"
)

// Pace keeps visits from queueing for a processor, ours or the firewall's, which would be
// measured as latency. At most MaxStarting visits are in their first Hold. A visit that lasts longer
// is waiting for the network, and lets the next begin.
type Pace struct {
	Workers     int // visits in flight
	MaxStarting int // 0: no limit
	Hold        time.Duration
	Client      *Client // if set, a visit that finds a kept connection has a shorter Hold

	// If Speed is set, it multiplies the rate, and the visits in flight from FirstWorkers up to Workers.
	Speed        *Speed
	FirstWorkers int
}

const (
	warmShare = 8 // a request costs about an eighth of a handshake
	// A timer this late shows a busy machine, on which a slow visit may be waiting for the processor.
	lateTimer  = 2 * time.Millisecond
	maxOverlap = 3 // times MaxStarting
	maxStretch = 8 // times Hold
)

type startingVisit struct {
	job        *job
	until, end time.Time
}

type pacer struct {
	Pace
	starting []startingVisit
	timer    *time.Timer
	due      time.Time
}

func newPacer(p Pace) *pacer { return &pacer{Pace: p, timer: time.NewTimer(time.Hour)} }

// mayStart returns how many visits may be in their Hold. As the speed rises a few overlap, so that a firewall
// nearby has the next handshake at hand while we work on the last.
func (p *pacer) mayStart() int {
	rate, _ := p.Speed.Factors()
	return p.MaxStarting * min(int(rate), maxOverlap)
}

func (p *pacer) hold() time.Duration {
	rate, _ := p.Speed.Factors()
	return time.Duration(float64(p.Hold) * float64(min(int(rate), maxOverlap)) / rate)
}

// inFlight returns how many visits may run now.
func (p *pacer) inFlight() int {
	if p.Speed == nil {
		return p.Workers
	}
	_, factor := p.Speed.Factors()
	return min(p.Workers, int(float64(p.FirstWorkers)*factor))
}

// admit counts j as starting, if there is room.
func (p *pacer) admit(j *job) bool {
	if p.MaxStarting == 0 {
		return true
	}
	if len(p.starting) >= p.mayStart() {
		return false
	}
	now, hold := time.Now(), p.hold()
	if p.Client != nil && p.Client.hosts.warm(j.record.Host) {
		hold /= warmShare
	}
	p.starting = append(p.starting, startingVisit{j, now.Add(hold), now.Add(maxStretch * hold)})
	return true
}

func (p *pacer) release(j *job) {
	p.starting = slices.DeleteFunc(p.starting, func(v startingVisit) bool { return v.job == j })
}

// next returns a channel that is ready when the first Hold has passed. Call expire then.
func (p *pacer) next() <-chan time.Time {
	p.due = slices.MinFunc(p.starting, func(a, b startingVisit) int { return a.until.Compare(b.until) }).until
	p.timer.Reset(time.Until(p.due))
	return p.timer.C
}

// expire drops the visits whose Hold has passed, and extends it on a busy machine.
func (p *pacer) expire() {
	now := time.Now()
	for i, v := range p.starting {
		if now.Sub(p.due) > lateTimer && now.Before(v.end) {
			p.starting[i].until = now.Add(p.hold() / 2)
		}
	}
	p.starting = slices.DeleteFunc(p.starting, func(v startingVisit) bool { return !v.until.After(now) })
}
