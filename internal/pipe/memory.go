package pipe

import (
	"math"
	"runtime/debug"
)

const (
	rankingGCPercent = 50
	// rankingMemory is a soft limit that the keys of a million URLs fit in. With more, the collector works harder.
	rankingMemory = 320 << 20
)

// LimitMemory keeps the heap from doubling in a command that holds a little of each URL, and drops each record at
// once. A user's own GOMEMLIMIT stands.
func LimitMemory() {
	debug.SetGCPercent(rankingGCPercent)
	if debug.SetMemoryLimit(-1) == math.MaxInt64 {
		debug.SetMemoryLimit(rankingMemory)
	}
}
