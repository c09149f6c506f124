package capture

import (
	"bytes"

	"github.com/google/gopacket/layers"
	"golang.org/x/crypto/cryptobyte"
)

// minInitial is the size that a client pads its first datagrams to.
const minInitial = 1200

// longPacket is a QUIC packet with a long header.
type longPacket struct {
	version     *quicVersion
	to, from    cryptobyte.String // connection ids
	bytes       []byte
	numberStart int
}

// quic reads the Initial packets of a datagram.
func (d *decoder) quic(e *endpoints, b []byte) {
	if len(b) < 20 || d.googleQUIC(e, b) {
		return
	}
	for first := true; len(b) >= 20 && b[0]&0x80 != 0; first = false {
		p := longPacket{version: versionOf(be32(b[1:]))}
		if p.version == nil {
			if first && e.toPort == portHTTPS && len(b) >= minInitial {
				d.counts[unknownQUIC]++
			}
			return
		}
		initial := b[0]>>4&3 == p.version.initialType
		parsed := p.parse(b, initial)
		if !parsed {
			if initial {
				d.counts[undecryptedQUIC]++
			}
			return
		}
		if initial {
			d.initial(e, &p)
		}
		// Offload joins datagrams, which may be padded with zeros.
		b = bytes.TrimLeft(b[len(p.bytes):], "\x00")
	}
}

func (p *longPacket) parse(b []byte, initial bool) bool {
	var token, payload []byte
	s := cryptobyte.String(b[5:])
	if !s.ReadUint8LengthPrefixed(&p.to) || !s.ReadUint8LengthPrefixed(&p.from) || initial && !readSized(&s, &token) ||
		!readSized(&s, &payload) {
		return false
	}
	p.bytes = b[:len(b)-len(s)]
	p.numberStart = len(p.bytes) - len(payload)
	return true
}

func readVarint(s *cryptobyte.String, v *uint64) bool {
	var b []byte
	if s.Empty() || !s.ReadBytes(&b, 1<<((*s)[0]>>6)) {
		return false
	}
	*v = uint64(b[0] & 0x3f)
	for _, c := range b[1:] {
		*v = *v<<8 | uint64(c)
	}
	return true
}

func skipVarints(s *cryptobyte.String, count uint64) bool {
	var v uint64
	for count > 0 && readVarint(s, &v) {
		count--
	}
	return count == 0
}

func readSized(s *cryptobyte.String, out *[]byte) bool {
	var size uint64
	return readVarint(s, &size) && size <= uint64(len(*s)) && s.ReadBytes(out, int(size))
}

// initial adds a packet to its connection's hello. The client's own id tells apart the connections
// of one socket. The keys are those of the first id that it gave the server, until a Retry.
func (d *decoder) initial(e *endpoints, p *longPacket) {
	key, id := e.key(layers.IPProtocolUDP, digest([]byte(p.from))), uint32(digest([]byte(p.to)))
	f := d.flows.find(key)
	current := f != nil && d.idle(f) <= staleSeconds
	switch {
	case current && f.state == done && f.mark == id:
		return
	case f == nil && d.flows.find(e.reversed().key(layers.IPProtocolUDP, digest([]byte(p.to)))) != nil: // the server's
		return
	}
	var frames []byte
	if current && f.state == inQUIC {
		frames = f.stream.keys.open(p, &d.scratch)
	}
	if frames == nil {
		keys := p.version.keys(p.to)
		frames = keys.open(p, &d.scratch)
		if frames == nil {
			if !current {
				d.counts[undecryptedQUIC]++
			}
			return
		}
		var random uint32
		if current {
			d.closeFlow(f)
			random = f.first
		}
		f = d.open(f, key, inQUIC)
		f.first, f.mark = random, id
		d.flows.streamOf(f, e).keys = keys
	}
	d.touch(f)
	within := f.stream.joinFrames(frames) && !f.stream.exceedsParseLimit()
	if !within {
		d.counts[tooLong]++
	}
	d.quicHello(f, !within)
	if f.state == done {
		d.flows.release(f)
	} else {
		d.flows.account(f)
	}
}

// joinFrames adds a packet's CRYPTO frames, and reports whether they are within the limits.
func (s *stream) joinFrames(frames cryptobyte.String) bool {
	const padding, ping, ack, ackECN, crypto, googleCrypto = 0, 1, 2, 3, 6, 8
	var frame uint8
	var n, ranges uint64
	var data []byte
	for frames.ReadUint8(&frame) {
		switch frame {
		case padding, ping:
		case ack, ackECN:
			if !skipVarints(&frames, 2) || !readVarint(&frames, &ranges) ||
				!skipVarints(&frames, 1+2*ranges+3*uint64(frame-ack)) {
				return true
			}
		case crypto, googleCrypto:
			if !readVarint(&frames, &n) || !readSized(&frames, &data) {
				return true
			}
			joined := n <= maxMessage && s.join(segment{seq: uint32(n), data: data})
			if !joined {
				return false
			}
		default:
			return true
		}
	}
	return true
}

// quicHello waits for a whole hello, unless last is set. The flow's first keeps a part of the
// hello's random, by which the same hello is known after a Retry.
func (d *decoder) quicHello(f *flow, last bool) {
	s := f.stream
	var h hello
	var random uint32
	switch {
	case hasPrefix(s.buf, googleHello):
		h = parseGoogleHello(s.buf)
		if h.cut && !last {
			return
		}
	case !last && !isWhole(s.buf):
		return
	default:
		h = parseHello(s.buf)
		if len(s.buf) >= 10 {
			random = be32(s.buf[6:])
		}
	}
	f.state = done
	if random == 0 || random != f.first {
		d.emitHello(f, &s.endpoints, h)
	}
	if h.name != nil {
		f.first = random
	}
}
