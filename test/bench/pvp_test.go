//go:build bench

package bench

import (
	"testing"

	"pure.example/pure/internal/lab"
)

// The pvp benchmarks have the pages and peers of the pvi ones. pure runs with its defaults, on a baseline that is
// taken before the clock starts. Squid has forged every certificate by then, for all programs alike.
const pvpLine = "pure pvp base.ndjson --save pure.out"

func throughSquid(b *testing.B, urls, hosts int) (*lab.Shell, *lab.Internet) {
	sh, n := pviLab(b, lab.NginxAddress, urls, hosts)
	lab.StartSquid(b, n, "")
	lab.WriteFile(sh.Dir, "pure.yaml", n.Config("", lab.SquidURL))
	sh.Run(0, "pure pvi urls.txt --save base.ndjson && "+pvpLine)
	return sh, n
}

func pvpCheck(b *testing.B, sh *lab.Shell, pattern string, want int) {
	if got := pviCount(b, sh, "grep -c '"+pattern+"' pure.out"); got != want {
		b.Fatalf("%d records have %s, want %d", got, pattern, want)
	}
}

// BenchmarkPVPPages is 1,000 URLs on 50 hosts through Squid, beside httpx through the same proxy.
func BenchmarkPVPPages(b *testing.B) {
	sh, _ := throughSquid(b, 1000, 50)
	costs := sideBySide(b, sh, 3, pvpLine, httpxLine+" -proxy "+lab.SquidURL)
	pvpCheck(b, sh, `"outcome":"ok".*"decrypt":"active"`, 1000)
	costs[0].report(b, "pure")
	costs[1].report(b, "httpx")
	b.ReportMetric(costs[1].wall/costs[0].wall, "times-as-fast")
	b.ReportMetric(float64(1000-pviCount(b, sh, "wc -l <httpx.out")), "httpx-lost")
}

// BenchmarkPVPHosts is 1,000 hosts through Squid, beside a bare Go client.
func BenchmarkPVPHosts(b *testing.B) {
	sh, n := throughSquid(b, 1000, 1000)
	buildBareClient(b, sh)
	costs := sideBySide(b, sh, 3, pvpLine, "HTTPS_PROXY="+lab.SquidURL+" ./bare "+n.DUTCA+" <urls.txt >bare.out")
	pvpCheck(b, sh, `"outcome":"ok".*"decrypt":"active"`, 1000)
	pvpCheck(b, sh, `"id":"slow"`, 0)
	costs[0].report(b, "pure")
	costs[1].report(b, "bare")
	b.ReportMetric(costs[0].wall/costs[1].wall, "time-of-bare")
}

// BenchmarkPVPLatency is 3,000 hosts a round trip of 50 ms away, of which every tenth has fallen silent since the
// baseline. pure tries those twice, and httpx once.
func BenchmarkPVPLatency(b *testing.B) {
	const hosts = 3000
	sh, n := pviLab(b, farAddress, hosts, hosts)
	startFarRelay(b)
	sh.Run(0, "pure pvi urls.txt --save base.ndjson")
	silenceEveryTenth(b, n, hosts)
	costs := sideBySide(b, sh, 1, pvpLine, httpxLine)
	pvpCheck(b, sh, `"outcome":"ok"`, hosts-hosts/10)
	costs[0].report(b, "pure")
	costs[1].report(b, "httpx")
	b.ReportMetric(costs[1].wall/costs[0].wall, "times-as-fast")
}
