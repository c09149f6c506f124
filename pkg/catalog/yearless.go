package catalog

import "math"

// assumedTime packs a time whose year was assumed into the high bits, and its log's number into the low 16.
type assumedTime int64

func newAssumedTime(at int64, log uint16) assumedTime { return assumedTime(at<<16 | int64(log)) }

// NewLog returns the number for a log's Sighting.Yearless. Only the end of a log can show that its
// times are older than assumed, and ended then caps them. NewLog is not safe for concurrent use.
func (c *Catalog) NewLog() (number uint16, ended func(latest int64)) {
	if len(c.logEnds) == math.MaxUint16 {
		return 0, func(int64) {}
	}
	c.logEnds = append(c.logEnds, math.MaxInt64)
	n := len(c.logEnds)
	return uint16(n), func(latest int64) { c.logEnds[n-1] = latest }
}

func (c *Catalog) timeOf(t assumedTime) int64 {
	if t == 0 {
		return 0
	}
	return min(int64(t>>16), c.logEnds[uint16(t)-1])
}
