//go:build lab

package causes

import (
	"crypto/tls"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"slices"
	"testing"

	"pure.example/pure/internal/lab"
)

// Every site works in the baseline. Then some go down, some get a bad certificate and one refuses the region.
func TestCausesOnEachInspector(t *testing.T) {
	n := lab.StartSealed(t)
	o := n.Origin
	serve := func(host string, c *tls.Config) {
		c.Certificates = []tls.Certificate{*o.CA.Leaf(host)}
		o.SetTLS(host, c)
	}
	serve("cbc.test", &tls.Config{
		MaxVersion: tls.VersionTLS12, CipherSuites: []uint16{tls.TLS_ECDHE_ECDSA_WITH_AES_128_CBC_SHA},
	})
	serve("new.test", &tls.Config{MinVersion: tls.VersionTLS13})
	status := func(host string, code int, title string) {
		o.Handle(host, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Server", "shop-server")
			lab.Page(w, code, title)
		})
	}
	status("region.test", http.StatusOK, "Welcome to region.test")
	serve("nginx.test", &tls.Config{ClientAuth: tls.RequestClientCert})
	status("nginx.test", http.StatusBadRequest, "400 No required SSL certificate was sent")
	common := map[string]string{
		"sound.test": "ok", "blocked.test": "blocked policy", "cbc.test": "tls-error handshake exclude", "new.test": "ok",
		"down.test": "unreachable site down", "hangs-up.test": "unreachable site down",
		"expired.test": "tls-error expired-origin down", "region.test": "changed site down",
		"nginx.test": "tls-error client-certificate exclude",
	}
	base := baseline(t, n, slices.Collect(maps.Keys(common))...)

	n.Resolver.Set("down.test", "A 127.0.10.99")
	n.Resolver.Set("hangs-up.test", "A 127.0.10.98")
	listen(t, "127.0.10.98:443", func(net.Conn) {})
	n.Egress.Set("down.test", lab.Rule{Action: lab.Reset})
	n.Egress.Set("hangs-up.test", lab.Rule{Action: lab.Reset})
	o.SetCertificate("expired.test", o.CA.Issue("expired.test", lab.Expired))
	status("region.test", http.StatusForbidden, "Not in your region")

	const cutDown = "blocked site down"
	differs := map[string]map[string]string{
		"mitmproxy inline":  {"down.test": cutDown},
		"e2guardian proxy":  {"hangs-up.test": "tls-error site down"},
		"e2guardian inline": {"hangs-up.test": "tls-error site down"},
		"privoxy proxy":     {"new.test": "tls-error handshake exclude"},
		"sslsplit inline": {
			"blocked.test": "ok", "down.test": cutDown, "hangs-up.test": cutDown, "cbc.test": "blocked handshake exclude",
			"expired.test": "blocked expired-origin down",
		},
	}
	for _, name := range lab.Inspectors {
		setup := lab.Setup{Level: lab.Good, Block: []string{"blocked.test"}}
		if name == "sslsplit" {
			setup.Block = nil
		}
		lab.EachWay(t, n, name, setup, func(t *testing.T, way lab.Way) {
			wanted := maps.Clone(common)
			maps.Copy(wanted, differs[name+" "+way.Name])
			for host := range wanted {
				if works := curlGets(t, n, way, host); works != (wanted[host] == "ok") {
					t.Errorf("curl gets %s: %v", host, works)
				}
			}
			if name == "sslsplit" { // it loses the name of pure's post-quantum hello, and curl sends none
				wanted = map[string]string{"sound.test": "tls-error large-client-hello", "down.test": cutDown}
			}
			want(t, throughFirewall(t, n, way, base), wanted)
		})
	}
}

func TestTheExclusionMendsIt(t *testing.T) {
	n := lab.StartSealed(t)
	n.Origin.SetTLS("cbc.test", &tls.Config{
		Certificates: []tls.Certificate{*n.Origin.CA.Leaf("cbc.test")},
		MaxVersion:   tls.VersionTLS12, CipherSuites: []uint16{tls.TLS_ECDHE_ECDSA_WITH_AES_128_CBC_SHA},
	})
	base := baseline(t, n, "cbc.test")
	for _, name := range []string{"squid", "mitmproxy", "e2guardian", "privoxy"} {
		lab.EachWay(t, n, name, lab.Setup{Level: lab.Good, Bypass: []string{"cbc.test"}}, func(t *testing.T, way lab.Way) {
			want(t, throughFirewall(t, n, way, base), map[string]string{"cbc.test": "ok"})
		})
	}
}

func listen(t *testing.T, addr string, handle func(net.Conn)) {
	l, err := net.Listen("tcp", addr)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = l.Close() })
	go func() {
		for conn, err := l.Accept(); err == nil; conn, err = l.Accept() {
			_, _ = conn.Read(make([]byte, 4096))
			handle(conn)
			_ = conn.Close()
		}
	}()
}

// A mitmproxy addon stands in for firewalls that have no signature.
func TestPagesWithNoSignature(t *testing.T) {
	n := lab.StartSealed(t)
	hosts := []string{"titled.test", "one.test", "two.test", "three.test", "portal.test", "signin.test", "article.test"}
	n.Origin.Handle("article.test", func(w http.ResponseWriter, _ *http.Request) {
		lab.Page(w, http.StatusOK, "Why is this site blocked by your administrator?")
	})
	base := baseline(t, n, hosts...)
	addon := `
from mitmproxy import http
def request(flow):
    host, html = flow.request.pretty_host, {"content-type": "text/html"}
    if host == "titled.test":
        flow.response = http.Response.make(200, "<title>Welcome to titled.test</title>Blocked by company policy", html)
    elif host in ("one.test", "two.test", "three.test"):
        flow.response = http.Response.make(200, "<title>Hinweis: " + host + "</title>Diese Seite ist gesperrt", html)
    elif host == "portal.test":
        flow.response = http.Response.make(511, "<title>Guest network</title>", html)
    elif host == "signin.test":
        flow.response = http.Response.make(302, "", {"location": "http://10.9.8.7/guest"})
def response(flow):
    flow.response.headers.pop("server", None)
`
	lab.EachWay(t, n, "mitmproxy", lab.Setup{Addon: addon}, func(t *testing.T, way lab.Way) {
		want(t, throughFirewall(t, n, way, base), map[string]string{
			"titled.test": "blocked policy", "one.test": "blocked policy", "three.test": "blocked policy",
			"portal.test": "blocked portal", "signin.test": "changed portal", "article.test": "ok",
		})
	})
}

func TestRefusalsBelowHTTP(t *testing.T) {
	n := lab.StartSealed(t)
	sh := lab.NewShell(t, n.Config("", "")+"waf: {sinkholes: [127.0.10.96]}\n")
	hosts := "denied.test fortiguard.test umbrella.test own.test near.test"
	sh.Run(0, "printf '%s\\n' "+hosts+" | tee urls.txt | pure pvi --depth fetch --save base.ndjson")
	listen(t, "127.0.10.97:443", func(conn net.Conn) { _, _ = io.WriteString(conn, "\x15\x03\x03\x00\x02\x02\x31") })
	n.Resolver.Set("denied.test", "A 127.0.10.97")
	lab.Says(t, sh.Try("openssl s_client -connect denied.test:443 </dev/null").Stderr, "alert access denied")
	// The namespace takes these public addresses for its own, so no packet leaves.
	for host, address := range map[string]string{
		"fortiguard.test": "208.91.112.55", "umbrella.test": "146.112.61.106", "near.test": "146.112.61.111",
		"own.test": "127.0.10.96",
	} {
		lab.Run(t, "ip", "address", "replace", address+"/32", "dev", "lo")
		n.Resolver.Set(host, "A "+address)
	}
	want(t, verdicts(t, sh.Run(0, "pure pvp base.ndjson --issue-ratio 1").Stdout), map[string]string{
		"denied.test": "blocked policy", "fortiguard.test": "blocked dns-block", "umbrella.test": "blocked dns-block",
		"own.test": "blocked dns-block", "near.test": "unreachable no-connection",
	})
	lab.Says(t, sh.Run(0, "pure pvi urls.txt --depth fetch | grep umbrella.test").Stdout,
		`"reason":"blocked"`, `blocked by DNS, with 146.112.61.106 \(umbrella\)`)
}

// As IIS and Apache do for one path, the server asks for a certificate only once it has the request.
func TestAServerThatRenegotiates(t *testing.T) {
	n := lab.StartSealed(t)
	cert, key := lab.WriteCertificate(n.Dir, "site", n.Origin.CA.Leaf("again.test"))
	n.Resolver.Set("again.test", "A 127.0.10.95")
	sh := lab.NewShell(t, n.Config("", ""))
	// s_server renegotiates on the line R, and sends any other input.
	lab.StartDaemon(t, "sh", "-c", fmt.Sprintf(`cd %s; : >log
		await() { until [ "$(grep -c "$1" log)" -ge "$2" ]; do sleep 0.05; done; }
		{ await 'GET /' 1; echo R; await Finished 4; printf 'HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nhi'; sleep 60; } |
		stdbuf -o0 openssl s_server -accept 127.0.10.95:443 -msg -tls1_2 -cert %s -key %s >log`, sh.Dir, cert, key))
	sh.Run(0, "until grep -qs ACCEPT log; do sleep 0.05; done")
	lab.Says(t, sh.Run(0, "echo again.test | pure pvi --depth fetch").Stdout, `"verdict":"both"`, `"client_cert":true`)
}
