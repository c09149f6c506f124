//go:build lab

package proxies

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"pure.example/pure/internal/lab"
)

func script(t *testing.T, body string) string {
	return lab.WriteFile(lab.Dir(t), "proxy.pac", "function FindProxyForURL(url, host) {"+body+"}")
}

func entry(proxyURL string) string { return "PROXY " + strings.TrimPrefix(proxyURL, "http://") }

func TestRoutesAreThoseOfPacparser(t *testing.T) {
	n := lab.StartSealed(t)
	sh := lab.NewShell(t, n.Config("", ""))
	urls := []string{"https://www.a.test/", "http://bada.test/x/y.zip?q=1", "http://far.b.test/"}
	n.Resolver.Set("far.b.test", "A 127.0.10.10")
	n.Resolver.Set("office.test", "A 127.9.8.7")
	for _, condition := range []string{
		`dnsDomainIs(host, "a.test")`, `dnsDomainIs(host, ".a.test")`, `isPlainHostName(host)`,
		`dnsDomainLevels(host) == 2`, `localHostOrDomainIs(host, "www.a.test")`, `shExpMatch(url, "*/x/*.zip?q=1")`,
		`shExpMatch(host, "???.?.test")`, `shExpMatch(host, "(www|far).*")`, `url.substring(0, 6) == "https:"`,
		`isInNet(host, "127.0.10.0", "255.255.255.0")`, `isInNet(dnsResolve("office.test"), "127.0.0.0", "255.255.0.0")`,
		`isResolvable(host) && /^b/.test(host)`, `isInNet(myIpAddress(), "10.2.0.0", "255.255.0.0")`,
		`weekdayRange("SUN", "SAT") && timeRange(0, 23) && dateRange("JAN", "DEC")`, `dateRange(1995, 1997)`,
	} {
		file := script(t, fmt.Sprintf(`return %s ? %q : "DIRECT"`, condition, entry(n.DUT.URL)))
		r := sh.Run(0, "printf '%s\\n' '"+strings.Join(urls, "' '")+"' | "+pvp+" --pac-client 10.2.0.5 --pac "+file+
			" | jq -r '.pvp.hops[0].route'")
		var want []string
		for _, url := range urls {
			answer := lab.Run(t, "pactester", "-p", file, "-u", url, "-c", "10.2.0.5")
			want = append(want, strings.Replace(strings.TrimSpace(answer), "PROXY ", "http://", 1))
		}
		if got := strings.Fields(r.Stdout); !slices.Equal(got, want) {
			t.Errorf("%s: %v, want %v\n%s", condition, got, want, r.Stderr)
		}
	}
}

func TestNoFailureLeadsToADirectVisit(t *testing.T) {
	n := lab.StartSealed(t)
	sh := lab.NewShell(t, n.Config("", ""))
	for body, want := range map[string]string{
		`for (;;) {}`: "ran for more than 2s",
		`var a = []; for (;;) a.push(new ArrayBuffer(2e8))`: "MiB of memory",
		`return require("fs")`:                              "require is not defined",
		`return (`:                                          "SyntaxError",
		`return ""`:                                         "no route",
		`return "SOCKS5 127.0.0.1:9; DIRECT"`:               "knows only PROXY",
		`return "PROXY 127.0.0.1:9; DIRECT"`:                "cannot reach the proxy",
		`for (var i = 0; ; i++) dnsResolve(i + ".test")`:    "more than 32 names",
		"/*" + strings.Repeat(" ", 1<<20) + "*/":            "larger than 1 MiB",
	} {
		r := sh.Run(1, lists[0]+"timeout 20 "+pvp+" --pac "+script(t, body))
		lab.Says(t, r.Stderr, want)
		if r.Stdout != "" || n.Origin.Connections() != 0 {
			t.Errorf("%.60s: %d connections, and %.200s", body, n.Origin.Connections(), r.Stdout)
		}
	}
}

func TestEachHopIsRouted(t *testing.T) {
	n := lab.StartSealed(t)
	sh := lab.NewShell(t, n.Config("", n.Egress.URL)) // the flags replace this proxy
	n.Origin.Handle("a.test", func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, "https://direct.test/", http.StatusFound)
	})
	file := script(t, `dnsResolve("payroll.internal");
		return host == "direct.test" ? "DIRECT" : "PROXY 127.0.0.1:9; `+entry(n.DUT.URL)+`"`)
	n.Origin.Handle("pac.test", func(w http.ResponseWriter, r *http.Request) { http.ServeFile(w, r, file) })
	proxied, direct := `"route":"`+n.DUT.URL, `"route":"DIRECT"`
	r := gives(t, sh, "echo a.test | "+pvp+" --pac 'http://pac.test/p.pac?key=hidden'", 1,
		proxied, direct, `"id":"proxy-avoided"`, `"path":"pac http://pac.test/p.pac"`)
	if strings.Contains(r.Stdout+r.Stderr, "hidden") || slices.Contains(n.Resolver.Asked(), "payroll.internal") {
		t.Errorf("the script's key or an internal name got out: %v\n%s", n.Resolver.Asked(), r.Stdout)
	}
	gives(t, sh, "echo a.test | https_proxy="+n.DUT.URL+" no_proxy=direct.test "+pvp+" --proxy system", 1,
		proxied, direct)
	lab.Says(t, sh.Run(2, "echo a.test | "+pvp+" --proxy system").Stderr, "names no proxy")
	lab.Says(t, sh.Try("echo direct.test | "+pvp+" --pac "+file+" | pure report --format json").Stdout, "no-firewall")
}

func TestChromiumTakesTheSameRoute(t *testing.T) {
	n := lab.StartSealed(t)
	policy, _ := ntlm(t)
	squid := lab.StartSquid(t, n, policy+needsLogin)
	sh := lab.NewShell(t, n.Config("", ""))
	n.Origin.Handle("page.test", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/html")
		fmt.Fprint(w, `<title>Page</title>Hello<script src="http://part.test/a.js"></script>`,
			`<img src="http://direct.test/b.png">`) // only a browser asks for the image
	})
	file := script(t, `return host == "direct.test" ? "DIRECT" : "`+entry(lab.SquidURL)+`"`)
	sh.Run(0, "echo http://page.test/ | pure pvi > base")
	n.Origin.Reset()
	gives(t, sh, login(`LAB\alice`, "right")+"pure pvp --pac "+file+" base", 1, ok)
	log := lab.Run(t, "cat", squid.AccessLog)
	lab.Says(t, log, `/200 .*http://part.test/a.js alice`)
	if strings.Contains(log, "direct.test") || !strings.Contains(fmt.Sprint(n.Origin.Requests()), "b.png") {
		t.Errorf("the direct part was not fetched directly: %v\n%s", n.Origin.Requests(), log)
	}
}
