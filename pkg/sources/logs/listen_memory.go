package logs

import "sync/atomic"

const (
	// liveBlockSize is how much is read from a connection at once. A line up to that long is never dropped.
	liveBlockSize = 64 << 10
	// maxUnfinished bounds the longer lines that all connections together have begun and not finished.
	maxUnfinished = 32 << 20
)

// allowance is one connection's share of maxUnfinished. A nil allowance has no limit.
type allowance struct {
	total *atomic.Int64
	held  int64
}

// covers reports whether the connection may hold an unfinished line of this size.
func (a *allowance) covers(size int) bool {
	if a == nil || size <= liveBlockSize {
		return true
	}
	more := int64(size) - a.held
	a.held += more
	return a.total.Add(more) <= maxUnfinished
}

// release gives the share back, and returns an empty buffer. That is buf, unless a long line has grown it.
func (a *allowance) release(buf []byte) []byte {
	if a == nil || a.held == 0 {
		return buf[:0]
	}
	a.total.Add(-a.held)
	a.held = 0
	return nil
}
