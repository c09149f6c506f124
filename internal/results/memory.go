package results

import (
	"math"
	"runtime/debug"
)

const (
	reportGCPercent = 50
	// reportMemory is a soft limit that a million URLs fit in. More URLs take more, and the collector works harder.
	reportMemory = 320 << 20
)

// collectSooner keeps the heap from doubling: a report holds a little of each URL, and drops each record at once.
// A user's own GOMEMLIMIT stands.
func collectSooner() (restore func()) {
	percent, limit := debug.SetGCPercent(reportGCPercent), debug.SetMemoryLimit(-1)
	if limit == math.MaxInt64 {
		debug.SetMemoryLimit(reportMemory)
	}
	return func() {
		debug.SetGCPercent(percent)
		debug.SetMemoryLimit(limit)
	}
}
