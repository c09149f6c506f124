package capture

import (
	"slices"

	"github.com/google/gopacket/layers"
)

const (
	// window is how far ahead a segment can be and still belong to the same connection.
	window = 1 << 20
	// maxOutOfOrder is how many segments are kept in case the one that begins their message comes late.
	maxOutOfOrder = 6
	// maxSkip is the longest body that is passed over. Past it, the next request is sought.
	maxSkip = 1 << 30
)

// startsMessage reports whether b could be the start of a client's message.
func startsMessage(e *endpoints, b []byte) bool {
	return startsHello(b) || startsRequest(b) || e.toPort == portDNS && startsQuestion(b)
}

func (f *flow) seen(seq uint32) bool          { return seq-f.first < f.next-f.first }
func (f *flow) outsideWindow(seq uint32) bool { return seq-f.first > f.next-f.first+window }

func (d *decoder) tcp(e *endpoints, header *layers.TCP, seg segment) {
	if header.RST || header.SYN && header.ACK || !header.SYN && len(seg.data)+seg.missing == 0 {
		return
	}
	if e.fromPort == portDNS && e.toPort != portDNS {
		if startsAnswer(seg.data) {
			d.dns(e, seg.data[2:])
		}
		return
	}
	key := e.key(layers.IPProtocolTCP, 0)
	f := d.flows.find(key)
	switch {
	case header.SYN:
		seg.seq++
		f = d.syn(f, key, seg.seq)
	case f == nil,
		f.state != seeking && (f.outsideWindow(seg.seq) || f.state == done && d.idle(f) > staleSeconds) &&
			startsMessage(e, seg.data):
		f = d.withoutSYN(f, key, e, seg)
		if f == nil {
			return
		}
	}
	d.touch(f)
	switch {
	case f.state == done, len(seg.data)+seg.missing == 0:
		return
	case f.state == seeking:
		d.seek(f, e, seg)
	case int32(seg.seq-f.next) > 0:
		d.flows.streamOf(f, e).hold(seg)
	default:
		d.advance(f, e, seg)
	}
	if s := f.stream; s != nil {
		d.drain(f, e, false)
		if f.state == done || len(s.buf)+len(s.pending) == 0 && s.h2 == nil {
			d.flows.release(f)
		} else {
			d.flows.account(f)
		}
	}
}

// syn returns the flow of a connection whose data begins at seq.
func (d *decoder) syn(f *flow, key uint64, seq uint32) *flow {
	switch {
	case f != nil && f.nothingRead() && f.first-seq < window: // the data arrived before the SYN
		d.resume(f, seq)
	case f == nil, f.first != seq, d.idle(f) > staleSeconds:
		f = d.open(f, key, atMessage)
		f.first, f.next = seq, seq
	}
	return f
}

// withoutSYN returns a flow for a segment of no known connection, unless it is likely a server's.
func (d *decoder) withoutSYN(old *flow, key uint64, e *endpoints, seg segment) *flow {
	if !startsMessage(e, seg.data) && e.toPort >= e.fromPort || d.fromServer(e) {
		return nil
	}
	f := d.open(old, key, seeking)
	f.first, f.next = seg.seq, seg.seq
	d.counts[midstream]++
	return f
}

// fromServer reports whether e is the server's direction. What a server sends can look like a request.
func (d *decoder) fromServer(e *endpoints) bool {
	other := d.flows.find(e.reversed().key(layers.IPProtocolTCP, 0))
	return other != nil && other.sentRequest
}

// nothingRead reports whether nothing of the flow has been read yet, not even its SYN.
func (f *flow) nothingRead() bool { return f.state == seeking && f.first == f.next }

func (d *decoder) seek(f *flow, e *endpoints, seg segment) {
	switch {
	case f.seen(seg.seq):
	case startsMessage(e, seg.data) && !d.fromServer(e):
		d.resume(f, seg.seq)
		d.advance(f, e, seg)
	case f.outOfOrder < maxOutOfOrder && !isTLSRecord(seg.data):
		f.outOfOrder++
		if port := socksPort(seg.data); port != 0 && f.preamble {
			f.tunnelPort = port
		}
		d.flows.streamOf(f, e).hold(seg)
	default:
		f.outOfOrder = maxOutOfOrder
		d.flows.release(f)
	}
}

// resume reads on from a message that begins at seq.
func (d *decoder) resume(f *flow, seq uint32) {
	if f.nothingRead() {
		d.counts[midstream]--
	}
	if f.nothingRead() || f.outsideWindow(seq) {
		f.first = seq
	}
	f.state, f.next, f.outOfOrder = atMessage, seq, 0
}

// drain reads the segments that have waited. It jumps a gap once too much waits, or if last is set.
func (d *decoder) drain(f *flow, e *endpoints, last bool) {
	for s := f.stream; len(s.pending) > 0 && f.state != done; {
		switch {
		case f.state == seeking:
			i := slices.IndexFunc(s.pending, func(p segment) bool { return !f.seen(p.seq) && startsMessage(e, p.data) })
			if i < 0 || d.fromServer(e) {
				return
			}
			for range i {
				s.pop()
			}
			d.resume(f, s.pending[0].seq)
		case int32(s.pending[0].seq-f.next) <= 0:
			d.advance(f, e, s.pop())
		case last, s.full():
			d.gap(f, e)
		default:
			return
		}
	}
}

// advance reads a segment that begins at or before the next byte.
func (d *decoder) advance(f *flow, e *endpoints, seg segment) {
	end := seg.seq + uint32(len(seg.data))
	if known := f.next - seg.seq; known < uint32(len(seg.data)) {
		f.next = end
		d.feed(f, e, seg.data[known:])
	}
	end += uint32(seg.missing)
	if f.reading() && int32(end-f.next) > 0 {
		d.gap(f, e)
		f.next = end
	}
	if f.next-f.first > 2*maxSkip {
		f.first = f.next - maxSkip
	}
}

// feed parses the stream's next bytes, and keeps those of an unfinished message. A body is never
// read: next moves past it, so its segments count as duplicates, and may as well be lost.
func (d *decoder) feed(f *flow, e *endpoints, b []byte) {
	s := f.stream
	buffered := s != nil && len(s.buf) > 0
	if buffered {
		b, s.buf = append(s.buf, b...), nil
	}
	for len(b) > 0 && f.reading() {
		n := d.message(f, e, b)
		if n == 0 && f.reading() {
			s = d.flows.streamOf(f, e)
			if buffered {
				s.buf = b
			} else {
				s.buf, s.work = slices.Clone(b), 0
			}
			if s.exceedsParseLimit() {
				d.counts[tooLong]++
				d.abandon(f, e)
			}
			return
		}
		f.next += uint32(max(0, n-len(b)))
		b, buffered = after(b, n), false
	}
}

// message reads what b begins with and returns its length, which may go beyond b, or 0 to wait for more.
func (d *decoder) message(f *flow, e *endpoints, b []byte) int {
	switch {
	case f.state == atChunk, f.state == inTrailer:
		return d.chunk(f, b)
	case f.state == inH2:
		return d.h2Frame(f, e, b)
	case f.state == inDNS, e.toPort == portDNS && b[0] < recordChangeCipher:
		return d.dnsOverTCP(f, e, b)
	case b[0] == recordHandshake, b[0] == recordChangeCipher:
		d.tlsHello(f, e, b, false)
		return 0
	case b[0] == '\r', b[0] == '\n':
		return 1
	}
	return d.request(f, e, b)
}

// otherProtocol notes that the stream continues in a protocol that is not read, as after an upgrade.
func (d *decoder) otherProtocol(f *flow, b []byte) {
	if !f.sentRequest && !f.preamble {
		d.counts[otherTCP]++
		f.preamble, f.tunnelPort = true, socksPort(b)
	}
	f.state = seeking
}

func (d *decoder) gap(f *flow, e *endpoints) {
	d.counts[gaps]++
	if f.state == inH2 {
		d.counts[lostH2]++
	}
	d.abandon(f, e)
}

// abandon emits what is complete in the unfinished message, and looks for the next one.
func (d *decoder) abandon(f *flow, e *endpoints) {
	if s := f.stream; s != nil {
		switch b := s.buf; {
		case f.state != atMessage:
		case startsHello(b):
			d.tlsHello(f, e, b, true)
		case startsRequest(b):
			d.cutRequest(f, e, b)
		}
		s.buf, s.h2 = nil, nil
	}
	if f.reading() {
		f.state = seeking
	}
}

// socksPort returns the port of a SOCKS request to connect, or 0.
func socksPort(b []byte) uint16 {
	switch {
	case len(b) >= 9 && b[0] == 4 && b[1] == 1 && b[len(b)-1] == 0:
		return be16(b[2:])
	case len(b) >= 8 && string(b[:3]) == "\x05\x01\x00":
		return be16(b[len(b)-2:])
	}
	return 0
}
