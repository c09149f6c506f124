package capture

import "github.com/google/gopacket/layers"

// Fragment ids repeat, so fragments belong together only while they are close, in time and in packets.
const (
	fragmentSeconds = 30
	fragmentPackets = 1 << 15
	copyPackets     = 1 << 10 // a mirror's duplicate comes within so many packets
)

// fragment joins the fragments of IPv4 and IPv6. In its flow, first is the whole length once known.
func (d *decoder) fragment(e *endpoints, protocol layers.IPProtocol, id uint32, part segment, more bool) {
	if part.seq == 0 && !more {
		d.transport(e, protocol, part.data, part.missing)
		return
	}
	key := e.key(layers.IPProtocolIPv6Fragment, uint64(protocol)<<32|uint64(id))
	f := d.flows.find(key)
	switch {
	case f == nil,
		d.idle(f) > fragmentSeconds,
		d.clock-f.used > fragmentPackets,
		f.state == done && (d.idle(f) > 1 || d.clock-f.used > copyPackets):
		f = d.open(f, key, inFragments)
	case f.state != inFragments:
		return
	}
	d.touch(f)
	if !more {
		f.first = part.seq + uint32(len(part.data)+part.missing)
	}
	within := d.flows.streamOf(f, e).join(part)
	if !within {
		d.closeFlow(f)
		return
	}
	if whole := f.stream.buf; f.first > 0 && len(whole) >= int(f.first) {
		d.flows.release(f)
		f.state = done
		d.transport(e, protocol, whole[:f.first], 0)
	} else {
		d.flows.account(f)
	}
}
