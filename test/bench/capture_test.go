//go:build bench

package bench

import (
	"bufio"
	"fmt"
	"io"
	"math/rand/v2"
	"net/netip"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/google/gopacket/layers"
	"github.com/quic-go/quic-go"

	"pure.example/pure/internal/lab"
)

// traffic makes up the browsing of 5,000 clients on 4,000 hosts, which follow Zipf's law. Of its
// connections 65% are TLS, 25% QUIC and 10% HTTP/1.1; half follow a DNS lookup, and a fifth are IPv6.
// The hellos are those of crypto/tls and quic-go, and fill two packets.
type traffic struct {
	random     *rand.Rand
	popularity *rand.Zipf
	noise      []byte
	hellos     map[string][]byte
	initials   map[string][][]byte
	made       int
}

func newTraffic() *traffic {
	random := rand.New(rand.NewPCG(3, 4))
	t := &traffic{
		random,
		rand.NewZipf(random, 1.01, 1, 3999),
		make([]byte, 1<<20),
		map[string][]byte{},
		map[string][][]byte{},
		0,
	}
	_, _ = rand.NewChaCha8([32]byte{}).Read(t.noise)
	return t
}

func (t *traffic) bytes(n int) []byte { return t.noise[t.random.IntN(len(t.noise)-n):][:n] }

func (t *traffic) record(n int) []byte { return append([]byte{23, 3, 3}, lab.Sized(t.bytes(n))...) }

// next returns a new connection's host, and its client's side.
func (t *traffic) next(port uint16) (string, *lab.Flow) {
	t.made++
	site, client := t.popularity.Uint64(), t.random.IntN(5000)
	from, to := netip.AddrFrom4(
		[4]byte{10, 1, byte(client / 250), byte(client%250 + 1)},
	), netip.AddrFrom4(
		[4]byte{198, 18, byte(site >> 8), byte(site)},
	)
	if client%5 == 0 {
		from, to = netip.MustParseAddr(fmt.Sprint("fd00::", client)), netip.MustParseAddr(fmt.Sprint("2001:db8::", site))
	}
	return fmt.Sprintf("www.site%d.test", site),
		&lab.Flow{
			From: netip.AddrPortFrom(from, uint16(32768+t.made%28000)),
			To:   netip.AddrPortFrom(to, port),
			Seq:  t.random.Uint32(),
		}
}

func (t *traffic) hello(host string) []byte {
	if t.hellos[host] == nil {
		t.hellos[host] = lab.ClientHello(host, "h2", "http/1.1")
	}
	return t.hellos[host]
}

// connection returns the frames of a whole connection, in both directions.
func (t *traffic) connection() (frames [][]byte) {
	kind := t.random.IntN(100)
	host, up := t.next(443)
	if kind < 10 {
		up.To = netip.AddrPortFrom(up.To.Addr(), 80)
	}
	down, size := up.Back(), min(300+int(t.random.ExpFloat64()*3000), 60_000)
	if t.random.IntN(2) == 0 {
		resolver, question := &lab.Flow{
			From: up.From,
			To:   netip.AddrPortFrom(up.To.Addr(), 53),
		}, lab.Question(uint16(t.made), host, 1)
		frames = append(frames, resolver.UDP(question), resolver.Back().UDP(lab.Answer(question, 0, host+". A 198.18.0.1")))
	}
	if kind >= 75 {
		if t.initials[host] == nil {
			t.initials[host] = lab.Initials(host, quic.Version1)
		}
		frames = append(frames, up.UDP(t.initials[host][0]), up.UDP(t.initials[host][1]))
		for range 3 + size/600 {
			frames = append(frames, down.UDP(append([]byte{0x40}, t.bytes(1250)...)),
				up.UDP(append([]byte{0x40}, t.bytes(40)...)))
		}
		return frames
	}
	frames = append(frames, up.SYN(), down.TCP(layers.TCP{SYN: true, ACK: true, Seq: down.Seq - 1, Ack: up.Seq}, nil))
	segment := func(from, to *lab.Flow, data []byte) {
		frames = append(frames, from.TCP(layers.TCP{ACK: true, Seq: from.Seq, Ack: to.Seq}, data))
		from.Seq += uint32(len(data))
	}
	send := func(from, to *lab.Flow, data []byte) {
		for part := range slices.Chunk(data, lab.MSS) {
			segment(from, to, part)
		}
		segment(to, from, nil)
	}
	segment(up, down, nil)
	if kind >= 10 {
		send(up, down, t.hello(host))
		send(down, up, slices.Concat([]byte("\x16\x03\x03\x00\x32\x02\x00\x00\x2e\x03\x03"), t.bytes(32),
			[]byte("\x00\x13\x01\x00\x00\x06\x00\x2b\x00\x02\x03\x04\x14\x03\x03\x00\x01\x01"), t.record(3500)))
	}
	for range 1 + t.random.IntN(3) {
		if kind >= 10 {
			send(up, down, t.record(400))
			send(down, up, t.record(min(size, 16000)))
			continue
		}
		send(
			up,
			down,
			fmt.Appendf(
				nil,
				"GET /section%d/page.html HTTP/1.1\r\nHost: %s\r\nUser-Agent: Mozilla/5.0 (X11; Linux x86_64) Chrome/140.0.0.0\r\n"+
					"Accept: text/html,*/*;q=0.8\r\nAccept-Encoding: gzip\r\nCookie: id=%x\r\n\r\n",
				t.random.IntN(5),
				host,
				t.bytes(100),
			),
		)
		send(
			down,
			up,
			fmt.Appendf(nil, "HTTP/1.1 200 OK\r\nContent-Type: application/octet-stream\r\nContent-Length: %d\r\n\r\n%s", size,
				t.bytes(size)),
		)
	}
	return append(frames, up.TCP(layers.TCP{FIN: true, ACK: true, Seq: up.Seq, Ack: down.Seq}, nil),
		down.TCP(layers.TCP{FIN: true, ACK: true, Seq: down.Seq, Ack: up.Seq + 1}, nil))
}

// frames interleaves 500 connections at a time, until a capture of them has size bytes.
func (t *traffic) frames(size int64, add func(...[]byte)) {
	var open [500][][]byte
	for size > 0 {
		c := &open[t.random.IntN(len(open))]
		if len(*c) == 0 {
			*c = t.connection()
		}
		add((*c)[0])
		size -= int64(16 + len((*c)[0]))
		*c = (*c)[1:]
	}
}

func captureShell(b *testing.B, write func(*lab.Pcap)) *lab.Shell {
	sh := logShell(b, func(w io.Writer) {
		out := bufio.NewWriterSize(w, 1<<20)
		write(lab.NewPcap(out))
		_ = out.Flush()
	})
	if err := os.Rename(filepath.Join(sh.Dir, "fw.log"), filepath.Join(sh.Dir, "edge.pcap")); err != nil {
		b.Fatal(err)
	}
	return sh
}

// BenchmarkCapture runs the whole command on 500 MB of traffic in the page cache, beside ndpiReader
// (the median of five rounds) and tshark (once). pure must find every host that tshark does.
func BenchmarkCapture(b *testing.B) {
	sh := captureShell(b, func(p *lab.Pcap) { newTraffic().frames(500e6, p.Add) })
	costs := sideBySide(b, sh, 5, "pure discover edge.pcap >pure.out", "ndpiReader -i edge.pcap -v 2 >ndpi.out",
		"cat edge.pcap | pure discover >piped.out")
	tshark := measure(b, sh, "tshark -n -r edge.pcap -Y 'tls.handshake.type==1 || http.request' -T fields "+
		"-e tls.handshake.extensions_server_name -e http.host -e http.request.uri >tshark.out")
	for i, who := range []string{"pure", "ndpi", "piped"} {
		costs[i].report(b, who)
	}
	tshark.report(b, "tshark")
	b.ReportMetric(costs[1].wall/costs[0].wall, "x-ndpi")
	b.ReportMetric(tshark.wall/costs[0].wall, "x-tshark")
	b.Log(
		sh.Run(0,
			`pure discover --min-clients 1 edge.pcap | jq -r 'select(.evidence != "dns") | .host' | sort -u >ours`).Stderr,
	)
	sh.Run(
		0,
		`grep -o 'www[.a-z0-9]*' tshark.out | sort -u >theirs; `+
			`test $(wc -l <theirs) -gt 3000 && test -z "$(comm -13 ours theirs)"`,
	)
}

// BenchmarkCaptureMemory shows that memory follows neither the size of a capture nor its open
// connections: 5 GB of the same traffic, then a million connections that stop inside their hello.
func BenchmarkCaptureMemory(b *testing.B) {
	b.Run("5GB", func(b *testing.B) {
		sh := captureShell(b, func(p *lab.Pcap) { newTraffic().frames(5e9, p.Add) })
		measure(b, sh, "pure discover edge.pcap >/dev/null").report(b, "pure")
	})
	b.Run("NeverClosed", func(b *testing.B) {
		sh := captureShell(b, func(p *lab.Pcap) {
			t := newTraffic()
			for range 1_000_000 {
				host, up := t.next(443)
				p.Add(up.SYN(), up.Segment(up.Seq, t.hello(host)[:lab.MSS]))
			}
		})
		measure(b, sh, "pure discover edge.pcap >/dev/null").report(b, "pure")
	})
}

// BenchmarkSpan replays 100 MB of the same traffic onto a veth pair for three seconds at rising
// rates, the last as fast as one core sends. It reports the highest rate that each listener held
// without a drop. tcpdump only writes to /dev/null, and has a buffer of the same 32 MiB.
func BenchmarkSpan(b *testing.B) {
	sh := lab.NewShell(b, "")
	sh.Run(0,
		"ip link add mirror mtu 9000 type veth peer name tap mtu 9000 && ip link set mirror up && ip link set tap up")
	defer sh.Run(0, "ip link del mirror")
	var frames [][]byte
	newTraffic().frames(100e6, func(f ...[]byte) { frames = append(frames, f...) })
	for _, l := range []struct{ who, line, ready, drops string }{
		{"pure", "pure discover --span tap", "capturing", `packets lost in the kernel (\d+)|dropped no packet`},
		{"tcpdump", "tcpdump -n -B 32768 -i tap -w /dev/null", "listening", `(\d+) packets? dropped by kernel`},
	} {
		var held, cpu float64
		for _, rate := range []float64{100e3, 200e3, 400e3, 800e3, 1600e3, 1e9} {
			listener := sh.Command("exec " + l.line + " >/dev/null 2>said")
			sh.Run(0, "rm -f said")
			if listener.Start() != nil {
				b.Fatal("cannot start", l.who)
			}
			sh.Run(0, "timeout 60 sh -c 'until grep -qs "+l.ready+" said; do sleep 0.05; done'")
			sent, took := lab.Replay("mirror", frames, rate, 3*time.Second)
			_ = listener.Process.Signal(os.Interrupt)
			err, said := listener.Wait(), sh.Run(0, "cat said").Stdout
			match := regexp.MustCompile(l.drops).FindStringSubmatch(said)
			if err != nil || match == nil {
				b.Fatal(err, said)
			}
			drops, _ := strconv.Atoi(match[1])
			b.Logf("%s: %.0f packets/s, %d dropped", l.who, float64(sent)/took.Seconds(), drops)
			if drops > 0 {
				break
			}
			held = max(held, float64(sent)/took.Seconds())
			cpu = float64(listener.ProcessState.UserTime()+listener.ProcessState.SystemTime()) / float64(sent)
		}
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(held, l.who+"-packets/s")
		b.ReportMetric(cpu, l.who+"-cpu-ns/packet")
	}
}
