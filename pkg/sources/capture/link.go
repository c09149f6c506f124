package capture

import (
	"encoding/binary"

	"github.com/google/gopacket"
)

// The link types, as pcap numbers them.
const (
	linkNull      = 0
	linkEthernet  = 1
	linkPPP       = 9
	linkRawBSD    = 12
	linkRawOpen   = 14
	linkPPPHDLC   = 50
	linkPPPoE     = 51
	linkRaw       = 101
	linkCiscoHDLC = 104
	linkWiFi      = 105
	linkLoop      = 108
	linkSLL       = 113
	linkRadiotap  = 127
	linkPPI       = 192
	linkIPv4      = 228
	linkIPv6      = 229
	linkNFLOG     = 239
	linkSLL2      = 276
)

// The EtherTypes that are named in several places.
const (
	etherIPv4    = 0x0800
	etherIPv6    = 0x86dd
	etherBridged = 0x6558
	etherMPLS    = 0x8847
	etherPPPoE   = 0x8864
)

// snapHeader is the LLC header that an EtherType follows.
const snapHeader = "\xaa\xaa\x03\x00\x00\x00"

// maxDepth bounds the tags, tunnels and IP headers of one packet.
const maxDepth = 24

// has reports whether b holds a header of n bytes, and counts the packet if not.
func (d *decoder) has(b []byte, n int) bool { return d.validOrCount(len(b) >= n) }

func (d *decoder) validOrCount(ok bool) bool {
	if !ok {
		d.counts[badPackets]++
	}
	return ok
}

// descend reports whether the packet may have one more header.
func (d *decoder) descend() bool {
	d.depth++
	if d.depth > maxDepth {
		d.counts[deepPackets]++
	}
	return d.depth <= maxDepth
}

func (d *decoder) link(link uint16, b []byte) {
	switch link {
	case linkEthernet:
		d.ethernet(b)
	case linkNull, linkLoop:
		d.ip(after(b, 4))
	case linkRaw, linkRawBSD, linkRawOpen, linkIPv4, linkIPv6:
		d.ip(b)
	case linkPPP, linkPPPHDLC:
		d.ppp(b)
	case linkPPPoE:
		d.etherType(etherPPPoE, b)
	case linkCiscoHDLC:
		d.withEtherType(b, 2, 4)
	case linkSLL:
		d.withEtherType(b, 14, 16)
	case linkSLL2:
		d.withEtherType(b, 0, 20)
	case linkNFLOG:
		d.nflog(after(b, 4))
	case linkWiFi:
		d.wifi(b)
	case linkRadiotap:
		if d.has(b, 4) {
			d.wifi(after(b, int(binary.LittleEndian.Uint16(b[2:]))))
		}
	case linkPPI:
		if d.has(b, 8) && d.descend() {
			d.link(binary.LittleEndian.Uint16(b[4:]), after(b, int(binary.LittleEndian.Uint16(b[2:]))))
		}
	default:
		d.counts[unknownLinks]++
		d.lastLink = link
	}
}

// withEtherType reads a header of size bytes that has an EtherType at the given place.
func (d *decoder) withEtherType(b []byte, at, size int) {
	if d.has(b, size) {
		d.etherType(be16(b[at:]), b[size:])
	}
}

// decode fills a layer from b, and counts the packet if it cannot.
func (d *decoder) decode(layer gopacket.DecodingLayer, b []byte) bool {
	return d.validOrCount(layer.DecodeFromBytes(b, gopacket.NilDecodeFeedback) == nil)
}

// isWiFi reports whether a frame is 802.11 data, which pktmon writes into files that are marked as Ethernet.
// No Ethernet frame has these bytes there: they would be part of an impossible IP address.
func isWiFi(b []byte) bool {
	if len(b) < 32 || b[0]&0x7f != 0x08 {
		return false
	}
	at := 24 + 2*int(b[0]>>7) // QoS
	return hasPrefix(b[at:], snapHeader)
}

func (d *decoder) ethernet(b []byte) {
	if isWiFi(b) {
		d.wifi(b)
		return
	}
	eth := &d.layers.ethernet
	ok := d.decode(eth, b)
	if ok {
		d.etherType(uint16(eth.EthernetType), eth.Payload)
	}
}

func (d *decoder) etherType(etherType uint16, b []byte) {
	if !d.descend() {
		return
	}
	switch etherType {
	case etherIPv4, etherIPv6:
		d.ip(b)
	case 0x8100, 0x88a8, 0x9100: // VLAN tags
		tag := &d.layers.vlan
		ok := d.decode(tag, b)
		if ok {
			d.etherType(uint16(tag.Type), tag.Payload)
		}
	case etherBridged:
		d.ethernet(b)
	case etherMPLS, 0x8848:
		d.mpls(b)
	case etherPPPoE:
		d.ppp(after(b, 6))
	case 0x880b: // PPTP's
		d.ppp(b)
	case 0x8909: // Cisco's security group tag
		d.withEtherType(b, 6, 8)
	case 0x8926: // VN-Tag
		d.withEtherType(b, 4, 6)
	case 0x0806, 0x8035, 0x8808, 0x8809, 0x8863, 0x888e, 0x88cc, 0x88f7, 0x9000: // ARP and other control protocols
	default:
		if etherType < 0x600 { // a length
			d.llc(b)
		} else {
			d.countUnknown("EtherType %#04x", etherType)
		}
	}
}

// llc follows a SNAP header. Other LLC frames are switches' control traffic.
func (d *decoder) llc(b []byte) {
	if len(b) >= 8 && hasPrefix(b, snapHeader) {
		d.withEtherType(b, 6, 8)
	}
}

func (d *decoder) mpls(b []byte) {
	for bottom := false; !bottom; b = b[4:] {
		if !d.has(b, 5) {
			return
		}
		bottom = b[2]&1 != 0
	}
	switch b[0] >> 4 {
	case 4, 6:
		d.ip(b)
	case 0: // a pseudowire's control word
		d.ethernet(after(b, 4))
	default:
		d.ethernet(b)
	}
}

func (d *decoder) ppp(b []byte) {
	if len(b) >= 2 && be16(b) == 0xff03 {
		b = b[2:]
	}
	if !d.has(b, 2) {
		return
	}
	protocol, size := be16(b), 2
	if b[0]&1 != 0 { // compressed to one byte
		protocol, size = uint16(b[0]), 1
	}
	switch {
	case protocol == 0x21, protocol == 0x57:
		d.ip(b[size:])
	case protocol == 0x281:
		d.etherType(etherMPLS, b[size:])
	case protocol < 0x8000: // the rest is link control
		d.countUnknown("PPP protocol %#04x", protocol)
	}
}

func (d *decoder) nflog(b []byte) {
	const payload = 9
	for d.has(b, 4) {
		// The writer's byte order is unknown, but a type is small.
		var order binary.ByteOrder = binary.LittleEndian
		if b[2]&0x7f == 0 && b[3]&0x7f != 0 {
			order = binary.BigEndian
		}
		size := max(4, int(order.Uint16(b)))
		if order.Uint16(b[2:]) == payload {
			d.ip(b[4:min(size, len(b))])
			return
		}
		b = after(b, padded(size))
	}
}

// wifi reads the data frames of an open or decrypted network.
func (d *decoder) wifi(b []byte) {
	if !d.has(b, 2) || b[0]&0x4c != 0x08 {
		return
	}
	if b[1]&0x40 != 0 {
		d.countUnknown("encrypted 802.%d", 11)
		return
	}
	size := 24
	if b[1]&3 == 3 { // four addresses
		size += 6
	}
	if b[0]&0x80 != 0 { // QoS, and perhaps HT control
		size += 2 + 4*int(b[1]>>7)
	}
	if len(b) > size && b[size] != 0xaa { // some drivers pad the header
		size = padded(size)
	}
	d.llc(after(b, size))
}
