//go:build bench

package bench

import (
	"fmt"
	"net/netip"
	"strconv"
	"strings"
	"testing"
	"time"

	"pure.example/pure/internal/lab"
)

// The pvi benchmarks fetch a 1 KB page from nginx on loopback: TLS 1.3, one P-256 leaf under a
// P-256 root, with nginx and the resolver on the same cores. pure runs with its defaults, verifies
// every certificate, and must give every URL its verdict. httpx verifies none; it runs at its own
// default concurrency with its rate limit lifted, the same 10 s timeout and no retries, and the
// URLs that it loses are reported.
const (
	pviLine   = "pure pvi urls.txt --save pure.out"
	httpxLine = "httpx -duc -r " + lab.SealedResolver +
		":53 -silent -nfs -cdn=false -auth=false -sc -rl 1000000 -timeout 10 -l urls.txt </dev/null >httpx.out"
)

// pviLab starts nginx and a resolver that sends every name to address, and writes so many URLs,
// interleaved over so many hosts.
func pviLab(b *testing.B, address string, urls, hosts int) (*lab.Shell, *lab.Internet) {
	n := lab.StartSealed(b)
	lab.StartNginx(b, n)
	n.Resolver.SetDefault(netip.MustParseAddr(address))
	sh := lab.NewShell(b, n.Config("", ""))
	var list strings.Builder
	for i := range urls {
		fmt.Fprintf(&list, "https://h%d.site.test/p%d\n", i%hosts, i/hosts)
	}
	lab.WriteFile(sh.Dir, "urls.txt", list.String())
	return sh, n
}

func pviCount(b *testing.B, sh *lab.Shell, line string) int {
	n, err := strconv.Atoi(strings.TrimSpace(sh.Try(line).Stdout))
	if err != nil {
		b.Fatal(err)
	}
	return n
}

func pviCheck(b *testing.B, sh *lab.Shell, urls, live int) {
	if all, good := pviCount(b, sh, "wc -l <pure.out"), pviCount(b, sh,
		`grep -c '"verdict":"both".*"basis":"public-roots"' pure.out`); all != urls ||
		good != live {
		b.Fatalf("%d records of %d, and %d verified of %d", all, urls, good, live)
	}
}

func pviCompare(b *testing.B, sh *lab.Shell, pure, httpx cost, urls, live int) {
	pviCheck(b, sh, urls, live)
	pure.report(b, "pure")
	httpx.report(b, "httpx")
	b.ReportMetric(httpx.wall/pure.wall, "times-as-fast")
	b.ReportMetric(float64(live-pviCount(b, sh, "wc -l <httpx.out")), "httpx-lost")
}

func buildBareClient(b *testing.B, sh *lab.Shell) {
	lab.Run(b, "env", "CGO_ENABLED=0", "go", "build", "-tags", "bench", "-o", sh.Dir+"/bare", "./bareclient")
}

// BenchmarkPVIHosts is 5,000 hosts beside httpx -json and a bare Go client.
func BenchmarkPVIHosts(b *testing.B) {
	sh, n := pviLab(b, lab.NginxAddress, 5000, 5000)
	buildBareClient(b, sh)
	costs := sideBySide(b, sh, 3, pviLine, "./bare "+n.OriginCA+" <urls.txt >bare.out")
	pviCompare(b, sh, costs[0], measure(b, sh, httpxLine+" -json"), 5000, 5000)
	costs[1].report(b, "bare")
	b.ReportMetric(costs[0].cpu/costs[1].cpu, "cpu-of-bare")
}

// BenchmarkPVIPages is 5,000 URLs on 50 hosts beside plain httpx.
func BenchmarkPVIPages(b *testing.B) {
	sh, _ := pviLab(b, lab.NginxAddress, 5000, 50)
	costs := sideBySide(b, sh, 3, pviLine, httpxLine)
	pviCompare(b, sh, costs[0], costs[1], 5000, 5000)
}

const farAddress = "127.0.10.21"

// startFarRelay puts nginx a round trip of 50 ms away, at farAddress.
func startFarRelay(b *testing.B) {
	const rtt = 50 * time.Millisecond
	lab.StartRelay(b, farAddress+":443", lab.NginxAddress+":443", lab.Link{Once: rtt, RTT: rtt})
}

func silenceEveryTenth(b *testing.B, n *lab.Internet, hosts int) {
	const silent = "127.0.10.99"
	lab.Filter(b, "ip daddr "+silent+" drop")
	for i := 0; i < hosts; i += 10 {
		n.Resolver.Set(fmt.Sprintf("h%d.site.test", i), "A "+silent)
	}
}

// BenchmarkPVILatency is 5,000 hosts behind a relay with a round trip of 50 ms, of which every
// tenth drops all packets.
func BenchmarkPVILatency(b *testing.B) {
	sh, n := pviLab(b, farAddress, 5000, 5000)
	startFarRelay(b)
	silenceEveryTenth(b, n, 5000)
	costs := sideBySide(b, sh, 1, pviLine, httpxLine)
	pviCompare(b, sh, costs[0], costs[1], 5000, 4500)
}

// BenchmarkPVILarge is pure alone on 100,000 URLs over 20,000 hosts, for its memory.
func BenchmarkPVILarge(b *testing.B) {
	sh, _ := pviLab(b, lab.NginxAddress, 100_000, 20_000)
	measure(b, sh, pviLine).report(b, "pure")
	pviCheck(b, sh, 100_000, 100_000)
}
