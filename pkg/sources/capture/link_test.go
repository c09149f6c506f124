package capture

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/gopacket"
	"github.com/google/gopacket/layers"
	"github.com/google/gopacket/pcapgo"
	"pgregory.net/rapid"

	"pure.example/pure/internal/lab"
)

type wrapping struct {
	link  uint16
	frame []byte
}

// wrappings returns one Ethernet frame under every link type and in every tunnel.
func wrappings(frame []byte) map[string]wrapping {
	ip, etherType, macs := frame[14:], frame[12:14], frame[:12]
	ppp := map[byte]string{4: "\x21", 6: "\x57"}[ip[0]>>4]
	ether := func(parts ...any) wrapping { return wrapping{linkEthernet, join(macs, join(parts...))} }
	inIP := func(protocol layers.IPProtocol, parts ...any) wrapping {
		return wrapping{
			linkEthernet,
			lab.NewFlow("[fd00::1]:1", "[fd00::2]:2").IP(protocol, gopacket.Payload(join(parts...))),
		}
	}
	gre := func(parts ...any) wrapping { return inIP(layers.IPProtocolGRE, parts...) }
	udp := func(port string, parts ...any) wrapping {
		return wrapping{linkEthernet, lab.NewFlow("10.9.0.1:50000", "10.9.0.2:"+port).UDP(join(parts...))}
	}
	snap := join("\xaa\xaa\x03", 3, etherType, ip)
	return map[string]wrapping{
		"Ethernet with a trailer": {linkEthernet, join(frame, "GET /")},
		"loopback":                {linkNull, join("\x02", 3, ip)},
		"raw":                     {linkRaw, ip},
		"PPP":                     {linkPPP, join("\xff\x03\x00", ppp, ip)},
		"short PPP":               {linkPPP, join(ppp, ip)},
		"HDLC":                    {linkCiscoHDLC, join(2, etherType, ip)},
		"SLL":                     {linkSLL, join(4, "\xff\xff", 8, etherType, ip)},
		"SLL2":                    {linkSLL2, join(etherType, 18, ip)},
		"NFLOG": {
			linkNFLOG,
			join(4, "\x05\x00\x0a\x00", 4, binary.LittleEndian.AppendUint16(nil, uint16(4+len(ip))), "\x09\x00", ip),
		},
		"big-endian NFLOG": {
			linkNFLOG,
			join(4, binary.BigEndian.AppendUint16(nil, uint16(4+len(ip))), "\x00\x09", ip),
		},
		"802.11":             {linkWiFi, join("\x08\x01", 22, snap)},
		"802.11 as Ethernet": {linkEthernet, join("\x88\x01", 24, snap)},
		"radiotap":           {linkRadiotap, join("\x00\x00\x08\x00", 4, "\x88\x01", 24, snap)},
		"PPI":                {linkPPI, join("\x00\x00\x08\x00\x01", 3, frame)},
		"SNAP":               ether(lab.Sized(snap)),
		"QinQ":               ether("\x88\xa8\x00\x01\x81\x00\x00\x02", etherType, ip),
		"SGT":                ether("\x89\x09", 6, etherType, ip),
		"VN-Tag":             ether("\x89\x26", 4, etherType, ip),
		"MPLS":               ether("\x88\x47", 4, "\x00\x00\x01\x40", ip),
		"pseudowire":         ether("\x88\x47\x00\x00\x01\x40", 4, frame),
		"PPPoE":              ether("\x88\x64", 7, ppp, ip),
		"IP in IP":           inIP(layers.IPProtocolIPv4, ip),
		"extension headers":  inIP(layers.IPProtocolIPv6HopByHop, "\x3c", 7, "\x33\x01", 14, "\x29\x01", 10, ip),
		"EtherIP":            inIP(layers.IPProtocolEtherIP, "\x30\x00", frame),
		"GRE":                gre("\xb0\x00", etherType, 12, ip),
		"GRE bridge":         gre("\x20\x00\x65\x58", 4, frame),
		"WCCP":               gre("\x00\x00\x88\x3e", 4, ip),
		"ERSPAN I":           gre("\x00\x00\x88\xbe", frame),
		"ERSPAN II":          gre("\x10\x00\x88\xbe", 12, frame),
		"ERSPAN III":         gre("\x10\x00\x22\xeb", 15, "\x01", 8, frame),
		"ERSPAN III of IP":   gre("\x00\x00\x22\xeb", 10, "\x08\x00", ip),
		"VXLAN":              udp("4789", 8, frame),
		"Geneve":             udp("6081", "\x11\x00\x65\x58", 4+4*0x11, frame),
		"GRE in UDP":         udp("4754", 2, etherType, ip),
		"GTP-U":              udp("2152", "\x34\xff", 9, "\x85\x01", 3, ip),
		"TZSP":               udp("37008", "\x01\x00\x00\x01\x00\x0a\x01\x07\x01", frame),
	}
}

func TestLinksAndTunnels(t *testing.T) {
	for _, f := range []*lab.Flow{client(80), lab.NewFlow("[2001:db8::1]:40000", "[2001:db8::2]:80")} {
		for name, w := range wrappings(f.Send(get("a.test", "/x"))[0]) {
			t.Run(name, func(t *testing.T) {
				r := readBytes(pcapOf(w.link, w.frame)).want(t, "url http://a.test/x")
				if string(r.last.Client) != f.From.Addr().String() {
					t.Errorf("the client is %s", r.last.Client)
				}
				for n := range len(w.frame) - len("\r\n\r\nGET /") {
					readSmall(pcapOf(w.link, w.frame[:n])).want(t)
				}
			})
		}
	}
}

func TestUnknownIsCounted(t *testing.T) {
	frame := client(80).Send(get("a.test", "/"))[0]
	frames := [][]byte{
		frame[:20], client(80).IP(layers.IPProtocolESP, gopacket.Payload("sealed")),
		client(80).IP(layers.IPProtocolICMPv4, gopacket.Payload(join(8, frame[14:]))),
		join(frame[:12], strings.Repeat("\x81\x00\x00\x01", 30), frame[12:]), client(1900).UDP(get("a.test", "/")),
		client(
			443,
		).UDP(join("\xc0\x1a\x2a\x3a\x4a", 1200)),
		client(443).UDP(join("\xc0\x00\x00\x00\x01\x00\x00\x00\x20", 1200)),
	}
	for i := range 20 {
		frames = append(frames, join(12, []byte{0x70, byte(i)}, 50))
	}
	read(frames...).want(t).counts(t, map[string]int64{
		counterNames[badPackets]: 1, "packets of IP protocol 50": 1, counterNames[deepPackets]: 1,
		counterNames[unknownQUIC]:     1,
		counterNames[undecryptedQUIC]: 1, "packets of EtherType 0x7000": 1, "packets of further protocols": 13,
		CountPackets: 27,
	})
	if err := readBytes(pcapOf(220, frame)).err; err == nil || !strings.Contains(err.Error(), "link type 220") {
		t.Errorf("a USB capture gives %v", err)
	}
}

func TestOffloadedLength(t *testing.T) {
	post := join("POST /up HTTP/1.1\r\nHost: a.test\r\nContent-Length: 70000\r\n\r\n", 70000, get("a.test", "/next"))
	for at, f := range map[int]*lab.Flow{16: client(80), 18: lab.NewFlow("[fd00::1]:40000", "[fd00::2]:80")} {
		frame := join(f.Segment(1, post[:10]), post[10:])
		frame[at], frame[at+1] = 0, 0
		read(frame).want(t, "url http://a.test/up", "url http://a.test/next")
	}
}

// fragments cuts a frame's IP payload into pieces of size bytes.
func fragments(frame []byte, size int) (frames [][]byte) {
	be := binary.BigEndian
	start := map[byte]int{4: 34, 6: 54}[frame[14]>>4]
	for offset := 0; start+offset < len(frame); offset += size {
		part, header, more := frame[start+offset:min(start+offset+size, len(frame))], bytes.Clone(frame[:start]), 0
		if start+offset+size < len(frame) {
			more = 1
		}
		if start == 34 {
			be.PutUint16(header[16:], uint16(20+len(part)))
			be.PutUint16(header[20:], uint16(more<<13|offset/8))
		} else {
			be.PutUint16(header[18:], uint16(8+len(part)))
			header = join(header, header[20:21], 1, be.AppendUint16(nil, uint16(offset|more)), 4)
			header[20] = byte(layers.IPProtocolIPv6Fragment)
		}
		frames = append(frames, join(header, part))
	}
	return frames
}

func TestFragments(t *testing.T) {
	hello := lab.ClientHello("a.test", "h2")
	rapid.Check(t, func(t *rapid.T) {
		from := rapid.SampledFrom([]string{"10.0.0.%d", "[fd00::%d]"}).Draw(t, "family")
		frame := lab.NewFlow(fmt.Sprintf(from+":40000", 1), fmt.Sprintf(from+":443", 2)).Segment(1, hello)
		parts := fragments(frame, 8*rapid.IntRange(1, 150).Draw(t, "size"))
		twice := rapid.Permutation(slices.Concat(parts, parts)).Draw(t, "order")
		read(twice...).want(t, "sni https://a.test/").counts(t, map[string]int64{counterNames[lostFragments]: 0})
		read(parts[1:]...).want(t).counts(t, map[string]int64{counterNames[lostFragments]: 1})
	})
}

// These faults of gopacket are why pure reads some headers itself. If one is mended, that code can go.
func TestWhatGopacketGetsWrong(t *testing.T) {
	panics := func(decoder gopacket.Decoder) (panicked bool) {
		defer func() { panicked = recover() != nil }()
		for i := range 32 {
			size := i / 2
			short := bytes.Repeat([]byte{byte(i % 2 * 0xff)}, size)
			gopacket.NewPacket(short[:size:size], decoder, gopacket.DecodeOptions{SkipDecodeRecovery: true, NoCopy: true})
		}
		return false
	}
	for _, layer := range []gopacket.LayerType{
		layers.LayerTypeGRE, layers.LayerTypeERSPANII, layers.LayerTypeGeneve, layers.LayerTypeGTPv1U,
		layers.LayerTypeRadioTap, layers.LayerTypeEtherIP, layers.LayerTypeMPLS, layers.LayerTypePPP,
	} {
		if !panics(layer) {
			t.Errorf("%v survives short packets", layer)
		}
	}
	offloaded := lab.NewFlow("[fd00::1]:40000", "[fd00::2]:80").Segment(1, get("a.test", "/"))[14:]
	offloaded[4], offloaded[5] = 0, 0
	if new(layers.IPv6).DecodeFromBytes(offloaded, gopacket.NilDecodeFeedback) == nil {
		t.Error("it takes an offloaded IPv6 packet")
	}
	if r, err := pcapgo.NewReader(bytes.NewReader(pcapOf(linkSLL2))); err != nil || r.LinkType() != linkSLL2&0xff {
		t.Errorf("it reads the link type of SLL2 whole: %v", err)
	}
}

func TestABadOptionLosesNoPayload(t *testing.T) {
	frame := client(80).Segment(1, join("\x02\x00\x00\x00", get("a.test", "/")))
	frame[14+20+12] += 1 << 4 // the payload's first bytes become a TCP option of length 0
	read(frame).want(t, "url http://a.test/")
}
