//go:build lab && !race

// With the race detector a handshake outlasts the pace of visits, so they queue.

package validate

import (
	"fmt"
	"math"
	"net/netip"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"pure.example/pure/internal/lab"
)

// Other work on the machine adds noise that has nothing to do with pure, so the figures get a
// few attempts. Queueing of our own making would fail them all.
func TestAddedLatency(t *testing.T) {
	n := lab.StartSealed(t)
	sh := lab.NewShell(t, n.Config("", ""))
	sh.Run(0, "seq -f h%g.test 150 >urls.txt")
	median := func(flags string) float64 {
		said := sh.Run(0, "pure pvp base.ndjson "+flags).Stderr
		ms, err := strconv.ParseFloat(regexp.MustCompile(`median (\S+) ms`).FindStringSubmatch(said)[1], 64)
		if err != nil {
			t.Fatal(err)
		}
		return ms
	}
	within := func(what string, want float64, measure func() float64) {
		var got float64
		for range 8 {
			sh.Run(0, "pure pvi urls.txt --save base.ndjson")
			got = measure()
			if math.Abs(got-want) <= 4 {
				t.Logf("%s: %+.1f ms", what, got)
				return
			}
		}
		t.Errorf("%s: %+.1f ms, want %v within 4", what, got, want)
	}
	link := lab.Link{Once: 40 * time.Millisecond}
	within("nothing added", 0, func() float64 { return median("") })

	lab.StartRelay(t, "127.0.10.11:443", n.Origin.Addr, link)
	far := lab.StartResolver("127.0.10.54:53", netip.MustParseAddr("127.0.10.11"))
	t.Cleanup(far.Close)
	within("40 ms added", 40, func() float64 { return median("--resolver " + far.Addr) })

	// Squid's own cost is what one client at a time sees.
	lab.StartSquid(t, n, "")
	relay := lab.StartRelay(t, "127.0.0.1:0", strings.TrimPrefix(lab.SquidURL, "http://"), link)
	median("--proxy " + lab.SquidURL) // it makes each certificate once
	within("40 ms before Squid", 40, func() float64 {
		return median(fmt.Sprint("--proxy ", relay)) - median("--concurrency 1 --proxy "+lab.SquidURL)
	})
}
