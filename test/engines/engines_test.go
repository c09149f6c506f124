//go:build lab

// Package engines runs generated plans in real k6 and Playwright, through Squid.
package engines

import (
	"fmt"
	"math"
	"net/http"
	"os"
	"strings"
	"testing"

	"pure.example/pure/internal/lab"
)

func TestMain(m *testing.M) {
	lab.Seal()
	os.Exit(m.Run())
}

// planned takes hosts and paths with their hits through Squid, and makes a plan of them.
func planned(t *testing.T, n *lab.Internet, hits map[string]int, flags string) *lab.Shell {
	lab.StartSquid(t, n, "")
	sh := lab.NewShell(t, "mode: lab\n"+n.Config("", lab.SquidURL))
	var text string
	for url, count := range hits {
		text += fmt.Sprintf(`{"url":%q,"hits":%d}`+"\n", url, count)
	}
	lab.WriteFile(sh.Dir, "in", text)
	sh.Env = append(sh.Env, "PURE_TIMEOUT=60s", "PURE_BROWSER_WAIT=60s")
	sh.Run(0, "cat "+n.DUTCA+" "+n.OriginCA+" >ca.pem && pure pvi in | pure pvp | pure plan --out run "+flags)
	sh.Env = append(sh.Env, "HTTPS_PROXY="+lab.SquidURL, "HTTP_PROXY="+lab.SquidURL, "SSL_CERT_FILE=ca.pem",
		lab.NodePath(t))
	n.Origin.Reset()
	return sh
}

// seen counts the origin's log by host, and by host and path.
func seen(n *lab.Internet) map[string]float64 {
	counts := map[string]float64{}
	for _, r := range n.Origin.Requests() {
		_, rest, _ := strings.Cut(r.URL, "://")
		counts[r.Host]++
		counts[rest]++
	}
	return counts
}

func TestK6FollowsTheWeightsUnderTheCaps(t *testing.T) {
	n := lab.StartSealed(t)
	// a.test gets six requests in ten visits, one of them by a redirect: 36 are allowed, so 60 visits.
	hits := map[string]int{"a.test/x": 3, "a.test/y": 2, "http://b.test/": 4, "c.test/redirect/a.test/z": 1}
	sh := planned(t, n, hits, "--rate 50 --site-rate 6 --duration 6s --runners 3")
	const k6 = "k6 run --quiet --no-summary --address= run/k6.js"
	segments := `for s in 0:1/3 1/3:2/3 2/3:1; do (` + k6 +
		` --execution-segment $s --execution-segment-sequence 0,1/3,2/3,1 || touch failed) & done; wait; test ! -e failed`
	for _, line := range []string{k6, segments} {
		n.Origin.Reset()
		sh.Run(0, line)
		counts := seen(n)
		for url, want := range map[string]float64{"a.test/x": 18, "a.test/y": 12, "b.test/": 24, "c.test": 6, "a.test/z": 6} {
			// k6 may drop an iteration when the machine stalls.
			if counts[url] > want || counts[url] < want-2 {
				t.Errorf("%s got %g requests, want %g\n%s", url, counts[url], want, line)
			}
		}
	}
}

func TestPlaywrightKeepsToCheckedHostsAndCaps(t *testing.T) {
	n := lab.StartSealed(t)
	n.Origin.Handle("a.test", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/html")
		switch r.URL.Path {
		case "/away":
			http.Redirect(w, r, "https://redirected.test/", http.StatusFound)
		case "/":
			_, _ = fmt.Fprint(
				w,
				`<!doctype html><title>A page</title><link rel=icon href="data:,"><link rel=preconnect href="https://early.test">
				<img src="/away"><img src="https://unchecked.test/a.png">
				<iframe src="https://b.test/unchecked"></iframe><p>Some words.</p>
				<script>new WebSocket('wss://socket.test/');
				new Worker(URL.createObjectURL(new Blob(["fetch('https://worker.test/')"])))</script>`,
			)
			for i := range 30 {
				_, _ = fmt.Fprintf(w, `<img src="/%d.png">`, i)
			}
		}
	})
	n.Origin.Handle("picky.test", func(w http.ResponseWriter, r *http.Request) {
		if _, err := r.Cookie("pass"); err == nil {
			lab.Page(w, http.StatusOK, "The shop")
			return
		}
		w.Header().Set("cf-mitigated", "challenge")
		w.Header().Set("Content-Type", "text/html")
		w.WriteHeader(http.StatusForbidden)
		_, _ = fmt.Fprint(w, `<title>Just a moment...</title><link rel=icon href="data:,"><script>
			if (!navigator.webdriver && !/Headless/.test(navigator.userAgent + JSON.stringify(navigator.userAgentData.brands))) {
				document.cookie = 'pass=1'; location.reload() } else if (!location.search) location.search = 'again'</script>`)
	})
	const siteRate = 4
	sh := planned(t, n, map[string]int{"a.test": 4, "http://b.test/": 2, "picky.test": 2},
		fmt.Sprint("--rate 1 --duration 8s --site-rate ", siteRate))
	sh.Run(0, `grep -q '"verdict":"stealth"' run/records.ndjson`)
	askedByChecks := len(n.Resolver.Asked()) // pvi and pvp load the page whole
	if r := sh.Try("HTTPS_PROXY= node run/playwright.mjs"); r.Code == 0 || !strings.Contains(r.Stderr, "through a proxy") {
		t.Errorf("without the proxy: %+v", r)
	}
	sh.Run(0, `PURE_SUMMARY=summary node run/playwright.mjs && grep -q '"visits":8,"failed":0' summary`)

	counts := seen(n)
	if counts["a.test/"] != 4 || counts["b.test/"] != 2 || counts["picky.test/"] != 4 || counts["b.test/unchecked"] > 0 ||
		counts["a.test"] <= 4 {
		t.Errorf("the mix is %v", counts)
	}
	var first, last lab.Request
	for _, r := range n.Origin.Requests() {
		if r.Host != "a.test" && r.Host != "b.test" && r.Host != "picky.test" {
			t.Errorf("%s was never checked", r.URL)
		} else if r.Host == "a.test" {
			if last = r; first.URL == "" {
				first = r
			}
		}
	}
	// The first request may have been held up on its way, by up to a second.
	if allowed := math.Ceil((last.At.Sub(first.At).Seconds() + 1) * siteRate); counts["a.test"] > allowed {
		t.Errorf("a.test got %g requests, and its cap allows %g", counts["a.test"], allowed)
	}
	for _, name := range n.Resolver.Asked()[askedByChecks:] {
		if name == "early.test" || name == "socket.test" || name == "worker.test" {
			t.Errorf("something tried to reach %s", name)
		}
	}
}

func TestPlaywrightNeedsAnArmedPlan(t *testing.T) {
	n := lab.StartSealed(t)
	sh := planned(t, n, map[string]int{"a.test": 1}, "--mode production")
	if r := sh.Try("node run/playwright.mjs"); r.Code == 0 || !strings.Contains(r.Stderr, "not armed") ||
		len(n.Origin.Requests()) > 0 {
		t.Errorf("%+v", r)
	}
}

func TestPlaywrightRefusesAVersionThatCannotCloseWebSockets(t *testing.T) {
	sh := planned(t, lab.StartSealed(t), map[string]int{"a.test": 1}, "--mode lab")
	sh.Run(0, `mkdir -p old/node_modules/playwright-core && cd old &&
echo '{"version":"1.47.2"}' >node_modules/playwright-core/package.json`)
	if r := sh.Try("cd old && node ../run/playwright.mjs"); r.Code == 0 || !strings.Contains(r.Stderr, "needs 1.48") {
		t.Errorf("%+v", r)
	}
}
