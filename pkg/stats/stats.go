// Package stats holds the statistics that figures are made with.
package stats

import "slices"

// Quantile returns the value below which the share q of values lies, or 0 if there are none.
// It interpolates between ranks, and sorts values in place.
func Quantile(values []float64, q float64) float64 {
	if len(values) == 0 {
		return 0
	}
	slices.Sort(values)
	position := q * float64(len(values)-1)
	below := int(position)
	if below == len(values)-1 {
		return values[below]
	}
	return values[below] + (position-float64(below))*(values[below+1]-values[below])
}

// Median is the Quantile at one half.
func Median(values []float64) float64 { return Quantile(values, 0.5) }
