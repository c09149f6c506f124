package fetch

import (
	"slices"
	"time"
)

// Pace keeps visits from queueing for a processor, ours or the firewall's, which would be
// measured as latency. Only a few visits may be young. Where answers come at once, those few are
// all that run; a visit that outlives Hold is waiting for the network, and lets the next begin.
type Pace struct {
	Workers     int // visits in flight
	MaxStarting int // 0: no limit
	Hold        time.Duration
	Client      *Client // if set, a visit that finds a kept connection ages sooner
}

const (
	warmShare = 8 // a request costs about an eighth of a handshake
	// A timer this late shows a busy machine, on which a slow visit may be waiting for the processor.
	lateTimer  = 2 * time.Millisecond
	maxStretch = 8 // times Hold
)

type youth struct {
	job        *job
	until, end time.Time
}

type pacer struct {
	Pace
	young []youth
	timer *time.Timer
	due   time.Time
}

func newPacer(p Pace) *pacer { return &pacer{Pace: p, timer: time.NewTimer(time.Hour)} }

// admit counts j as young, if there is room.
func (p *pacer) admit(j *job) bool {
	if p.MaxStarting == 0 {
		return true
	}
	if len(p.young) == p.MaxStarting {
		return false
	}
	now, hold := time.Now(), p.Hold
	if p.Client != nil && p.Client.hosts.warm(j.record.Host) {
		hold /= warmShare
	}
	p.young = append(p.young, youth{j, now.Add(hold), now.Add(maxStretch * hold)})
	return true
}

func (p *pacer) release(j *job) {
	p.young = slices.DeleteFunc(p.young, func(y youth) bool { return y.job == j })
}

// next returns a channel that is ready when the first young visit has aged. Call woke then.
func (p *pacer) next() <-chan time.Time {
	p.due = slices.MinFunc(p.young, func(a, b youth) int { return a.until.Compare(b.until) }).until
	p.timer.Reset(time.Until(p.due))
	return p.timer.C
}

func (p *pacer) woke() {
	now := time.Now()
	for i, y := range p.young {
		if now.Sub(p.due) > lateTimer && now.Before(y.end) {
			p.young[i].until = now.Add(p.Hold / 2)
		}
	}
	p.young = slices.DeleteFunc(p.young, func(y youth) bool { return !y.until.After(now) })
}
