package fetch

import "testing"

// queueing returns the highest delay, and the last rate, of visits through a firewall that takes so many
// a second and adds idle milliseconds. The rate is 40 a second times the factor.
func queueing(limit, idle float64) (worst, rate float64) {
	s := Speed{URLs: 5000}
	var waitMS float64
	for range 5000 {
		factor, _ := s.Factors()
		rate = 40 * factor
		waitMS = max(waitMS+1000/limit-1000/rate, 0)
		worst = max(worst, idle+waitMS)
		s.Note(idle + waitMS)
	}
	return worst, rate
}

func TestSpeedFindsTheFirewallsRateWithoutALongQueue(t *testing.T) {
	for _, limit := range []float64{60, 100, 300, 1000} {
		if worst, rate := queueing(limit, 10); worst > 150 || rate < limit/3 {
			t.Errorf("at a limit of %g a second, it ends at %.0f and delays by up to %.0f ms", limit, rate, worst)
		}
	}
	for _, idle := range []float64{90, 600} {
		if _, rate := queueing(1000, idle); rate != 40 {
			t.Errorf("with %g ms of delay, it goes at %.0f a second", idle, rate)
		}
	}
}

func TestAShortListKeepsItsRate(t *testing.T) {
	s := Speed{URLs: shortList}
	for range shortList {
		s.Note(10)
	}
	if rate, inFlight := s.Factors(); rate != 1 || inFlight == 1 {
		t.Errorf("the factors are %g and %g", rate, inFlight)
	}
}
