//go:build lab

package validate

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/miekg/dns"

	"pure.example/pure/internal/lab"
	"pure.example/pure/pkg/record"
)

func failure(v *record.Visit) string {
	if v.Failure == nil {
		return fmt.Sprint(v.Status)
	}
	return v.Failure.Kind + "/" + v.Failure.Phase
}

func TestDroppedRequestIsNotRedialled(t *testing.T) {
	n := lab.StartSealed(t)
	log := lab.StartNginx(t, n)
	n.Resolver.Set("a.site.test", "A "+lab.NginxAddress)
	requests := func(t *testing.T) int {
		defer lab.Run(t, "truncate", "-s0", log)
		return strings.Count(lab.Run(t, "cat", log), "/close")
	}
	sh := lab.NewShell(t, n.Config("", ""))
	if p, got := records(t, sh.Run(0, "echo a.site.test/close | pure pvi").Stdout)[0].PVI, requests(t); failure(
		&p.Visit,
	) != "reset/response" ||
		got != 2 {
		t.Errorf("%s after %d requests", failure(&p.Visit), got)
	}
	if p := records(t, sh.Run(0, "echo a.site.test/nohead | pure pvi --depth head").Stdout)[0].PVI; p.Verdict !=
		record.VerdictBoth {
		t.Errorf("HEAD alone dropped a URL: %+v", p)
	}
	lab.StartSquid(t, n, "ssl_bump splice all")
	bothWays(t, func(t *testing.T, _ bool, pure func(string) string) {
		rebind(t, sh).Run(3, "echo a.site.test/close | "+pure("pvp --no-baseline"))
		if got := requests(t); got != 2 {
			t.Errorf("%d requests", got)
		}
	})
}

func TestIdleConnectionsAreClosed(t *testing.T) {
	n := lab.StartSealed(t)
	sh := lab.NewShell(t, n.Config("", ""))
	before := strings.Count(lab.Run(t, "ss", "-Htn", "state", "time-wait", "dport", "443"), "\n")
	lab.Says(t, sh.Run(0, "ulimit -n 200; seq -f h%g.test 600 | pure pvi --concurrency 16 --save base.ndjson").Stderr,
		"kept 600")
	if held := strings.Count(lab.Run(t, "ss", "-Htn", "state", "time-wait", "dport", "443"), "\n") - before; held > 200 {
		t.Errorf("%d ports are still held", held)
	}
	lab.StartSquid(t, n, "ssl_bump splice all")
	bothWays(t, func(t *testing.T, _ bool, pure func(string) string) {
		lab.Says(t, rebind(t, sh).Run(0, "ulimit -n 60; head -200 base.ndjson | "+pure("pvp")).Stderr, "kept 200")
	})
}

// A kept or resumed connection would show one mode for all of a host's URLs.
func TestConnectionsAreReusedOnlyInOneProvenMode(t *testing.T) {
	n := lab.StartSealed(t)
	var resumed atomic.Int64
	n.Origin.Handle("a.test", func(w http.ResponseWriter, r *http.Request) {
		if r.TLS.DidResume && r.Header.Get("Via") == "" {
			resumed.Add(1)
		}
		lab.Page(w, http.StatusOK, "A")
	})
	var urls []string
	for i := range 40 {
		urls = append(urls, fmt.Sprint("a.test/", i))
	}
	sh := baseline(t, n, urls...)
	squid := lab.StartSquid(t, n, "acl coin random 1/2\nacl second at_step SslBump2\nssl_bump splice second coin")
	bothWays(t, func(t *testing.T, _ bool, pure func(string) string) {
		lab.Run(t, "truncate", "-s0", squid.AccessLog)
		lab.Says(t, rebind(t, sh).Run(0, pure("pvp base.ndjson")).Stdout, `"decrypt":"active"`, `"decrypt":"bypass"`)
		if got := strings.Count(lab.Run(t, "cat", squid.AccessLog), " CONNECT "); got < len(urls) || resumed.Load() > 0 {
			t.Errorf("%d connections, %d resumed", got, resumed.Load())
		}
	})
	squid.SetPolicy("")
	steady := rebind(t, sh).Run(0, "pure pvp base.ndjson --proxy "+lab.SquidURL).Stdout
	const mark = `"reused":true`
	reused := strings.Count(steady, mark) - strings.Count(sh.Read("base.ndjson"), mark)
	if reused < 1 || reused > len(urls)-24 {
		t.Errorf("with one mode, %d of %d visits reused a connection", reused, len(urls))
	}
}

func TestFailuresHaveAWordAndAPhase(t *testing.T) {
	n := lab.StartSealed(t)
	want := map[string]string{
		"dnsdrop.test": "timeout/dns", "gone.test": "nxdomain/dns", "empty.test": "no-address/dns",
		"refused.test": "resolver-error/dns",
		"syndrop.test": "timeout/connect", "closed.test": "refused/connect", "drip.test": "timeout/body",
		"endless.test": "200",
		"expired.test": "cert-expired/tls", "name.test": "cert-name/tls", "private.test": "cert-untrusted/tls",
	}
	urls := []string{"ok.test/1", "ok.test/2", "ok.test/3"}
	for host := range want {
		urls = append(urls, host)
	}
	sh := baseline(t, n, urls...)
	if asked := slices.DeleteFunc(n.Resolver.Asked(), func(name string) bool { return name != "ok.test" }); len(
		asked,
	) != 2 {
		t.Errorf("%d queries for one host", len(asked))
	}
	n.Resolver.Fail("dnsdrop.test", lab.Silence)
	n.Resolver.Fail("gone.test", dns.RcodeNameError)
	n.Resolver.Fail("refused.test", dns.RcodeRefused)
	n.Resolver.Set("empty.test")
	n.Resolver.Set("syndrop.test", "A 127.0.10.98")
	n.Resolver.Set("closed.test", "A 127.0.10.99")
	lab.Filter(t, "ip daddr 127.0.10.98 drop")
	n.Origin.SetCertificate("expired.test", n.Origin.CA.Issue("expired.test", lab.Expired))
	n.Origin.SetCertificate("name.test", n.Origin.CA.Leaf("other.test"))
	n.Origin.SetCertificate("private.test", lab.NewCA("Private").Leaf("private.test"))
	n.Origin.Handle("drip.test", func(w http.ResponseWriter, r *http.Request) {
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	})
	n.Origin.Handle("endless.test", func(w http.ResponseWriter, _ *http.Request) {
		for _, err := w.Write([]byte("<title>Welcome to endless.test</title>")); err == nil; {
			_, err = w.Write(make([]byte, 32<<10))
		}
	})
	check := func(t *testing.T, ndjson string, visit func(*record.Record) *record.Visit, unlike ...string) {
		if got := len(records(t, ndjson)); got != len(urls) {
			t.Errorf("%d records for %d URLs", got, len(urls))
		}
		for host, r := range byHost(t, ndjson) {
			v := visit(r)
			if want[host] != "" && !slices.Contains(unlike, host) && failure(v) != want[host] {
				t.Errorf("%s: %s, want %s", host, failure(v), want[host])
			}
			if strings.HasPrefix(want[host], "cert-") &&
				(v.Hops[0].TLS == nil || len(v.Hops[0].TLS.Chain) == 0 || v.Hops[0].Address == "") {
				t.Errorf("%s: the chain or the address is lost", host)
			}
		}
	}
	// A proxy in the environment would make every one of these a failure of its own.
	out := sh.Run(0, "HTTPS_PROXY=http://127.0.0.1:1 https_proxy=http://127.0.0.1:1 pure pvi urls.txt --timeout 3s").Stdout
	check(t, out, func(r *record.Record) *record.Visit { return &r.PVI.Visit })
	if p := byHost(t, out)["refused.test"].PVI; p.Verdict != record.VerdictUnknown || p.Path != "direct" || p.Tries != 2 {
		t.Errorf("%+v", p)
	}
	lab.StartSquid(t, n, "ssl_bump splice all")
	bothWays(t, func(t *testing.T, _ bool, pure func(string) string) {
		out := rebind(t, sh).Run(3, "NO_PROXY='*' "+pure("pvp base.ndjson --timeout 3s")).Stdout
		check(t, out, func(r *record.Record) *record.Visit { return &r.PVP.Visit }, "syndrop.test",
			"closed.test") // Squid makes these connections
		if got := byHost(t, out); got["syndrop.test"].PVP.Cause != "dropped" ||
			got["ok.test"].PVP.Outcome != record.OutcomeOK {
			t.Errorf("%+v", got["syndrop.test"].PVP)
		}
	})
}

func TestEachHopIsJudgedAlone(t *testing.T) {
	n := lab.StartSealed(t)
	sh := baseline(t, n, "https://a.test:443/redirect/bank.test/", "b.test/redirect/liar.test/")
	n.Origin.SetCertificate("liar.test", n.Origin.CA.Leaf("b.test"))
	lab.StartSquid(t, n, "acl spliced ssl::server_name --client-requested bank.test liar.test\nssl_bump splice spliced")
	bothWays(t, func(t *testing.T, _ bool, pure func(string) string) {
		got := byHost(t, rebind(t, sh).Run(3, pure("pvp base.ndjson")).Stdout)
		wantFindings(t, got, map[string]string{"a.test": "ok mixed", "b.test": "tls-error mixed wrong-name-origin"})
		if hops := got["a.test"].PVP.Hops; hops[0].TLS.Decrypt != record.ModeActive ||
			hops[1].TLS.Decrypt != record.ModeBypass {
			t.Errorf("%+v, then %+v", hops[0].TLS, hops[1].TLS)
		}
	})
	for _, r := range n.Origin.Requests() {
		if strings.Contains(r.URL, ":443") {
			t.Errorf("a default port in %s", r.URL)
		}
	}
}

func TestADifferenceIsNotYetTheFirewalls(t *testing.T) {
	n := lab.StartSealed(t)
	sh := baseline(t, n, "country.test", "spliced.test", "waf.test", "known.test", "unknown.test", "flaky.test",
		"moved.test")
	page := func(status int, html string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(status)
			_, _ = w.Write([]byte("<!doctype html>" + html))
		}
	}
	n.Origin.Handle("country.test", page(http.StatusForbidden, "<title>Not in your country</title>"))
	n.Origin.Handle("spliced.test", page(http.StatusUnavailableForLegalReasons, "<title>Not in your country</title>"))
	n.Origin.Handle("waf.test", page(http.StatusForbidden, "<title>Attention Required! | Cloudflare</title>"))
	n.Origin.Handle("known.test",
		page(http.StatusOK, "<title>Welcome to known.test</title>This site has been blocked by the network administrator"))
	n.Origin.Handle("unknown.test", page(http.StatusOK, "<title>Stop</title>"))
	n.Origin.Handle("moved.test", page(http.StatusOK, "<title>Under new management</title>"))
	lab.StartSquid(t, n, "acl spliced ssl::server_name spliced.test\nssl_bump splice spliced")
	bothWays(t, func(t *testing.T, _ bool, pure func(string) string) {
		var calls atomic.Int64
		n.Origin.Handle("flaky.test", func(w http.ResponseWriter, _ *http.Request) {
			lab.Page(w, []int{http.StatusInternalServerError, http.StatusOK}[min(calls.Add(1)-1, 1)], "Welcome to flaky.test")
		})
		got := byHost(t, rebind(t, sh).Run(3, pure("pvp base.ndjson")).Stdout)
		wantFindings(t, got, map[string]string{
			"country.test": "changed active site", "spliced.test": "changed bypass site",
			"waf.test":   "changed active bot-defence",
			"known.test": "blocked active policy", "unknown.test": "changed active site", "flaky.test": "ok active",
		})
		lab.Says(t, got["flaky.test"].PVP.Flaky, "500 where the baseline had 200")
	})
}
