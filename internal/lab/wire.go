package lab

import (
	"io"
	"net"
	"net/netip"
	"slices"
	"time"

	"github.com/google/gopacket"
	"github.com/google/gopacket/layers"
	"github.com/google/gopacket/pcapgo"
	"github.com/miekg/dns"
)

// MSS is the most data that Flow puts into one segment.
const MSS = 1448

// CaptureTime is when a made-up capture begins.
func CaptureTime() time.Time { return time.Date(2026, 10, 19, 8, 0, 0, 0, time.UTC) }

// Flow makes the Ethernet frames of one direction of a made-up connection.
type Flow struct {
	From, To netip.AddrPort
	Seq      uint32
}

// NewFlow returns the flow between two addresses with ports.
func NewFlow(from, to string) *Flow {
	return &Flow{netip.MustParseAddrPort(from), netip.MustParseAddrPort(to), 1000}
}

// Back returns the other direction.
func (f *Flow) Back() *Flow { return &Flow{f.To, f.From, 7 << 20} }

// SYN opens the connection.
func (f *Flow) SYN() []byte { return f.TCP(layers.TCP{SYN: true, Seq: f.Seq - 1}, nil) }

// Send returns the segments that carry data next.
func (f *Flow) Send(data []byte) (frames [][]byte) {
	for part := range slices.Chunk(data, MSS) {
		frames = append(frames, f.Segment(f.Seq, part))
		f.Seq += uint32(len(part))
	}
	return frames
}

// Segment returns one segment, wherever in the stream it lies.
func (f *Flow) Segment(seq uint32, data []byte) []byte {
	return f.TCP(layers.TCP{ACK: true, Seq: seq}, data)
}

// TCP returns a segment with the header's flags and numbers, and a timestamp option as Linux sends.
func (f *Flow) TCP(h layers.TCP, data []byte) []byte {
	h.SrcPort, h.DstPort, h.Window = layers.TCPPort(f.From.Port()), layers.TCPPort(f.To.Port()), 65535
	h.Options = []layers.TCPOption{{OptionType: 1}, {OptionType: 1}, {OptionType: 8, OptionData: make([]byte, 8)}}
	return f.IP(layers.IPProtocolTCP, &h, gopacket.Payload(data))
}

// UDP returns a datagram.
func (f *Flow) UDP(data []byte) []byte {
	return f.IP(layers.IPProtocolUDP,
		&layers.UDP{SrcPort: layers.UDPPort(f.From.Port()), DstPort: layers.UDPPort(f.To.Port())}, gopacket.Payload(data))
}

// IP returns a packet of any protocol. Checksums are unset, as under offload.
func (f *Flow) IP(protocol layers.IPProtocol, inner ...gopacket.SerializableLayer) []byte {
	from, to := f.From.Addr().AsSlice(), f.To.Addr().AsSlice()
	link := &layers.Ethernet{
		SrcMAC:       net.HardwareAddr{2, 0, 0, 0, 1, 1},
		DstMAC:       net.HardwareAddr{2, 0, 0, 0, 1, 2},
		EthernetType: layers.EthernetTypeIPv4,
	}
	var ip gopacket.SerializableLayer = &layers.IPv4{Version: 4, TTL: 64, Protocol: protocol, SrcIP: from, DstIP: to}
	if f.From.Addr().Is6() {
		link.EthernetType = layers.EthernetTypeIPv6
		ip = &layers.IPv6{Version: 6, HopLimit: 64, NextHeader: protocol, SrcIP: from, DstIP: to}
	}
	out := gopacket.NewSerializeBufferExpectedSize(1600, 0)
	all := append([]gopacket.SerializableLayer{link, ip}, inner...)
	check(gopacket.SerializeLayers(out, gopacket.SerializeOptions{FixLengths: true}, all...))
	return slices.Clip(out.Bytes())
}

// Pcap writes a capture of Ethernet frames, which are 50 µs apart.
type Pcap struct {
	At time.Time

	w *pcapgo.Writer
}

// NewPcap writes the file's header.
func NewPcap(w io.Writer) *Pcap {
	p := &Pcap{At: CaptureTime(), w: pcapgo.NewWriter(w)}
	check(p.w.WriteFileHeader(262144, layers.LinkTypeEthernet))
	return p
}

// Add writes frames.
func (p *Pcap) Add(frames ...[]byte) {
	for _, frame := range frames {
		p.At = p.At.Add(50 * time.Microsecond)
		check(p.w.WritePacket(gopacket.CaptureInfo{Timestamp: p.At, CaptureLength: len(frame), Length: len(frame)}, frame))
	}
}

// Question returns a DNS question.
func Question(id uint16, name string, recordType uint16) []byte {
	m := new(dns.Msg).SetQuestion(dns.Fqdn(name), recordType)
	m.Id = id
	return must(m.Pack())
}

// Answer returns the answer to a question, with records as in a zone file.
func Answer(question []byte, code int, records ...string) []byte {
	var q dns.Msg
	check(q.Unpack(question))
	m := new(dns.Msg).SetRcode(&q, code)
	for _, text := range records {
		m.Answer = append(m.Answer, must(dns.NewRR(text)))
	}
	return must(m.Pack())
}

// Sized puts a length of two bytes before b.
func Sized(b []byte) []byte { return append([]byte{byte(len(b) >> 8), byte(len(b))}, b...) }
