package capture

import (
	"encoding/binary"
	"math"
	"math/bits"
	"net/netip"

	"github.com/google/gopacket"
	"github.com/google/gopacket/layers"
)

// address is an IPv6 address, or an IPv4 one mapped into it.
type address struct{ high, low uint64 }

func address4(b []byte) address { return address{0, 0xffff<<32 | uint64(be32(b))} }

func address6(b []byte) address {
	return address{binary.BigEndian.Uint64(b), binary.BigEndian.Uint64(b[8:])}
}

func (a address) appendTo(text []byte) []byte {
	var b [16]byte
	binary.BigEndian.PutUint64(b[:], a.high)
	binary.BigEndian.PutUint64(b[8:], a.low)
	return netip.AddrFrom16(b).Unmap().AppendTo(text)
}

// endpoints identifies one direction of a connection. It leaves out tags and tunnels, since a mirror
// delivers one packet under several.
type endpoints struct {
	from, to         address
	fromPort, toPort uint16
}

func (e *endpoints) reversed() *endpoints { return &endpoints{e.to, e.from, e.toPort, e.fromPort} }

// key hashes the endpoints with whatever else tells flows apart. It is never 0. It has no seed, so
// that a full table gives up the same flows in every run.
func (e *endpoints) key(protocol layers.IPProtocol, more uint64) uint64 {
	h := mix(uint64(protocol)<<32 | uint64(e.fromPort)<<16 | uint64(e.toPort))
	return mix(mix(mix(mix(mix(h^e.from.high)^e.from.low)^e.to.high)^e.to.low)^more) | 1
}

func mix(h uint64) uint64 {
	high, low := bits.Mul64(h^0x2d358dccaa6c78a5, 0x9e3779b97f4a7c15)
	return high ^ low
}

// digest hashes a name or an id, whatever its letter case.
func digest[T string | []byte](text T) uint64 {
	h := uint64(len(text))
	for i := range len(text) {
		h = (h ^ uint64(lower(text[i]))) * 1099511628211
	}
	return mix(h)
}

func (d *decoder) ip(b []byte) {
	switch {
	case !d.has(b, 20) || !d.descend():
	case b[0]>>4 == 4:
		d.ipv4(b)
	case d.validOrCount(b[0]>>4 == 6) && d.has(b, 40):
		d.ipv6(b)
	}
}

func (d *decoder) ipv4(b []byte) {
	ip := &d.layers.ipv4
	// gopacket reports a bad option as an error, but sets the payload first.
	_ = ip.DecodeFromBytes(b[:min(len(b), math.MaxUint16)], gopacket.NilDecodeFeedback)
	if !d.validOrCount(ip.Payload != nil) {
		return
	}
	payload, missing := ip.Payload, max(0, int(ip.Length)-len(b))
	if be16(b[2:]) == 0 { // an offloaded packet may be over 64 KiB, where gopacket's length wraps
		payload = b[len(ip.Contents):]
	}
	e := endpoints{from: address4(ip.SrcIP), to: address4(ip.DstIP)}
	if more := ip.Flags&layers.IPv4MoreFragments != 0; more || ip.FragOffset != 0 {
		d.fragment(&e, ip.Protocol, uint32(ip.Id), segment{uint32(ip.FragOffset) * 8, payload, missing}, more)
	} else {
		d.transport(&e, ip.Protocol, payload, missing)
	}
}

// ipv6 is read here because gopacket refuses an offloaded packet, whose length is 0.
func (d *decoder) ipv6(b []byte) {
	e, payload, missing := endpoints{from: address6(b[8:]), to: address6(b[24:])}, b[40:], 0
	if size := int(be16(b[4:])); size > 0 {
		payload, missing = payload[:min(size, len(payload))], max(0, size-len(payload))
	}
	d.transport(&e, layers.IPProtocol(b[6]), payload, missing)
}

// transport reads the payload of an IP packet, of which the capture lacks the last missing bytes.
func (d *decoder) transport(e *endpoints, protocol layers.IPProtocol, b []byte, missing int) {
	switch protocol {
	case layers.IPProtocolTCP:
		tcp := &d.layers.tcp
		tcp.Payload = nil
		_ = tcp.DecodeFromBytes(b, gopacket.NilDecodeFeedback) // a bad option is an error that leaves the payload
		if d.validOrCount(tcp.Payload != nil) {
			e.fromPort, e.toPort = uint16(tcp.SrcPort), uint16(tcp.DstPort)
			d.tcp(e, tcp, segment{tcp.Seq, tcp.Payload, missing})
		}
	case layers.IPProtocolUDP:
		udp := &d.layers.udp
		ok := d.decode(udp, b)
		if ok {
			e.fromPort, e.toPort = uint16(udp.SrcPort), uint16(udp.DstPort)
			d.udp(e, udp.Payload)
		}
	case layers.IPProtocolIPv4, layers.IPProtocolIPv6:
		d.ip(b)
	case layers.IPProtocolGRE:
		d.gre(b)
	case layers.IPProtocolMPLSInIP:
		d.etherType(etherMPLS, b)
	case layers.IPProtocolEtherIP:
		d.ethernet(after(b, 2))
	case layers.IPProtocolIPv6HopByHop, layers.IPProtocolIPv6Routing, layers.IPProtocolIPv6Destination:
		if d.has(b, 8) && d.descend() {
			d.transport(e, layers.IPProtocol(b[0]), after(b, 8+8*int(b[1])), missing)
		}
	case layers.IPProtocolAH:
		if d.has(b, 8) && d.descend() {
			d.transport(e, layers.IPProtocol(b[0]), after(b, 8+4*int(b[1])), missing)
		}
	case layers.IPProtocolIPv6Fragment:
		if d.has(b, 8) && d.descend() {
			d.fragment(e, layers.IPProtocol(b[0]), be32(b[4:]), segment{uint32(be16(b[2:]) &^ 7), b[8:], missing}, b[3]&1 != 0)
		}
	case layers.IPProtocolICMPv4, layers.IPProtocolICMPv6: // a packet that an ICMP error quotes is not a visit
	case layers.IPProtocolIGMP, layers.IPProtocolOSPF, layers.IPProtocolVRRP, layers.IPProtocolNoNextHeader:
	default:
		d.countUnknown("IP protocol %d", uint16(protocol))
	}
}
