//go:build lab

package validate

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"pure.example/pure/internal/lab"
	"pure.example/pure/pkg/record"
)

// challenge lets a client through once its script has found the condition true and traded a token for a cookie.
func challenge(condition, page string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/html")
		if _, err := r.Cookie("pass"); err == nil {
			_, _ = fmt.Fprint(w, "<title>The shop</title>"+page)
		} else if r.Method == http.MethodPost && r.URL.Path == "/verify" {
			http.SetCookie(w, &http.Cookie{Name: "pass", Value: "1"})
		} else {
			w.Header().Set("cf-mitigated", "challenge")
			w.WriteHeader(http.StatusForbidden)
			_, _ = fmt.Fprintf(w, `<title>Just a moment...</title><script>
				if (%s) fetch('/verify?token=f3a9c1e07b2d4865aa41', {method: 'POST'}).then(() => location.reload());
else location.reload()</script>`, condition)
		}
	}
}

const desktop = `!navigator.webdriver &&
	!/Headless/.test(navigator.userAgent + JSON.stringify(navigator.userAgentData.brands)) &&
	window.chrome && navigator.plugins.length > 0`

func captcha(w http.ResponseWriter, _ *http.Request) {
	w.WriteHeader(http.StatusForbidden)
	_, _ = fmt.Fprint(
		w,
		`<!doctype html><title>Security check</title>`+
			`<form method="post"><div class="h-captcha"></div><button>Go</button></form>`,
	)
}

func verdict(r *record.Record) string {
	if r.Skip == nil {
		return string(r.PVI.Verdict)
	}
	return words(string(r.PVI.Verdict), r.Skip.Reason, r.Skip.Detail)
}

// leftovers returns the processes and folders of any browser.
func leftovers() error {
	folders, _ := filepath.Glob(filepath.Join(os.TempDir(), "pure-browser*"))
	lines, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	for _, file := range lines {
		if line, _ := os.ReadFile(file); strings.Contains(string(line), "chrom") {
			folders = append(folders, fmt.Sprintf("%.60s", line))
		}
	}
	if len(folders) > 0 {
		return fmt.Errorf("left behind: %q", folders)
	}
	return nil
}

func TestCascade(t *testing.T) {
	for _, program := range []string{"chromium-headless-shell", "chromium"} {
		t.Run(program, func(t *testing.T) { testCascade(t, lab.Tool(t, program)) })
	}
}

func testCascade(t *testing.T, program string) {
	n := lab.StartSealed(t)
	n.Resolver.Set("private.test", "A 127.0.10.99")
	n.Origin.SetCertificate("expired.test", n.Origin.CA.Issue("expired.test", lab.Expired))
	n.Origin.Handle(
		"script.test",
		challenge("true", `<img src="https://cdn.test/a.png"><iframe src="https://frame.test/"></iframe>
		<img src="https://private.test/"><img src="https://wiki.corp/">
<img src="https://expired.test/"><img src="https://threat.test/x">
		<img src="/logout"><link rel="preconnect" href="https://early.test">
		<script>alert(1); fetch('/track', {method: 'POST'});
window.open('https://cdn.test/popup'); new WebSocket('wss://socket.test/');
new WebSocket('wss://script.test/logout'); new WebSocketStream('wss://script.test/logout')</script>`),
	)
	n.Origin.Handle("frame.test", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprint(w, `<!doctype html><img src="/logout"><img src="https://inner.test/b.png">`)
	})
	n.Origin.Handle("plain.test", challenge("true", ""))
	n.Origin.Handle("picky.test", challenge(desktop, ""))
	n.Origin.Handle("never.test", challenge("false", ""))
	n.Origin.Handle("captcha.test", captcha)
	n.Origin.Handle("forced.test", captcha)
	n.Origin.Handle("agent.test", func(w http.ResponseWriter, r *http.Request) {
		if !strings.Contains(r.UserAgent(), " Chrome/") {
			lab.Page(w, http.StatusForbidden, "Forbidden")
		}
	})
	n.Origin.Handle("inward.test", func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusForbidden)
		_, _ = fmt.Fprint(w, `<title>Just a moment...</title><script>location = 'https://private.test/'</script>`)
	})
	want := map[string]string{
		"ok.test": "both", "script.test": "browser", "plain.test": "browser", "picky.test": "stealth",
		"agent.test": "stealth",
		"never.test": "skip waf cloudflare", "captcha.test": "skip waf hcaptcha", "forced.test": "skip",
		"inward.test": "skip address 127.0.10.99 is not a public address, after a redirect to private.test",
	}
	sh := lab.NewShell(t, n.Config("", ""))
	sh.Env = append(sh.Env, "PURE_BROWSER="+program, "PURE_ALLOW_NETS="+lab.SealedOrigin, "PURE_TIMEOUT=60s",
		"PURE_BROWSER_WAIT=60s")
	lab.WriteFile(sh.Dir, "in", `ok.test
script.test
http://plain.test/
picky.test
agent.test
never.test
captcha.test
{"url":"https://forced.test/","force":true}
inward.test
{"url":"https://threat.test/","skip":{"by":"discover","reason":"unsafe","detail":"threat"}}`)
	got := byHost(t, sh.Run(0, "pure pvi in | tee base.ndjson").Stdout)
	for host, want := range want {
		if verdict(got[host]) != want {
			t.Errorf("%s: %s, want %s\n%+v", host, verdict(got[host]), want, got[host].PVI)
		}
	}
	if r := got["script.test"]; !slices.Equal(r.Hosts(),
		[]string{"script.test", "cdn.test", "frame.test", "inner.test"}) ||
		r.PVI.Title != "The shop" {
		t.Errorf("%v %+v", r.Hosts(), r.PVI)
	}
	known := []string{"cdn.test", "frame.test", "inner.test", "private.test", "expired.test", "socket.test"}
	for _, name := range n.Resolver.Asked() {
		if want[name] == "" && !slices.Contains(known, name) {
			t.Errorf("%s was looked up", name)
		}
	}
	for _, r := range n.Origin.Requests() {
		if r.Host == "expired.test" || r.Method != http.MethodGet && !strings.Contains(r.URL, "/verify?") ||
			strings.Contains(r.URL, "logout") ||
			strings.Contains(r.URL, "popup") {
			t.Errorf("%s %s was requested", r.Method, r.URL)
		}
	}
	lab.WaitFor(t, "the browser to go", leftovers)

	squid := lab.StartSquid(t, n, "acl denied dstdomain -n agent.test\nhttp_access deny denied !CONNECT")
	bothWays(t, func(t *testing.T, _ bool, pure func(string) string) {
		n.Origin.Reset()
		// With another egress than the baseline's, pvp makes no direct visits to confirm a delay.
		got := byHost(t, rebind(t, sh).Run(0, "PURE_EGRESS_PROXY=http://127.0.0.1:9 "+pure("pvp base.ndjson")).Stdout)
		wantFindings(t, got, map[string]string{
			"script.test": "ok active", "plain.test": "ok", "picky.test": "ok active", "forced.test": "ok active",
			"agent.test": "blocked active policy", "captcha.test": "ok active",
		})
		if p := got["picky.test"].PVP; p.Browser == nil || p.Browser.Engine != record.VerdictStealth ||
			p.Status != http.StatusOK ||
			p.DeltaMS == nil {
			t.Errorf("%+v", p)
		}
		for _, r := range n.Origin.Requests() {
			if r.Header.Get("Via") == "" {
				t.Errorf("%s went around the firewall", r.URL)
			}
		}
	})
	if log := lab.Run(t, "cat", squid.AccessLog); strings.Contains(log, "google") || strings.Contains(log, "gstatic") {
		t.Errorf("Chromium asked for more:\n%s", log)
	}
}

func TestBrowserNeverOutlivesPure(t *testing.T) {
	n := lab.StartSealed(t)
	n.Origin.Handle("stuck.test", func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusForbidden)
		_, _ = fmt.Fprint(w, `<title>Just a moment...</title><img src="https://here.test/">`)
	})
	sh := lab.NewShell(t, n.Config("", ""))
	lab.WriteFile(sh.Dir, "in", "stuck.test")
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGKILL} {
		n.Origin.Reset()
		cmd := sh.Command("PURE_BROWSER_WAIT=10m exec pure pvi in --timeout 10m")
		start(t, cmd, n, "here.test")
		if leftovers() == nil {
			t.Fatal("no browser is running")
		}
		_ = cmd.Process.Signal(signal)
		_ = cmd.Wait()
		lab.WaitFor(t, "the browser to go after "+signal.String(), leftovers)
	}
}

// start starts cmd and waits until it has asked for host.
func start(t *testing.T, cmd *exec.Cmd, n *lab.Internet, host string) {
	t.Helper()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	lab.WaitFor(t, host, func() error {
		if !slices.ContainsFunc(n.Origin.Requests(), func(r lab.Request) bool { return r.Host == host }) {
			return os.ErrNotExist
		}
		return nil
	})
}

func TestWithoutChromium(t *testing.T) {
	n := lab.StartSealed(t)
	n.Origin.Handle("a.test", challenge("true", ""))
	sh := baseline(t, n, "a.test/1", "a.test/2", "ok.test")
	bare := "PATH=" + filepath.Dir(lab.Binary(t)) + " pure "
	res := sh.Run(0, bare+"pvi urls.txt")
	lab.Says(t, res.Stderr, `skipped 2 \(waf 2\)`, "2 URLs went untried in a browser")
	if strings.Count(res.Stderr, "Chromium") != 1 {
		t.Errorf("want it said once:\n%s", res.Stderr)
	}
	lab.Says(t, sh.Run(0, bare+"pvp base.ndjson").Stderr, `no-browser 2`, "2 URLs went untried",
		`Nothing shows that a firewall`)
	lab.Says(t, sh.Run(0, "pure pvi urls.txt --browser false").Stderr, "2 URLs went untried .* could be started")
	lab.Says(t, sh.Run(2, "pure pvi urls.txt --browser ./missing").Stderr, "browser.path")
	lab.Says(t, sh.Run(0, "pure pvi urls.txt --depth fetch").Stderr, `waf 2`)
	lab.WaitFor(t, "the browser to go", leftovers)
}
