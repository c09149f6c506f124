package fetch

import (
	"sync"

	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/stats"
)

const (
	speedWindow = 16 // visits from which one decision is made
	maxSpeed    = 32
	// A list of so many URLs is done soon enough at the first rate, so its delays hold no queue of our own.
	shortList = 200
	// A median delay this far above the lowest shows no queue at all; or a queue that must go.
	noQueueMS, queueMS = 10, 30
	// A firewall that takes this long may be overloaded already.
	overloadedMS = 500
)

// Speed holds the factors by which a Pace is raised. They rise from 1 while the firewall's delay holds steady, and
// fall when that grows, so that visits go as fast as they can with only a short queue there.
// The zero Speed is ready, and safe for concurrent use.
type Speed struct {
	URLs int // in the whole list; set it before the first visit

	mu             sync.Mutex
	rate, inFlight float64 // each factor's part beyond 1
	delays         []float64
	lowest         *float64 // of the windows' medians
}

// Factors returns those of the rate of new visits, and of the visits in flight. They are 1 for nil.
func (s *Speed) Factors() (rate, inFlight float64) {
	if s == nil {
		return 1, 1
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return 1 + s.rate, 1 + s.inFlight
}

// Note takes in the milliseconds by which a visit on a new connection was delayed.
func (s *Speed) Note(delay float64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.delays = append(s.delays, delay)
	if len(s.delays) < speedWindow {
		return
	}
	now, step := stats.Median(s.delays), 1.02
	s.delays = s.delays[:0]
	if s.lowest == nil || now < *s.lowest {
		s.lowest = &now
	}
	// Our own queue must not make a URL look slow.
	nearlySlow := now > record.SlowMS-queueMS/2 && *s.lowest < record.SlowMS
	switch excess := now - *s.lowest; {
	case excess > queueMS || now > overloadedMS || nearlySlow:
		if s.rate == 0 && s.inFlight == 0 { // then the delay is not of our making
			s.lowest = &now
		}
		step = 0.8
	case excess < noQueueMS:
		step = 1.3
	}
	scaled := func(beyondOne float64) float64 { return min(max((1+beyondOne)*step, 1), maxSpeed) - 1 }
	s.inFlight = scaled(s.inFlight)
	if s.URLs > shortList {
		s.rate = scaled(s.rate)
	}
}
