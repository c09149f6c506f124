package anonymity

import (
	"fmt"
	"math"
	"testing"
)

func TestReachIsExactThenWithinThreePercent(t *testing.T) {
	for _, n := range []int{1, 16, 17, 100, 3072, 3073, 5000, 20_000, 41_000, 200_000} {
		var whole, merged Visits
		var parts [3]Visits
		for i := range n {
			v := NewVisit(1, HashClient(fmt.Appendf(nil, "10.%d.%d.%d", i>>16, i>>8&255, i&255)))
			whole.Add(v, 10)
			parts[i%3].Add(v, 10)
			parts[i%2].Add(v, 10)
		}
		for _, part := range parts {
			merged.Merge(part, 10)
		}
		got := whole.Busiest()
		t.Log(n, got)
		if n <= exactClients && got != n || math.Abs(float64(got-n)) > 0.03*float64(n) || merged.Busiest() != got {
			t.Errorf("%d clients: counted %d, and %d in parts", n, got, merged.Busiest())
		}
	}
}

func TestAHighThresholdIsCountedExactly(t *testing.T) {
	var visits Visits
	for i := range 9999 {
		visits.Add(Visit(i+1), 10_000)
	}
	if got := visits.Busiest(); got != 9999 {
		t.Error(got)
	}
}
