//go:build lab && !race

package cost

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"pure.example/pure/internal/lab"
)

func TestASiteThatHasSlowedIsNotTheFirewallsFault(t *testing.T) {
	n := lab.StartSealed(t)
	sh := lab.NewShell(t, n.Config("", n.DUT.URL))
	sh.Run(0, "echo a.test | pure pvi --depth fetch --save base.ndjson")
	n.Origin.Handle("a.test", func(w http.ResponseWriter, _ *http.Request) {
		time.Sleep(500 * time.Millisecond)
		lab.Page(w, http.StatusOK, "Welcome to a.test")
	})
	// A busy machine may delay two pairs by chance, and will not do so every time.
	var out lab.Result
	for range 3 {
		out = sh.Run(0, "pure pvp base.ndjson")
		if strings.Contains(out.Stdout, `"paired":true`) && !strings.Contains(out.Stderr, "slow") {
			return
		}
	}
	t.Error(out.Stdout, out.Stderr)
}

func TestAClosedDirectPathLeavesADelayUnconfirmed(t *testing.T) {
	n := lab.StartSealed(t)
	sh := lab.NewShell(t, n.Config("", n.DUT.URL))
	sh.Run(0, "seq -f s%g.test 8 | pure pvi --depth fetch --save base.ndjson")
	n.DUT.Set("*", lab.Rule{Latency: 500 * time.Millisecond})
	lab.Filter(t, "meta skgid 64242 tcp dport 443 drop")
	said := sh.Run(0, lab.Inline+"pure pvp base.ndjson --timeout 6s").Stderr
	if !strings.Contains(said, "note delay-unconfirmed") || strings.Contains(said, "warn slow") {
		t.Error(said)
	}
}
