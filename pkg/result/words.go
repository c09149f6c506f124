package result

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
)

// Counted returns "1 URL" or "2 URLs", for a noun that takes an s.
func Counted[N int | int64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

// Percent writes a share rounded down, so that 100% means all.
func Percent(share float64) string { return fmt.Sprintf("%.0f%%", math.Floor(share*100+1e-9)) }

// Figures lists the counts that are not zero, the largest first.
func Figures[N int | int64](counts map[string]N) string {
	var parts []string
	for _, name := range LargestFirst(counts) {
		if counts[name] != 0 {
			parts = append(parts, fmt.Sprintf("%s %d", name, counts[name]))
		}
	}
	return strings.Join(parts, ", ")
}

// LargestFirst returns the names by falling value, and those of equal value in alphabetical order.
func LargestFirst[N int | int64 | float64](values map[string]N) []string {
	return slices.SortedFunc(maps.Keys(values), func(a, b string) int {
		return cmp.Or(cmp.Compare(values[b], values[a]), cmp.Compare(a, b))
	})
}
