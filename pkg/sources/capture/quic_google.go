package capture

import (
	"bytes"
	"encoding/binary"

	"github.com/google/gopacket/layers"
)

const googleHello = "CHLO"

// googleQUIC reads Google's QUIC up to Q046, whose hello is in the clear, and reports whether b is that.
func (d *decoder) googleQUIC(e *endpoints, b []byte) bool {
	var id []byte
	switch {
	case b[0]&0x80 != 0 && string(b[1:5]) == "Q046":
		id = b[6:14]
	case b[0]&0x89 == 0x09 && string(b[9:11]) == "Q0":
		id = b[1:9]
	default:
		return false
	}
	const headers = 96 // of the packet and of the frames before the hello
	i := bytes.Index(b[:min(len(b), headers)], []byte(googleHello))
	if i < 0 {
		return true
	}
	key := e.key(layers.IPProtocolUDP, digest(id))
	if f := d.flows.find(key); f == nil || d.idle(f) > staleSeconds {
		f = d.open(f, key, done)
		d.touch(f)
		d.emitHello(f, e, parseGoogleHello(b[i:]))
	}
	return true
}

// parseGoogleHello reads a table of tags, each with the end of its value, and then the values.
func parseGoogleHello(b []byte) hello {
	if len(b) < 8 {
		return hello{cut: true}
	}
	size := 8 * int(binary.LittleEndian.Uint16(b[4:]))
	if len(b) < 8+size {
		return hello{cut: true}
	}
	var start uint32
	for tags, values := b[8:8+size], b[8+size:]; len(tags) > 0; tags = tags[8:] {
		end := binary.LittleEndian.Uint32(tags[4:])
		switch {
		case end < start:
			return hello{bad: true}
		case end > uint32(len(values)):
			return hello{cut: true}
		case string(tags[:4]) == "SNI\x00":
			return hello{name: values[start:end]}
		}
		start = end
	}
	return hello{}
}
