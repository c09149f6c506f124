package capacity

import (
	"pure.example/pure/pkg/stats"
)

// MinRate is the lowest load that is tried, in connections a second.
const MinRate = 1

// precision is how close the highest valid load and the lowest invalid one must come.
const precision = 0.05

// search chooses the rates of one curve. It doubles the rate until a step is not valid, and then halves
// the gap. It goes above an invalid rate only if that rate proves valid when it is tried again.
type search struct {
	start, most float64
	low, high   float64   // the highest valid rate and the lowest invalid one, or zero
	higher      []float64 // the other invalid rates, the lowest last
	sure        bool      // a second step failed at or near high, or no accident explains the first
}

// next returns the rate of the next step, or false at the end.
func (s *search) next() (float64, bool) {
	middle := max(stats.Round((s.low+s.high)/2, 1), MinRate)
	switch {
	case s.low == 0 && s.high == 0:
		return min(s.start, s.most), true
	case s.high == 0:
		return min(2*s.low, s.most), s.low < s.most
	case s.high > s.low*(1+precision) && s.low < middle && middle < s.high:
		return middle, true
	}
	// One stall of any machine can fail one step, so a limit never rests on a single step.
	return s.high, !s.sure
}

// record takes in a step. A conclusive one is not tried again.
func (s *search) record(rate float64, valid, conclusive bool) {
	switch {
	case !valid:
		s.sure = conclusive || s.high > 0 && s.high <= rate*(1+precision)
		if s.high > rate {
			s.higher = append(s.higher, s.high)
		}
		s.high = rate
	case rate != s.high:
		s.low = rate
	case len(s.higher) == 0:
		s.low, s.high = rate, 0
	default:
		last := len(s.higher) - 1
		s.low, s.high, s.higher = rate, s.higher[last], s.higher[:last]
	}
}
