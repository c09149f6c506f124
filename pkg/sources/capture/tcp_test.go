package capture

import (
	"bytes"
	"fmt"
	"math"
	"net/netip"
	"runtime"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/http2"
	"golang.org/x/net/http2/hpack"
	"pgregory.net/rapid"

	"pure.example/pure/internal/lab"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/sources"
)

const decoy = "GET /decoy HTTP/1.1\r\nHost: body.test\r\n\r\n"

func withBodies() []byte {
	return join(
		get("a.test", "/1"),
		fmt.Sprintf("POST /2 HTTP/1.1\r\nhost: a.test\r\ncontent-length: %d\r\n\r\n%s", len(decoy), decoy),
		fmt.Sprintf("PUT /3 HTTP/1.1\nHost:a.test\nTransfer-Encoding: gzip, Chunked\n\n%x;a=b\r\n%s\r\n0\r\nGET: x\r\n\r\n",
			len(decoy), decoy),
		get("a.test", "/4"),
	)
}

func h2Requests(paths ...string) []byte {
	var fields bytes.Buffer
	out := bytes.NewBufferString(h2Preface)
	framer, encoder := http2.NewFramer(out, nil), hpack.NewEncoder(&fields)
	_ = framer.WriteSettings()
	for i, path := range paths {
		fields.Reset()
		for pair := range slices.Chunk([]string{":method", "GET", ":scheme", "http", ":authority", "a.test", ":path",
			path}, 2) {
			_ = encoder.WriteField(hpack.HeaderField{Name: pair[0], Value: pair[1]})
		}
		id := uint32(2*i + 1)
		_ = framer.WriteHeaders(
			http2.HeadersFrameParam{
				StreamID:      id,
				BlockFragment: fields.Bytes()[:3],
				PadLength:     5,
				Priority:      http2.PriorityParam{Weight: 9},
			},
		)
		_ = framer.WriteContinuation(id, true, fields.Bytes()[3:])
		_ = framer.WriteData(id, true, []byte(decoy))
	}
	return out.Bytes()
}

// However a stream is cut, repeated and shuffled, it gives the same.
func TestReassembly(t *testing.T) {
	hello := lab.ClientHello("a.test", "h2")
	four := []string{"url http://a.test/1", "url http://a.test/2", "url http://a.test/3", "url http://a.test/4"}
	streams := []struct {
		data []byte
		want []string
	}{
		{hello, []string{"sni https://a.test/"}},
		{
			join(hello[:3], lab.Sized(hello[5:7]), hello[:3], lab.Sized(hello[7:]), changeCipher, hello),
			[]string{"sni https://a.test/"},
		},
		{
			join("CONNECT a.test:8443 HTTP/1.1\r\n\r\n", "CONNECT a.test:8443 HTTP/1.1\r\nProxy-Authorization: x\r\n\r\n",
				hello),
			[]string{"sni https://a.test:8443/"},
		},
		{withBodies(), four},
		{join(get("a.test", "/1"), h2Requests("/2", "/3", "/4")), four},
	}
	rapid.Check(t, func(t *rapid.T) {
		for _, s := range streams {
			f := client(8080)
			f.Seq = rapid.OneOf(rapid.Uint32(), rapid.Uint32Min(math.MaxUint32-200)).Draw(t, "start")
			var frames [][]byte
			for at := 0; at < len(s.data); {
				end := min(len(s.data), at+rapid.IntRange(1+len(s.data)/50, 1500).Draw(t, "size"))
				for range rapid.IntRange(1, 2).Draw(t, "copies") {
					from := max(0, at-rapid.IntRange(0, 20).Draw(t, "overlap"))
					frames = append(frames, f.Segment(f.Seq+uint32(from), s.data[from:end]))
				}
				at = end
			}
			read(append([][]byte{f.SYN()}, rapid.Permutation(append(frames, f.SYN())).Draw(t, "order")...)...).want(t, s.want...)
		}
	})
}

func TestWithoutSYN(t *testing.T) {
	long := join("GET /x HTTP/1.1\r\nCookie: ", strings.Repeat("c", 3000), "\r\nHost: a.test\r\n\r\n")
	for want, data := range map[string][]byte{"sni https://a.test/": lab.ClientHello("a.test"),
		"url http://a.test/x": long} {
		f := client(8080)
		syn, frames := f.SYN(), f.Send(data)
		rapid.Check(t, func(t *rapid.T) {
			all := slices.Concat(frames, frames, [][]byte{syn}[:rapid.IntRange(0, 1).Draw(t, "SYN")])
			read(
				rapid.Permutation(all).Draw(t, "order")...).want(t, want).
				counts(t, map[string]int64{counterNames[midstream]: 0, counterNames[gaps]: 0})
		})
	}
}

// Wherever a capture stops or loses a piece, it gives the whole name or nothing.
func TestNoPartialName(t *testing.T) {
	const host = "shop.example.com.br"
	for want, data := range map[string][]byte{
		"sni https://" + host + "/": lab.ClientHello(host, "h2"), "url http://" + host + "/cart": get(host, "/cart"),
		"url http://" + host + "/abs": get("other.test", "http://"+host+"/abs"), "sni https://" + host +
			":8443/": join("CONNECT ", host, ":8443 HTTP/1.1\r\n\r\n"),
	} {
		found, f := 0, client(3128)
		for n := 1; n < len(data); n++ {
			whole := f.Segment(f.Seq, data)
			for _, r := range []result{
				read(f.SYN(), whole[:len(whole)-len(data)+n]),
				read(f.SYN(), f.Segment(f.Seq, data[:n]), f.Segment(f.Seq+uint32(n)+1, data[n+1:])),
			} {
				if len(r.hits) > 0 {
					r.want(t, want)
					found++
				}
			}
		}
		if found == 0 {
			t.Errorf("no cut gave %s", want)
		}
	}
}

func TestGapsAndReuse(t *testing.T) {
	frames := connection(client(80), get("a.test", "/1"), get("a.test", "/lost"), get("a.test", "/3"))
	read(slices.Delete(frames, 2, 3)...).want(t, "url http://a.test/1", "url http://a.test/3").count(t, gaps, 1)

	frames = connection(client(80), "POST /1 HTTP/1.1\r\nHost: a.test\r\nContent-Length: 9000\r\n\r\n", 9000-len(decoy),
		decoy, get("a.test", "/2"))
	read(slices.Delete(frames, 3, 5)...).want(t, "url http://a.test/1", "url http://a.test/2").count(t, gaps, 0)

	frames = connection(client(80), h2Requests("/1"), "lost", h2Requests("/2")[len(h2Preface):])
	read(slices.Delete(frames, 2, 3)...).want(t, "url http://a.test/1").count(t, lostH2, 1)

	f := client(443)
	frames = connection(f, lab.ClientHello("a.test"))
	f.Seq += 5000
	frames = append(frames, connection(f, lab.ClientHello("b.test"))...)
	f.Seq += 1 << 30
	frames = append(frames, f.Send(lab.ClientHello("c.test"))...)
	read(frames...).want(t, "sni https://a.test/", "sni https://b.test/", "sni https://c.test/")

	f = lab.NewFlow("10.0.0.1:1025", "192.0.2.1:31080")
	back := f.Back()
	read(
		slices.Concat(connection(f, get("a.test", "/")), back.Send([]byte("HTTP/1.1 200 OK\r\n\r\n")),
			back.Send([]byte(decoy)))...).want(t, "url http://a.test:31080/")
}

func TestWhatIsAVisit(t *testing.T) {
	hello := lab.ClientHello
	for _, c := range []struct {
		port  int
		parts []any
		want  string
		count counter
	}{
		{8443, []any{hello("A.Test")}, "sni https://a.test:8443/", 0},
		{993, []any{hello("a.test", "h2")}, "sni https://a.test:993/", 0},
		{993, []any{hello("a.test")}, "", notWeb},
		{443, []any{hello("a.test", "dot")}, "", notWeb},
		{2525, []any{"EHLO a\r\n", "STARTTLS\r\n", hello("a.test")}, "", notWeb},
		{3128, []any{"CONNECT a.test:993 HTTP/1.1\r\n\r\n"}, "", notWeb},
		{3128, []any{"CONNECT a.test:80 HTTP/1.1\r\n\r\n"}, "sni http://a.test/", 0},
		{1080, []any{"\x05\x01\x00", "\x05\x01\x00\x01\xc0\x00\x02\x01\x20\xfb", hello("a.test")},
			"sni https://a.test:8443/", 0},
		{443, []any{hello("")}, "", noName},
		{443, []any{hello("a.test/x")}, "", badName},
		{443, []any{"\x16\x03\x01\x00\x06\x01\x00\x00\x02\x03\x03"}, "", badHellos},
		{443, []any{"\x16\x03\x01\x07\x00\x01\x00\x06\xfc\x03\x03"}, "", cutHellos},
		{22, []any{"SSH-2.0-OpenSSH\r\n"}, "", otherTCP},
		{554, []any{"OPTIONS * RTSP/1.0\r\nHost: a.test\r\n\r\n"}, "", otherTCP},
		{80, []any{get("[fd00::1]:81", "/")}, "url http://[fd00::1]:81/", 0},
		{3128, []any{get("b.test", "HTTP://ann:pw@a.test:81?q")}, "url http://a.test:81?q", 0},
		{3128, []any{get("a.test", "ftp://a.test/")}, "", badRequests},
		{80, []any{get("a.test", "/\x1b[2J")}, "", badRequests},
		{80, []any{get("a.test@b.test", "/")}, "", badName},
		{80, []any{"GET / HTTP/1.0\r\n\r\n"}, "", noHost},
		{80, []any{"GET / HTTP/1.1\r\nHost: a.te"}, "", cutRequests},
		{80, []any{get("a.test", "/"+strings.Repeat("x", 2*maxMessage))}, "", tooLong},
		{80, []any{get("a.test", "/ws"), "\x81\x85masked"}, "url http://a.test/ws", 0},
		{53, []any{join(lab.Sized(lab.Question(1, "a.test", 1)), lab.Sized(lab.Question(2, "a.test", 16)))},
			"dns https://a.test/", otherDNS},
	} {
		r := read(connection(client(c.port), c.parts...)...)
		if c.want == "" {
			r.want(t)
		} else {
			r.want(t, c.want)
		}
		if c.count != 0 {
			r.count(t, c.count, 1)
		}
	}
	for method, want := range map[string]sources.Method{"HEAD": sources.MethodGet, "POST": sources.MethodOther,
		"M-POST": sources.MethodOther} {
		if r := read(connection(client(80), method+" / HTTP/1.1\r\nHost: a.test\r\n\r\n")...); r.last.Method != want {
			t.Errorf("%s is %d", method, r.last.Method)
		}
	}
}

// Connections that stop inside their hello neither grow the heap nor lose a name that is whole.
func TestMemoryIsBounded(t *testing.T) {
	const connections = 100_000
	half, found := lab.ClientHello("a.test", "h2")[:lab.MSS], 0
	run := new(record.Run)
	d := new(
		Reader,
	).newDecoder(record.SourcePcap, defaultLimits, run, func(batch []sources.Sighting) { found += len(batch) })
	f := client(443)
	for i := range connections {
		f.From = netip.AddrPortFrom(netip.AddrFrom4([4]byte{10, 0, byte(i >> 8), byte(i)}), uint16(40000+i>>16))
		d.packet(linkEthernet, f.Segment(1, half), false)
	}
	var m runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&m)
	if err := d.finish(); err != nil || found != connections || m.HeapAlloc > 32<<20 ||
		!slices.Contains(run.Report().Flags, FlagLost) {
		t.Errorf("%d names, a heap of %d MiB, %v, %v", found, m.HeapAlloc>>20, run.Report(), err)
	}
}
