//go:build lab && !race

package cost

import (
	"fmt"
	"math"
	"net/http"
	"strings"
	"testing"
	"time"

	"pure.example/pure/internal/lab"
	"pure.example/pure/pkg/report"
	"pure.example/pure/pkg/result"
)

func cost(t *testing.T, sh *lab.Shell, flags string) *result.Result {
	t.Helper()
	out := sh.Try("seq -f s%g.test 6 | pure cost --format json --site-rate 1000 " + flags)
	res, _, err := report.ReadResult(strings.NewReader(out.Stdout))
	if err != nil || res.Cost == nil {
		t.Fatal(err, out.Stdout, out.Stderr)
	}
	return res
}

func TestAKnownDelayIsFoundInItsPhase(t *testing.T) {
	n := lab.StartSealed(t)
	sh := lab.NewShell(t, n.Config(lab.StartDelayRelay(t, n.Egress.URL, lab.Delay{}), ""))
	const ms, delay = 100, 100 * time.Millisecond
	for d, handshake := range map[lab.Delay]float64{{Handshake: delay}: ms, {Response: delay}: 0} {
		c := cost(t, sh, "--pairs 3 --proxy "+lab.StartDelayRelay(t, n.Egress.URL, d)).Cost
		if math.Abs(c.Handshake.Median-handshake) > ms/2 || math.Abs(c.FirstByte.Median-ms) > ms/2 {
			t.Errorf("%+v: handshake %v, first byte %v", d, c.Handshake, c.FirstByte)
		}
	}
}

func TestSquidDecryptsTheTimedConnections(t *testing.T) {
	n := lab.StartSealed(t)
	lab.StartSquid(t, n, "")
	res := cost(t, lab.NewShell(t, n.Config("", lab.SquidURL)), "--pairs 2 --bypass-proxy "+n.Egress.URL)
	if c := res.Cost; res.Decryption.Active != 6 || c.Pairs != 12 || c.Inspection == nil || c.Cold == nil {
		t.Errorf("%+v\n%+v", res, c)
	}
}

// Only the script's host is slow, so the delay is in the page's load and in no plain visit.
func TestPagesShowTheDelayOfTheirParts(t *testing.T) {
	n := lab.StartSealed(t)
	n.Origin.Handle("s1.test", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprint(w, `<!doctype html><title>Shop</title><script src="https://parts.test/a.js"></script>`+
			`<img src="/logout"><p>Shoes`)
	})
	n.DUT.Set("parts.test", lab.Rule{Latency: 2 * time.Second})
	res := cost(t, lab.NewShell(t, n.Config("", n.DUT.URL)), "--pairs 1 --pages 1")
	if load := res.Cost.PageLoad; load == nil || load.Median < 700 || !load.Rough || res.Verdict == result.Pass {
		t.Errorf("%v: %+v", load, res)
	}
	for _, r := range n.Origin.Requests() {
		if strings.Contains(r.URL, "logout") {
			t.Error("the page requested", r.URL)
		}
	}
}
