//go:build bench

package bench

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"pure.example/pure/internal/lab"
	"pure.example/pure/pkg/report"
	"pure.example/pure/pkg/result"
	"pure.example/pure/pkg/stats"
)

// costOf runs a line that ends with pure cost and its flags. The lab's sites need no politeness.
func costOf(b *testing.B, sh *lab.Shell, line string) *result.Cost {
	b.Helper()
	out := sh.Try(line + " --format json --site-rate 1000")
	res, _, err := report.ReadResult(strings.NewReader(out.Stdout))
	if err != nil || res.Cost == nil {
		b.Fatal(err, out.Stdout, out.Stderr)
	}
	b.ReportMetric(0, "ns/op")
	return res.Cost
}

// BenchmarkCost times the command with its defaults through Squid, on few sites and on many.
func BenchmarkCost(b *testing.B) {
	n := lab.StartSealed(b)
	lab.StartSquid(b, n, "")
	sh := lab.NewShell(b, n.Config("", lab.SquidURL))
	for _, sites := range []int{10, 500} {
		// A busy machine makes the verdict unproven, which is exit 5.
		line := fmt.Sprintf("seq -f s%d-%%g.test %[1]d | pure cost --format json || test $? = 5", sites)
		measure(b, sh, line).report(b, fmt.Sprint(sites, "-sites"))
	}
}

// BenchmarkCostOfRelay wants a known delay back within 1 ms or 5%. Both paths have the same relay.
func BenchmarkCostOfRelay(b *testing.B) {
	n := lab.StartSealed(b)
	sh := lab.NewShell(b, n.Config(lab.StartDelayRelay(b, n.Egress.URL, lab.Delay{}), ""))
	for _, ms := range []float64{0, 5, 40} {
		delay := time.Duration(ms) * time.Millisecond
		for phase, d := range map[string]lab.Delay{"handshake": {Handshake: delay}, "response": {Response: delay}} {
			c := costOf(b, sh, "seq -f s%g.test 20 | pure cost --proxy "+lab.StartDelayRelay(b, n.Egress.URL, d))
			b.Logf("%v ms on the %s: handshake %v, first byte %v", ms, phase, c.Handshake, c.FirstByte)
			b.ReportMetric(c.FirstByte.Median, fmt.Sprintf("%s-%v-first-byte-ms", phase, ms))
			inHandshake := float64(d.Handshake.Milliseconds())
			if math.Abs(c.FirstByte.Median-ms) > max(1, ms/20) ||
				math.Abs(c.Handshake.Median-inHandshake) > max(1, inHandshake/20) {
				b.Error("that is too far off")
			}
		}
	}
}

// BenchmarkCostOfNothing wants the interval to hold zero in 17 of 20 runs with no firewall.
func BenchmarkCostOfNothing(b *testing.B) {
	n := lab.StartSealed(b)
	sh := lab.NewShell(b, n.Config("", ""))
	for _, state := range []string{"idle", "busy"} {
		if state == "busy" {
			lab.StartDaemon(b, "sh", "-c", "while :; do :; done")
		}
		held, width := 0, 0.0
		for range 20 {
			i := costOf(b, sh, "seq -f s%g.test 20 | pure cost").FirstByte
			if i.Low <= 0 && 0 <= i.High {
				held++
			}
			width += (i.High - i.Low) / 20
		}
		b.ReportMetric(float64(held), state+"-held-of-20")
		b.ReportMetric(width, state+"-width-ms")
		if held < 17 {
			b.Errorf("%s: the interval held zero in %d of 20 runs", state, held)
		}
	}
}

// BenchmarkCostOfInspectors ranks the real inspectors by pure and by pairs of curl. An inline one takes every
// connection of a process, so the direct path is a proxy that only passes bytes on.
func BenchmarkCostOfInspectors(b *testing.B) {
	const sites = 10
	n := lab.StartSealed(b)
	byPure, byCurl := map[string]float64{}, map[string]float64{}
	for _, name := range lab.Inspectors {
		b.Run(name, func(b *testing.B) {
			way := lab.StartInspector(b, n, name, lab.Setup{}).Ways[0]
			sh := lab.NewShell(b, n.Config(n.Egress.URL, ""))
			sh.Run(0, fmt.Sprintf("seq -f s%%g.test %d >urls; cat %s %s >both.pem", sites, n.DUTCA, n.OriginCA))
			c := costOf(b, sh, way.Command("pure cost urls"))
			// Both send an X25519 key share alone. SSLsplit waits 200 ms on a post-quantum one, and
			// Squid takes 2 ms longer for the P-384 that a system's OpenSSL may be set to prefer.
			like := "GODEBUG=tlsmlkem=0 " + way.Command("pure cost urls --pairs 1")
			var pure, curl []float64
			for range 7 { // in turn, as the machine's speed drifts
				pure = append(pure, costOf(b, sh, like).FirstByte.Median)
				curl = append(curl, curlPairs(b, sh, way, n.Egress.URL, sites))
			}
			byPure[name], byCurl[name] = stats.Median(pure), stats.Median(curl)
			b.ReportMetric(c.FirstByte.Median, "pure-ms")
			b.ReportMetric(byPure[name], "pure-like-curl-ms")
			b.ReportMetric(byCurl[name], "curl-ms")
			b.ReportMetric(c.Cold.FirstByte.Median, "pure-cold-ms")
			if name == "privoxy" && c.Cold.FirstByte.Low <= c.FirstByte.High {
				b.Errorf("cold %v is not apart from warm %v", c.Cold.FirstByte, c.FirstByte)
			}
		})
	}
	rank := func(ms map[string]float64) []string {
		return slices.SortedFunc(maps.Keys(ms), func(x, y string) int { return cmp.Compare(ms[x], ms[y]) })
	}
	if !slices.Equal(rank(byPure), rank(byCurl)) {
		b.Errorf("pure ranks %v, and curl %v", rank(byPure), rank(byCurl))
	}
}

// curlPairs returns the median delay of the first byte, in one pair for each site. One process makes all
// visits, since a new one spends 4 ms on setting up OpenSSL, and a firewall's work overlaps with that.
func curlPairs(b *testing.B, sh *lab.Shell, way lab.Way, direct string, sites int) float64 {
	var visits []string
	for i := range sites {
		for _, arm := range rand.Perm(2) {
			visits = append(visits, fmt.Sprintf(`-sSf --curves X25519:P-256:P-384 --no-sessionid --cacert both.pem `+
				`-o /dev/null -w '%d %d %%{time_starttransfer}\n' --proxy '%s' https://s%d.test/`,
				i, 1-2*arm, []string{way.Proxy, direct}[arm], i+1))
		}
	}
	line := "curl " + strings.Join(visits, " --next ")
	if way.Proxy == "" {
		line = way.Command(line)
	}
	delays := make([]float64, sites)
	for timing := range strings.Lines(sh.Run(0, line).Stdout) {
		var site int
		var sign, seconds float64
		_, err := fmt.Sscan(timing, &site, &sign, &seconds)
		if err != nil {
			b.Fatal(err)
		}
		delays[site] += sign * 1000 * seconds
	}
	return stats.Median(delays)
}
