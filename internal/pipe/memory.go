package pipe

import (
	"math"
	"runtime/debug"
)

// rankingMemory is a soft limit that the keys of a million URLs fit in. More take more, and the collector works harder.
const rankingMemory = 320 << 20

// LimitMemory keeps the heap from doubling in a command that holds a little of each URL, and drops each record at
// once. A user's own GOMEMLIMIT stands.
func LimitMemory() {
	if debug.SetMemoryLimit(-1) == math.MaxInt64 {
		debug.SetMemoryLimit(rankingMemory)
	}
}
