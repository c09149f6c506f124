//go:build lab

package causes

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"pure.example/pure/internal/lab"
)

// newUser has no config. The flag stands for the public roots, which the lab's sites cannot have.
func newUser(t *testing.T, n *lab.Internet) (sh *lab.Shell, roots string) {
	return lab.NewShell(t, ""), " --ca-file " + n.OriginCA
}

func wantResult(t *testing.T, sh *lab.Shell, line, want string) {
	t.Helper()
	code := 5
	if strings.HasPrefix(want, "pass") {
		code = 0
	}
	if got := findings(t, sh.Run(code, line+" --format json").Stdout); got != want {
		t.Errorf("%s: %s, want %s", line, got, want)
	}
}

func plainSites(n *lab.Internet, hosts ...string) {
	for _, host := range hosts {
		n.Origin.Handle(host, func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprint(w, "Welcome to it") })
	}
}

func TestCheckWithNoConfig(t *testing.T) {
	n := lab.StartSealed(t)
	plainSites(n, "a.test", "b.test", "expired.test")
	n.Origin.SetCertificate("expired.test", n.Origin.CA.Issue("expired.test", lab.Expired))
	for _, name := range lab.Inspectors {
		setup := lab.Setup{Block: []string{"blocked.test"}}
		if name == "sslsplit" {
			setup.Block = nil
		}
		lab.EachWay(t, n, name, setup, func(t *testing.T, way lab.Way) {
			sh, roots := newUser(t, n)
			check := func(urls string) string { return way.Command("pure check " + urls + roots) }
			trusting, alone := "SSL_CERT_FILE="+n.DUTCA+" ", ""
			if way.Proxy == "" {
				alone = " no-baseline"
				wantResult(t, sh, check("a.test"), "unproven no-firewall no-baseline")
			}
			wantResult(t, sh, check("a.test b.test"), "pass"+alone+" client-lacks-ca")
			wantResult(t, sh, trusting+check("a.test"), "pass"+alone)
			if setup.Block != nil {
				wantResult(t, sh, trusting+check("blocked.test"), "fail blocked"+alone)
			}

			fingerprint := sh.Run(0, "openssl x509 -noout -fingerprint -sha256 -in "+n.DUTCA+" | cut -d= -f2").Stdout
			lab.Says(t, sh.Run(0, trusting+way.Command("pure ca --save ca.pem a.test"+roots)).Stdout, fingerprint, "trusts it")
			sh.Run(0, way.Command("curl -sf --cacert ca.pem https://a.test/"))
			if r := sh.Try(way.Command("pure ca a.test b.test" + roots)); name != "mitmproxy" && name != "e2guardian" {
				lab.Says(t, r.Stdout, fingerprint, "does not trust it")
			} else {
				lab.Says(t, r.Stderr, "does not send that certificate")
			}
		})
	}
}

// The CA is never learned from a site with a bad certificate, which a firewall may sign as untrusted on purpose.
func TestCheckOnABadCertificate(t *testing.T) {
	n := lab.StartSealed(t)
	plainSites(n, "a.test", "self.test")
	n.Origin.SetCertificate("self.test", lab.NewCA("Stranger").Leaf("self.test"))
	n.Origin.SetCertificate("expired.test", n.Origin.CA.Issue("expired.test", lab.Expired))
	t.Run("hidden", func(t *testing.T) {
		way := lab.StartInspector(t, n, "mitmproxy", lab.Setup{Level: lab.Bad}).Ways[0]
		sh, roots := newUser(t, n)
		wantResult(t, sh, way.Command("pure check expired.test"+roots), "unproven low-coverage")
		wantResult(t, sh, way.Command("pure check expired.test a.test"+roots), "fail bad-certificate-hidden client-lacks-ca")
	})
	t.Run("passed on", func(t *testing.T) {
		way := lab.StartInspector(t, n, "squid", lab.Setup{Extra: []string{"sslproxy_cert_error allow all"}}).Ways[0]
		sh, roots := newUser(t, n)
		wantResult(t, sh, way.Command("pure check self.test"+roots), "pass")
		sh.Run(5, way.Command("pure ca --save ca.pem self.test"+roots))
		sh.Run(1, "test -e ca.pem")
	})
}

func TestCheckPathsAndGuards(t *testing.T) {
	n := lab.StartSealed(t)
	plainSites(n, "a.test", "wiki.corp")
	lab.StartSquid(t, n, "acl bank ssl::server_name bank.test\nssl_bump splice bank")
	sh, roots := newUser(t, n)
	sh.Env = append(sh.Env, "SSL_CERT_FILE="+n.DUTCA)
	check := func(urls string) string { return "pure check " + urls + roots + " --proxy " + lab.SquidURL }

	wantResult(t, sh, "pure check a.test"+roots, "unproven no-firewall no-baseline bypassed")
	wantResult(t, sh, "HTTPS_PROXY="+lab.SquidURL+" pure check a.test"+roots, "pass")
	wantResult(t, sh, lab.Inline+check("a.test"), "pass no-baseline")
	wantResult(t, sh, check("bank.test"), "pass bypassed")
	wantResult(t, sh, check("wiki.corp"), "pass")
	n.Resolver.Set("down.test", "A 127.0.10.99")
	wantResult(t, sh, check("down.test"), "unproven low-coverage site-down")

	text := sh.Run(0, check("a.test")+" --format text").Stdout
	lab.Says(t, text, `https://a.test/: works, decrypted`, `DIRECT +FIREWALL`, `Origin CA +CN=Lab Inspection CA`, `PASS`)
	if lines := strings.Count(text, "\n"); lines > 24 {
		t.Errorf("%d lines:\n%s", lines, text)
	}
	t.Log(text)
	sh.Run(0, check("a.test")+" | pure report --exit-code --format text")
	sh.Run(0, check("a.test")+" --format html --out page.html && grep -q a.test page.html && pure audit verify")
	lab.Says(t, sh.Run(0, "pure snapshot list").Stdout, "check-result")
	sh.Run(1, "pure catalog | grep -q wiki.corp")

	// Only the typed host is the operator's own, and no persona is.
	n.Origin.Reset()
	n.Resolver.Set("persona.test", "A 200.130.0.9")
	sh.Run(5, check("https://b.test/redirect/other.test/"))
	lab.Says(t, sh.Run(5, check("persona.test")+" --format text").Stdout, "persona prefix")
	sh.Run(5, check("https://b.test/logout"))
	for _, r := range n.Origin.Requests() {
		if r.Host != "b.test" || strings.Contains(r.URL, "logout") {
			t.Errorf("%s was requested", r.URL)
		}
	}
	sh.Run(2, "pure check")
	sh.Run(2, "pure check 'not a url'")

	// A clean proxy is not told an internal name, and a dead resolver only closes the direct path.
	n.Origin.Reset()
	wantResult(t, sh, "PURE_EGRESS_PROXY="+n.Egress.URL+" "+check("wiki.corp"), "unproven no-firewall no-baseline")
	for _, r := range n.Origin.Requests() {
		if r.Header.Get("Via") == "" {
			t.Errorf("%s was requested past the firewall", r.URL)
		}
	}
	wantResult(t, sh, "PURE_EGRESS_RESOLVER=127.0.10.1:53 "+check("a.test")+" --resolver 127.0.10.1:53",
		"pass no-baseline")
	if r := sh.Run(0, check("'https://a.test/?password=hunter2hunter2'")); strings.Contains(r.Stdout+r.Stderr, "hunter2") {
		t.Error("the password was written")
	}

	lab.Filter(t, "meta skuid 0 ip daddr "+lab.SealedOrigin+" tcp dport 443 reject with tcp reset")
	wantResult(t, sh, check("a.test"), "pass no-baseline")
}
