package result

import (
	"fmt"
	"math"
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
