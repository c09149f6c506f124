package capture

import (
	"runtime/metrics"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/miekg/dns"
	"github.com/quic-go/quic-go"

	"pure.example/pure/internal/lab"
)

// survive wants a decoder to end soon, to allocate by the input's size and not its claims, and to
// give only URLs with a sound host.
func survive(t *testing.T, size int, run func() result) {
	allocated := func() uint64 {
		sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
		metrics.Read(sample)
		return sample[0].Value.Uint64()
	}
	defer time.AfterFunc(time.Minute, func() { panic("the decoder hangs") }).Stop()
	before := allocated()
	r := run()
	if used := allocated() - before; used > 4<<20+2000*uint64(size) {
		t.Errorf("%d bytes of input took %d", size, used)
	}
	for seen := range r.hits {
		_, rest, _ := strings.Cut(seen, "://")
		authority := rest[:strings.IndexAny(rest+"/", "/?")]
		if _, _, ok := splitAuthority([]byte(authority), 0); !ok || hasControl([]byte(seen)) {
			t.Errorf("gave %q", seen)
		}
	}
}

func FuzzFile(f *testing.F) {
	frames := slices.Concat(twoRequests(), fragments(client(53).UDP(lab.Question(1, "a.test", 1)), 16),
		connection(client(443), lab.ClientHello("a.test")[:200]))
	f.Add(pcapOf(linkEthernet, frames...))
	f.Add(pcapngOf(frames...))
	f.Add(
		join(section, block(1, "\x00\x01", 6, "\x00\x09\x00\x01\x82", 3), block(3, u32(len(frames[1])), frames[1]),
			block(5, 20)),
	)
	f.Fuzz(func(t *testing.T, file []byte) { survive(t, len(file), func() result { return readSmall(file) }) })
}

func FuzzTunnels(f *testing.F) {
	frame := client(80).Send(get("a.test", "/"))[0]
	for _, w := range wrappings(frame) {
		f.Add(w.link, w.frame, frame)
	}
	for _, flow := range []*lab.Flow{client(53), lab.NewFlow("[fd00::1]:40000", "[fd00::2]:53")} {
		parts := fragments(flow.UDP(lab.Question(1, "a.test", dns.TypeA)), 24)
		f.Add(uint16(linkEthernet), parts[1], parts[0])
	}
	f.Add(uint16(linkEthernet), published(1, "cover.test"), frame)
	f.Fuzz(func(t *testing.T, link uint16, one, two []byte) {
		survive(t, len(one)+len(two), func() result {
			return decode(func(d *decoder) error {
				d.packet(link, slices.Clip(one), false)
				d.packet(link, slices.Clip(two), false)
				return nil
			})
		})
	})
}

// fuzzStream sends data in segments. Each pair of bytes in plan moves, sizes and cuts one.
func fuzzStream(t *testing.T, data, plan []byte) {
	f := client(80)
	var frames [][]byte
	at := 0
	for ; len(plan) >= 2 && len(frames) < 300; plan = plan[2:] {
		at = min(max(0, at+int(int8(plan[0]))), len(data))
		part := data[at:min(len(data), at+int(plan[1]))]
		switch frame := f.Segment(f.Seq+uint32(at), part); plan[1] {
		case 0:
			frames = append(frames, f.SYN())
		case 255:
			frames = append(frames, frame[:len(frame)-len(part)/2])
		default:
			frames = append(frames, frame)
		}
		at += len(part)
	}
	f.Seq += uint32(at)
	frames = append(frames, f.Send(data[at:])...)
	survive(t, len(data)+100*len(frames), func() result { return read(frames...) })
}

func FuzzTLS(f *testing.F) {
	for _, data := range [][]byte{lab.ClientHello("a.test", "h2"), echVisits("cover.test", 1)[1][66:],
		join(changeCipher, lab.ClientHello("a.test")[:300])} {
		f.Add(data, []byte{})
		f.Add(data, []byte{0, 0, 9, 40, 0xcf, 9, 40, 255})
	}
	f.Fuzz(fuzzStream)
}

func FuzzHTTP(f *testing.F) {
	for _, data := range [][]byte{withBodies(), h2Requests("/1", "/2"),
		join("CONNECT [fd00::1]:81 HTTP/1.1\r\n\r\n", get("a.test", "http://u@b.test:1/x"))} {
		f.Add(data, []byte{})
		f.Add(data, []byte{0, 0, 9, 40, 0xcf, 9, 40, 255})
	}
	f.Fuzz(fuzzStream)
}

// FuzzQUIC sends its input both as it is and sealed, since no mutation passes the cipher.
func FuzzQUIC(f *testing.F) {
	initials, hello := lab.Initials("a.test", quic.Version1), lab.ClientHello("a.test", "h3")[5:]
	f.Add(initials[0], initials[1])
	f.Add(cryptoFrame(90, hello[90:300]), join("\x02\x01\x00\x01\x00\x00\x00", cryptoFrame(0, hello[:100])))
	f.Add(join("\xc3Q046\x5012345678", googleHelloOf("a.test")), cryptoFrame(0, googleHelloOf("a.test")))
	f.Fuzz(func(t *testing.T, one, two []byte) {
		one, two = one[:min(len(one), 60_000)], two[:min(len(two), 60_000)]
		frames := datagrams(client(443), one, two, seal(1, "id", "id", one), seal(1, "id", "next", two),
			seal(1, "retry", "retry", two))
		survive(t, len(one)+len(two), func() result { return read(frames...) })
	})
}
