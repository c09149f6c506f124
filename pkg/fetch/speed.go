package fetch

import (
	"sync"
	"sync/atomic"

	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/stats"
)

const (
	speedWindow = 16 // visits from which one decision is made
	maxSpeed    = 32

	// A median delay this far above the lowest shows no queue at all; or a queue that must go.
	noQueueMS, queueMS = 10, 30
	// A firewall that takes this long may be overloaded already.
	overloadedMS = 500
)

// Speed is the factor by which a Pace is raised. It rises from 1 while the firewall's delay holds steady, and
// falls when that grows, so that visits go as fast as they can without queueing there.
// The zero Speed is ready, and safe for concurrent use.
type Speed struct {
	percentAbove atomic.Int64 // the factor's part beyond 1

	mu     sync.Mutex
	delays []float64
	lowest *float64 // of the windows' medians
}

// Factor returns 1 for nil.
func (s *Speed) Factor() float64 {
	if s == nil {
		return 1
	}
	return 1 + float64(s.percentAbove.Load())/100
}

// Note takes in the milliseconds by which a visit on a new connection was delayed.
func (s *Speed) Note(delay float64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.delays = append(s.delays, delay)
	if len(s.delays) < speedWindow {
		return
	}
	now, factor := stats.Median(s.delays), s.Factor()
	s.delays = s.delays[:0]
	if s.lowest == nil || now < *s.lowest {
		s.lowest = &now
	}
	// Our own queue must not make a URL look slow.
	nearlySlow := now > record.SlowMS-queueMS/2 && *s.lowest < record.SlowMS
	switch excess := now - *s.lowest; {
	case excess > queueMS || now > overloadedMS || nearlySlow:
		if factor == 1 { // then the delay is not of our making
			s.lowest = &now
		}
		factor *= 0.8
	case excess < noQueueMS:
		factor *= 1.3
	default:
		factor *= 1.05
	}
	s.percentAbove.Store(int64(100 * (min(max(factor, 1), maxSpeed) - 1)))
}
