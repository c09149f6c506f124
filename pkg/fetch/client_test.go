package fetch

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"golang.org/x/net/http2"

	"pure.example/pure/internal/lab"
	"pure.example/pure/pkg/netpath"
	"pure.example/pure/pkg/probe"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/redact"
	"pure.example/pure/pkg/waf"
)

const (
	long  = time.Minute
	short = 500 * time.Millisecond // for what is meant to time out
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func start(t *testing.T) *lab.Internet {
	t.Parallel()
	n := lab.Start(t.TempDir())
	t.Cleanup(n.Close)
	return n
}

func client(t *testing.T, n *lab.Internet, o netpath.Options, timeout time.Duration) *Client {
	rules := must(redact.New(redact.Options{AllowReplay: []string{"allowed.test"}}))
	policy := netpath.Policy{CAFile: n.OriginCA, AllowNets: []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")}}
	o.Resolver, o.CA = n.Resolver.Addr, n.DUTCA
	path := must(netpath.New(o, policy, timeout, rules.Internal))
	c := New(path, must(probe.NewClassifier(probe.Defaults(), must(probe.LoadTrust(o, policy, path.Roots)))), rules,
		must(waf.Load(waf.Options{})))
	t.Cleanup(c.Close)
	return c
}

func get(t *testing.T, c *Client, url string) *Result {
	return must(c.Visit(t.Context(), Request{URL: url, Depth: DepthFetch}))
}

func end(res *Result) string {
	if res.Failure != nil {
		return res.Failure.Kind + "/" + res.Failure.Phase
	}
	return fmt.Sprint(res.Status)
}

func redirectTo(target string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Location", target)
		w.WriteHeader(http.StatusFound)
	}
}

// silent returns the port of a server that accepts and never speaks, and its count of connections.
func silent(t *testing.T) (string, *atomic.Int64) {
	l := must(net.Listen("tcp", "127.0.0.1:0"))
	t.Cleanup(func() { _ = l.Close() })
	var accepted atomic.Int64
	go func() {
		for conn, err := l.Accept(); err == nil; conn, err = l.Accept() {
			accepted.Add(1)
			go func() { _, _ = io.Copy(io.Discard, conn); _ = conn.Close() }()
		}
	}()
	return port(l.Addr().String()), &accepted
}

func port(addr string) string { return addr[strings.LastIndexByte(addr, ':'):] }

func TestEachHopHasItsOwnFacts(t *testing.T) {
	n := start(t)
	n.DUT.Set("b.test", lab.Rule{Action: lab.Bypass})
	res := get(t, client(t, n, netpath.Options{Proxy: n.DUT.URL}, long), "https://a.test/redirect/b.test/page")
	if end(res) != "200" || res.Title != "Welcome to b.test" || res.FinalURL != "https://b.test/page" ||
		res.Path != "proxy "+n.DUT.URL {
		t.Fatalf("%+v", res.Visit)
	}
	first, second := res.Hops[0], res.Hops[1]
	if first.TLS.Decrypt != record.ModeActive || first.Protocol != "http/1.1" || first.Address != "127.0.0.1" ||
		second.TLS.Decrypt != record.ModeBypass || second.Protocol != "h2" || second.TLS.KeyExchange != "X25519MLKEM768" {
		t.Errorf("%+v %+v, then %+v %+v", first, first.TLS, second, second.TLS)
	}
	if referer := n.Origin.Requests()[1].Header.Get("Referer"); referer != "" || n.Origin.Connections() != 2 {
		t.Errorf("referer %q, %d connections", referer, n.Origin.Connections())
	}
}

func TestExactBytes(t *testing.T) {
	n := start(t)
	n.Origin.SetTLS("h1.test", &tls.Config{Certificates: []tls.Certificate{*n.Origin.CA.Leaf("h1.test")}})
	direct, proxied := client(t, n, netpath.Options{}, long), client(t, n, netpath.Options{Proxy: n.Egress.URL}, long)
	check := func(c *Client, url string) {
		n.Origin.Reset()
		if res, log := get(t, c, url), n.Origin.Requests(); end(res) != "200" || len(log) != 1 || log[0].URL != url {
			t.Errorf("%s: %s, and the origin saw %v", url, end(res), log)
		}
	}
	for _, target := range []string{"/a%2Fb|c", "//a//b", "/cart/?b=2&a=1&b=1;x", "/?", "/%7euser?q=100%"} {
		check(direct, n.Origin.URL("h2.test", target))
		check(direct, n.Origin.URL("h1.test", target))
		check(direct, "http://plain.test"+port(n.Origin.PlainAddr)+target)
	}
	check(proxied, "https://default-port.test/")
	check(proxied, "http://plain.test//a?b=2&a=1")
}

func TestFailures(t *testing.T) {
	n := start(t)
	o := n.Origin
	o.SetCertificate("expired.test", o.CA.Issue("expired.test", lab.Expired))
	o.SetCertificate("name.test", o.CA.Leaf("other.test"))
	o.SetCertificate("private.test", lab.NewCA("Private").Leaf("private.test"))
	o.SetCertificate("persona.test", lab.NewCA("persona-ca-issuer").Leaf("persona.test"))
	o.SetTLS("mtls.test", &tls.Config{
		Certificates: []tls.Certificate{
			*o.CA.Leaf("mtls.test"),
		}, ClientAuth: tls.RequireAnyClientCert, MaxVersion: tls.VersionTLS12,
	})
	o.Handle("abort.test", func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	o.Handle("cut.test", func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Content-Length", "100") })
	o.Handle("loop.test", redirectTo("/"))
	o.Handle("deeper.test", redirectTo("a/"))
	o.Handle("ftp.test", redirectTo("ftp://a.test/"))
	o.Handle("inward.test", redirectTo("https://127.0.0.2"+port(o.Addr)))
	o.Handle("corp.test", redirectTo(o.URL("wiki.corp", "/")))
	o.Handle("logout.test", redirectTo("/logout"))
	o.Handle("upgrade.test", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Connection", "Upgrade")
		w.Header().Set("Upgrade", "x")
		w.WriteHeader(http.StatusSwitchingProtocols)
	})
	c := client(t, n, netpath.Options{}, long)
	for _, tc := range []struct {
		url, want string
		requests  int
		chain     bool
	}{
		{o.URL("expired.test", "/"), "cert-expired/tls", 0, true},
		{o.URL("name.test", "/"), "cert-name/tls", 0, true},
		{o.URL("private.test", "/"), "cert-untrusted/tls", 0, true},
		{o.URL("persona.test", "/"), "persona/guard", 0, true},
		{o.URL("mtls.test", "/"), "tls-alert/tls", 0, true},
		{"https://a.test" + port(o.PlainAddr), "not-tls/tls", 0, false},
		{o.URL("abort.test", "/"), "reset/response", 1, true},
		{"http://abort.test" + port(o.PlainAddr), "closed/response", 1, false},
		{"http://cut.test" + port(o.PlainAddr), "closed/body", 1, false},
		{"http://upgrade.test" + port(o.PlainAddr), "protocol/response", 1, false},
		{o.URL("loop.test", "/"), "redirect-loop/redirect", 1, true},
		{o.URL("deeper.test", "/"), "redirect-loop/redirect", maxHops, true},
		{o.URL("ftp.test", "/"), "bad-redirect/redirect", 1, true},
		{o.URL("inward.test", "/"), "address/guard", 1, true},
		{o.URL("corp.test", "/"), "internal/guard", 1, true},
		{o.URL("logout.test", "/"), "unsafe/guard", 1, true},
		{o.URL("a.test", "/unsubscribe"), "unsafe/guard", 0, false},
	} {
		o.Reset()
		res := get(t, c, tc.url)
		if end(res) != tc.want || len(o.Requests()) != tc.requests || (res.Hops[0].TLS != nil) != tc.chain {
			t.Errorf("%s: %s after %d requests, with %+v; want %s after %d", tc.url, end(res), len(o.Requests()),
				res.Hops[0].TLS, tc.want, tc.requests)
		}
		if !strings.HasSuffix(tc.want, "guard") && res.Hops[0].Address != "127.0.0.1" {
			t.Errorf("%s: no address", tc.url)
		}
	}
	if res := get(t, c, o.URL("allowed.test", "/logout")); end(res) != "200" || !res.ReplayAllowed {
		t.Errorf("the allow list gave %+v", res)
	}
}

// net/http answers a stream reset with PROTOCOL_ERROR, as nginx sends for 444, by dialling again without end.
func TestResetStreamIsNotRetried(t *testing.T) {
	n := start(t)
	l := must(tls.Listen("tcp", "127.0.0.1:0", n.Origin.TLSConfig()))
	t.Cleanup(func() { _ = l.Close() })
	var accepted atomic.Int64
	go func() {
		for conn, err := l.Accept(); err == nil; conn, err = l.Accept() {
			accepted.Add(1)
			_, _ = io.ReadFull(conn, make([]byte, len(http2.ClientPreface)))
			framer := http2.NewFramer(conn, conn)
			_ = framer.WriteSettings()
			for frame, err := framer.ReadFrame(); err == nil; frame, err = framer.ReadFrame() {
				if frame.Header().Type == http2.FrameHeaders {
					_ = framer.WriteRSTStream(frame.Header().StreamID, http2.ErrCodeProtocol)
				}
			}
			_ = conn.Close()
		}
	}()
	got := end(get(t, client(t, n, netpath.Options{}, long), "https://a.test"+port(l.Addr().String())))
	if got != "reset/response" || accepted.Load() != 1 {
		t.Errorf("%s after %d connections", got, accepted.Load())
	}
}

func TestClosedIdleConnectionIsNoFailure(t *testing.T) {
	n := start(t)
	n.Origin.Handle("a.test", func(w http.ResponseWriter, _ *http.Request) {
		conn, _, _ := http.NewResponseController(w).Hijack()
		_, _ = io.WriteString(conn, "HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n")
		_ = conn.Close()
	})
	c := client(t, n, netpath.Options{}, long)
	for range 20 {
		if got := end(get(t, c, "http://a.test"+port(n.Origin.PlainAddr))); got != "200" {
			t.Fatal(got)
		}
	}
}

func TestEveryPhaseHasADeadline(t *testing.T) {
	n := start(t)
	mute, _ := silent(t)
	n.Origin.Handle("drip.test", func(w http.ResponseWriter, r *http.Request) {
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	})
	// The proxy is silent for one host only, or the failure would be the whole run's.
	proxy := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if r.Host == "a.test:443" {
			<-r.Context().Done()
		}
	}))
	defer proxy.Close()
	var group sync.WaitGroup
	for _, tc := range [][3]string{
		{"", "https://a.test" + mute, "timeout/tls"},
		{"", "http://a.test" + mute, "timeout/response"},
		{"", "http://drip.test" + port(n.Origin.PlainAddr), "timeout/body"},
		{proxy.URL, "https://a.test", "timeout/proxy"},
	} {
		group.Go(func() {
			if got := end(get(t, client(t, n, netpath.Options{Proxy: tc[0]}, 4*short), tc[1])); got != tc[2] {
				t.Errorf("%s: %s, want %s", tc[1], got, tc[2])
			}
		})
	}
	group.Wait()
}

func TestSilentHostCostsFewTimeouts(t *testing.T) {
	n := start(t)
	mute, accepted := silent(t)
	c := client(t, n, netpath.Options{}, short)
	for i := range 20 {
		if got := end(get(t, c, fmt.Sprintf("https://127.0.0.1%s/%d", mute, i))); got != "timeout/tls" {
			t.Fatal(got)
		}
	}
	if accepted.Load() != maxTimeouts {
		t.Errorf("%d connections", accepted.Load())
	}
}

func TestEndlessBodyIsCut(t *testing.T) {
	n := start(t)
	n.Origin.Handle("a.test", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/html; charset=iso-8859-1")
		for _, err := io.WriteString(w, "<title>\n Caf\xe9 &amp; bar</title>"); err == nil; {
			_, err = w.Write(make([]byte, 32<<10))
		}
	})
	res := get(t, client(t, n, netpath.Options{}, long), n.Origin.URL("a.test", "/"))
	if end(res) != "200" || !res.Truncated || res.Size != maxBody || len(res.Body) != maxKept ||
		res.Title != "Café & bar" {
		t.Errorf("%+v", res.Visit)
	}
}

func TestSecretsAreNeitherRequestedNorRecorded(t *testing.T) {
	n := start(t)
	n.Origin.Handle("a.test", redirectTo(n.Origin.URL("b.test", "/app?password=hunter2secret")))
	n.Origin.Handle("b.test",
		func(w http.ResponseWriter, _ *http.Request) { lab.Page(w, http.StatusOK, "Inbox of ana@example.com") })
	n.Origin.Handle("session.test", redirectTo("/?password=hunter2secret"))
	c := client(t, n, netpath.Options{}, long)
	for host, want := range map[string]string{"a.test": "200", "session.test": "302"} {
		res := get(t, c, n.Origin.URL(host, "/"))
		seen := string(must(json.Marshal(res.Visit))) + fmt.Sprint(n.Origin.Requests())
		if end(res) != want || strings.Contains(seen, "hunter2") || strings.Contains(seen, "ana@") {
			t.Errorf("%s: %s", host, seen)
		}
	}
}

func TestDepths(t *testing.T) {
	n := start(t)
	n.Origin.Handle("nohead.test", func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodHead {
			w.WriteHeader(http.StatusMethodNotAllowed)
		}
	})
	c := client(t, n, netpath.Options{}, long)
	for _, tc := range [][3]string{{DepthTLS, "a.test", "0"}, {DepthHead, "b.test", "200 HEAD"},
		{DepthHead, "nohead.test", "200 HEAD GET"}} {
		n.Origin.Reset()
		res := must(c.Visit(t.Context(), Request{URL: n.Origin.URL(tc[1], "/"), Depth: tc[0]}))
		got := end(res)
		for _, r := range n.Origin.Requests() {
			got += " " + r.Method
		}
		if got != tc[2] || res.Hops[0].TLS == nil || n.Origin.Connections() != 1 {
			t.Errorf("%v: %s on %d connections", tc, got, n.Origin.Connections())
		}
	}
}

func TestFewConnectionsToAHost(t *testing.T) {
	n := start(t)
	c := client(t, n, netpath.Options{}, long)
	var group sync.WaitGroup
	for i := range 40 {
		group.Go(func() {
			if res := get(t, c, n.Origin.URL("a.test", fmt.Sprint("/", i))); end(res) != "200" || res.Hops[0].TLS == nil ||
				res.Hops[0].Timing.TLS == 0 {
				t.Errorf("%+v", res.Visit)
			}
		})
	}
	group.Wait()
	if got := n.Origin.Connections(); got > perHost {
		t.Errorf("%d connections", got)
	}
	for i := range maxIdleHosts + 10 {
		get(t, c, n.Origin.URL(fmt.Sprintf("h%d.test", i), "/"))
	}
	if len(c.hosts.byName) != maxIdleHosts {
		t.Errorf("%d hosts keep their connections", len(c.hosts.byName))
	}
}

func TestFreshVisitSeesAFlip(t *testing.T) {
	n := start(t)
	c := client(t, n, netpath.Options{Proxy: n.DUT.URL}, long)
	get(t, c, "https://a.test/")
	n.DUT.Set("a.test", lab.Rule{Action: lab.Bypass})
	if res := must(c.Visit(t.Context(), Request{URL: "https://a.test/", Depth: DepthFetch,
		Fresh: true})); res.Hops[0].TLS.Decrypt != record.ModeBypass {
		t.Errorf("%+v", res.Hops[0].TLS)
	}
}

func TestRetryAfter(t *testing.T) {
	n := start(t)
	var calls atomic.Int64
	n.Origin.Handle("brief.test", func(w http.ResponseWriter, _ *http.Request) {
		if calls.Add(1) == 1 {
			w.Header().Set("Retry-After", "1")
			w.WriteHeader(http.StatusTooManyRequests)
		}
	})
	n.Origin.Handle("long.test", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", time.Now().Add(time.Hour).UTC().Format(http.TimeFormat))
		w.WriteHeader(http.StatusServiceUnavailable)
	})
	c := client(t, n, netpath.Options{}, long)
	got := end(get(t, c, n.Origin.URL("brief.test", "/")))
	if log := n.Origin.Requests(); got != "200" || len(log) != 2 || log[1].At.Sub(log[0].At) < time.Second {
		t.Errorf("%s after %v", got, log)
	}
	n.Origin.Reset()
	got = end(get(t, c, n.Origin.URL("long.test", "/a"))) + " " + end(get(t, c, n.Origin.URL("long.test", "/b")))
	if got != "503 rate-limited/wait" || len(n.Origin.Requests()) != 1 {
		t.Errorf("%s after %v", got, n.Origin.Requests())
	}
}

func TestProxyCredentials(t *testing.T) {
	n := start(t)
	n.Egress.RequireLogin("pure", "right")
	login := func(password string) *Client {
		return client(t, n,
			netpath.Options{Proxy: n.Egress.URL, ProxyUser: "pure", ProxyPasswordFile: lab.WriteFile(n.Dir, "pw", password)},
			long)
	}
	res := get(t, login("right"), "http://a.test/redirect/b.test/")
	if end(res) != "200" || strings.Contains(fmt.Sprint(n.Origin.Requests()), "Proxy-Authorization") {
		t.Errorf("%s, and the origin saw %v", end(res), n.Origin.Requests())
	}
	c := login("wrong")
	var group sync.WaitGroup
	for i := range 20 {
		group.Go(func() {
			if _, err := c.Visit(context.Background(),
				Request{URL: fmt.Sprintf("http://h%d.test/", i), Depth: DepthFetch}); !errors.Is(err, netpath.ErrProxyAuth) {
				t.Errorf("got %v", err)
			}
		})
	}
	group.Wait()
	if n.Egress.Rejected() != 1 {
		t.Errorf("%d rejections", n.Egress.Rejected())
	}
}

func TestBlockRedirectIsNamedAndNotFollowed(t *testing.T) {
	n := start(t)
	n.Origin.Handle("a.test", redirectTo("https://fw.test/UserCheck/PortalMain?IID=1"))
	res := get(t, client(t, n, netpath.Options{}, long), n.Origin.URL("a.test", "/"))
	if end(res) != "302" || res.Page.Name != "checkpoint" || slices.Contains(n.Resolver.Asked(), "fw.test") {
		t.Errorf("%+v", res.Visit)
	}
}

func TestPolicyKeepsNothingOfOneVisit(t *testing.T) {
	n := start(t)
	n.Origin.Handle("a.test", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().
			Set("Content-Security-Policy", "default-src 'self'; script-src 'nonce-abc' cdn.test; report-uri /csp?user=7")
	})
	if res := get(t, client(t, n, netpath.Options{}, long), n.Origin.URL("a.test", "/")); res.CSP !=
		"default-src 'self'; script-src cdn.test" {
		t.Error(res.CSP)
	}
}

func TestSurveyKeepsOrderPastWhatItHolds(t *testing.T) {
	in := hostsNamed(maxHeld + 3)
	in[maxHeld+2].URL = "https://bad.test/"
	in[maxHeld+2].Skip = &record.Skip{By: record.StageDiscover, Reason: record.ReasonUnsafe, Detail: "threat"}
	c, seen := New(nil, nil, new(redact.Rules), nil), 0
	for r, err := range c.Survey(record.Of(in...)) {
		if err != nil || r.Host != fmt.Sprint(seen) || c.Harm.Empty() {
			t.Fatalf("record %d: %+v, %v", seen, r, err)
		}
		seen++
	}
	if seen != len(in) {
		t.Errorf("%d of %d", seen, len(in))
	}
}
