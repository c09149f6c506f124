package stats

import (
	"math/rand/v2"
	"testing"
)

func TestWeightedMedian(t *testing.T) {
	for want, samples := range map[float64][]Sample{
		7:   {{7, 1, 0}},
		1.5: {{2, 1, 0}, {1, 1, 0}},
		9:   {{1, 1, 0}, {2, 1, 0}, {9, 3, 0}},
	} {
		if got := WeightedMedian(samples); got != want {
			t.Errorf("%v: %v, want %v", samples, got, want)
		}
	}
}

// sites returns six samples of each site around 10. Sites differ more than the visits to one do.
func sites(random *rand.Rand, count int, weight func(site int) float64) (samples []Sample) {
	for site := range count {
		own := 10 + 3*random.NormFloat64()
		for range 6 {
			samples = append(samples, Sample{own + random.NormFloat64(), weight(site), site})
		}
	}
	return samples
}

func TestIntervalHoldsTheTruth(t *testing.T) {
	const runs = 200
	even, zipf := func(int) float64 { return 1 }, func(site int) float64 { return 1 / float64(site+1) }
	for name, c := range map[string]struct {
		sites  int
		weight func(int) float64
	}{"six": {6, even}, "thirty": {30, even}, "six by rank": {6, zipf}, "thirty by rank": {30, zipf}} {
		random, held, width := rand.New(rand.NewPCG(3, 4)), 0, 0.0
		for range runs {
			e := MedianInterval(sites(random, c.sites, c.weight))
			if e.Low <= 10 && 10 <= e.High {
				held++
			}
			width += (e.High - e.Low) / runs
		}
		t.Logf("%s: %d of %d, %.1f wide", name, held, runs, width)
		if held < runs*9/10 || c.sites == 30 && width > 5 {
			t.Errorf("%s: it held in %d of %d runs, and was %.1f wide", name, held, runs, width)
		}
	}
}

func TestFewGroupsGiveTheExtremes(t *testing.T) {
	got := MedianInterval([]Sample{{3, 1, 7}, {1, 1, 7}, {2, 1, 9}})
	if got != (Estimate{2, 1, 3, 2}) {
		t.Errorf("%+v", got)
	}
}
