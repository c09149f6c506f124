package stats

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
)

// MinGroups is the fewest independent values that give a median a 95% interval.
const MinGroups = 6

const resamples = 2000

// Sample is one value. Those of one group are not independent, as the visits to one site are not.
type Sample struct {
	Value, Weight float64
	Group         int
}

// Estimate is a weighted median with its 95% interval. With fewer than MinGroups groups, Low and High are
// only the least and the greatest value.
type Estimate struct {
	Median, Low, High float64
	Groups            int
}

// WeightedMedian returns the median of one or more samples with positive weights. It sorts them in place.
func WeightedMedian(samples []Sample) float64 {
	slices.SortFunc(samples, func(a, b Sample) int { return cmp.Compare(a.Value, b.Value) })
	var total float64
	for _, s := range samples {
		total += s.Weight
	}
	return middle(samples, total, func(int) float64 { return 1 })
}

// middle returns the weighted median of sorted samples, each of which counts as often as its group was drawn.
func middle(sorted []Sample, total float64, drawn func(group int) float64) float64 {
	const rounding = 1e-9
	var sum float64
	lower := math.NaN()
	for _, s := range sorted {
		sum += s.Weight * drawn(s.Group)
		if math.IsNaN(lower) && sum >= total*(0.5-rounding) {
			lower = s.Value
		}
		if sum > total*(0.5+rounding) {
			return (lower + s.Value) / 2
		}
	}
	return lower
}

// MedianInterval estimates the weighted median of one or more samples, by a bootstrap that draws whole groups.
// The same samples always give the same answer.
func MedianInterval(samples []Sample) Estimate {
	samples, weights := renumber(samples)
	e := Estimate{Median: WeightedMedian(samples), Groups: len(weights)}
	if e.Groups < MinGroups {
		e.Low, e.High = samples[0].Value, samples[len(samples)-1].Value
		return e
	}
	random := rand.New(rand.NewPCG(1, 2))
	medians, drawn := make([]float64, resamples), make([]float64, e.Groups)
	for i := range medians {
		clear(drawn)
		var total float64
		for range e.Groups {
			group := random.IntN(e.Groups)
			drawn[group]++
			total += weights[group]
		}
		medians[i] = middle(samples, total, func(group int) float64 { return drawn[group] })
	}
	tail := tailShare(weights)
	e.Low, e.High = min(Quantile(medians, tail), e.Median), max(Quantile(medians, 1-tail), e.Median)
	return e
}

// renumber returns a copy whose groups count from 0, and the weight of each group.
func renumber(samples []Sample) (numbered []Sample, weights []float64) {
	numbered = slices.Clone(samples)
	numbers := map[int]int{}
	for i, s := range samples {
		n, known := numbers[s.Group]
		if !known {
			n = len(weights)
			numbers[s.Group], weights = n, append(weights, 0)
		}
		numbered[i].Group = n
		weights[n] += s.Weight
	}
	return numbered, weights
}

// tailShare returns the share of resamples to leave out at each end. A bootstrap of few groups is too narrow
// at 2.5%, so the share shrinks as Student's t widens. Groups of uneven weight count as fewer.
func tailShare(weights []float64) float64 {
	const z = 1.959964
	var sum, squares float64
	for _, w := range weights {
		sum, squares = sum+w, squares+w*w
	}
	n := max(sum*sum/squares, MinGroups) - 1
	t := z + (z*z*z+z)/(4*n) + (5*math.Pow(z, 5)+16*z*z*z+3*z)/(96*n*n)
	return math.Erfc(t*math.Sqrt((n+1)/n)/math.Sqrt2) / 2
}
