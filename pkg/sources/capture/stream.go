package capture

import (
	"bytes"
	"container/list"
	"slices"
)

// The limits on one flow.
const (
	maxMessage  = 64 << 10 // a hello, a request's head, or a fragmented packet
	maxSegments = 256      // that wait behind a gap
	maxWork     = 8 << 20  // bytes parsed for one message, which is parsed anew as it grows
)

// segment is a piece of a stream, followed by missing bytes that were not captured.
type segment struct {
	seq     uint32
	data    []byte
	missing int
}

// stream holds a flow's unfinished message.
type stream struct {
	endpoints endpoints
	buf       []byte    // from the message's start, without a gap
	pending   []segment // in order
	waiting   int       // the bytes in pending
	work      int

	h2   *h2c
	keys *initialKeys

	place   *list.Element
	charged int
}

// size is roughly the memory that the stream keeps alive.
func (s *stream) size() int {
	const itself, eachSegment, keys = 256, 48, 1536
	size := itself + cap(s.buf) + s.waiting + eachSegment*cap(s.pending)
	if s.h2 != nil {
		size += s.h2.size()
	}
	if s.keys != nil {
		size += keys
	}
	return size
}

// hold keeps a copy of a segment that has come early, unless it has one.
func (s *stream) hold(seg segment) {
	i, found := slices.BinarySearchFunc(s.pending, seg.seq,
		func(p segment, seq uint32) int { return int(int32(p.seq - seq)) })
	if found && len(s.pending[i].data) >= len(seg.data) {
		return
	}
	seg.data = bytes.Clone(seg.data)
	s.pending = slices.Insert(s.pending, i, seg)
	s.waiting += len(seg.data)
}

func (s *stream) pop() segment {
	seg := s.pending[0]
	s.pending = slices.Delete(s.pending, 0, 1)
	s.waiting -= len(seg.data)
	return seg
}

func (s *stream) full() bool { return len(s.pending) > maxSegments || s.waiting > 2*maxMessage }

// join adds a piece of a message that starts at 0, and reports whether it is within the limits.
func (s *stream) join(seg segment) bool {
	if int64(seg.seq)+int64(len(seg.data)) > maxMessage {
		return false
	}
	if int(seg.seq) > len(s.buf) {
		s.hold(seg)
		return !s.full()
	}
	for {
		s.buf = append(s.buf, after(seg.data, len(s.buf)-int(seg.seq))...)
		if len(s.pending) == 0 || int(s.pending[0].seq) > len(s.buf) {
			return true
		}
		seg = s.pop()
	}
}

// exceedsParseLimit counts one more parse of the unfinished message, and reports whether it is past the limits.
func (s *stream) exceedsParseLimit() bool {
	s.work += len(s.buf)
	return len(s.buf) > maxMessage || s.work > maxWork
}
