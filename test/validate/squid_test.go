//go:build lab

package validate

import (
	"crypto/tls"
	"crypto/x509"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/miekg/dns"

	"pure.example/pure/internal/lab"
	"pure.example/pure/pkg/record"
)

// What a client sees for each thing that Squid can do to a site.
func TestSquidTable(t *testing.T) {
	n := lab.StartSealed(t)
	want := map[string]string{
		"site.test":       "ok active",
		"bypass.test":     "ok bypass",
		"plain.test":      "ok",
		"blocked.test":    "blocked active policy",
		"reset.test":      "blocked offline handshake-cut",
		"expired.test":    "tls-error active expired-origin",
		"selfsigned.test": "tls-error active untrusted-origin",
		"wrongname.test":  "tls-error active wrong-name-origin",
		"closed.test":     "unreachable active no-connection",
		"gone.test":       "unreachable offline dns",
	}
	urls := slices.DeleteFunc(slices.Collect(maps.Keys(want)), func(host string) bool { return host == "plain.test" })
	sh := baseline(t, n, append(urls, "http://plain.test/a%2Fb?b=2&a=1")...)

	n.Origin.SetCertificate("expired.test", n.Origin.CA.Issue("expired.test", lab.Expired))
	n.Origin.SetCertificate("selfsigned.test", selfSigned(t, "selfsigned.test"))
	n.Origin.SetCertificate("wrongname.test", n.Origin.CA.Leaf("other.test"))
	n.Resolver.Set("closed.test", "A 127.0.10.99")
	n.Resolver.Fail("gone.test", dns.RcodeNameError)
	squid := lab.StartSquid(t, n, `http_port 127.0.0.1:3131
acl spliced ssl::server_name bypass.test
acl killed ssl::server_name reset.test
acl denied dstdomain -n blocked.test
acl unbumped localport 3131
ssl_bump terminate killed
ssl_bump splice spliced
http_access deny denied unbumped
http_access deny denied !CONNECT`)

	bothWays(t, func(t *testing.T, _ bool, pure func(string) string) {
		sh := rebind(t, sh)
		res := sh.Run(0, pure("pvp base.ndjson --issue-ratio 1"))
		got := byHost(t, res.Stdout)
		wantFindings(t, got, want)
		if p := got["site.test"].PVP; !slices.Equal(p.Downgrades, []string{"http2", "post-quantum"}) ||
			!strings.Contains(p.Via, "squid") ||
			p.Cached {
			t.Errorf("decrypted: %+v", p)
		}
		if p := got["bypass.test"].PVP; len(p.Downgrades) > 0 || p.Protocol != "h2" || p.Via != "" ||
			p.Basis != "baseline-key" {
			t.Errorf("spliced: %+v", p)
		}
		for host, r := range got {
			if p := r.PVP; p.Issue != (p.Tries == 2 && p.Remedy != "") || host != "gone.test" && p.Hops[0].Address == "" {
				t.Errorf("%s: %+v", host, p)
			}
		}
		// The certificates that Squid forges to show an error are not counted.
		lab.Says(t, res.Stderr, `decrypted: 1 of 2 hosts`, `blocked \(policy\): .* 1 URL`)
		if res := sh.Run(3, pure("pvi urls.txt")); res.Stdout != "" || !strings.Contains(res.Stderr, "clean-baseline") {
			t.Errorf("%+v", res)
		}
	})

	wantFindings(t,
		byHost(t, sh.Run(0, "pure pvp base.ndjson --issue-ratio 1 --resolver proxy --proxy "+lab.SquidURL).Stdout),
		map[string]string{"gone.test": "unreachable active no-connection"})
	got := byHost(t, sh.Run(0, "pure pvp base.ndjson --issue-ratio 1 --proxy 127.0.0.1:3131").Stdout)
	wantFindings(t, got, map[string]string{"blocked.test": "blocked offline policy"})
	lab.Says(t, got["blocked.test"].PVP.Evidence, "CONNECT was answered with 403")

	squid.SetPolicy("acl denied dstdomain -n blocked.test\nssl_bump splice all\nhttp_access deny denied !CONNECT")
	bothWays(t, func(t *testing.T, _ bool, pure func(string) string) {
		wantFindings(t, byHost(t, rebind(t, sh).Run(0, pure("pvp base.ndjson --issue-ratio 1")).Stdout),
			map[string]string{"blocked.test": "ok bypass"})
	})
}

func selfSigned(t *testing.T, host string) *tls.Certificate {
	dir := lab.Dir(t)
	lab.Run(t, "openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-subj",
		"/CN="+host, "-addext", "subjectAltName=DNS:"+host, "-keyout", dir+"/key", "-out", dir+"/cert")
	cert, err := tls.LoadX509KeyPair(dir+"/cert", dir+"/key")
	if err != nil {
		t.Fatal(err)
	}
	return &cert
}

func TestDiagnosis(t *testing.T) {
	n := lab.StartSealed(t)
	o := n.Origin
	issuing := o.CA.Sub("Lab Issuing CA")
	alone := issuing.Issue("chain.test",
		func(c *x509.Certificate) { c.IssuingCertificateURL = []string{"http://aia.test/ca.der"} })
	alone.Certificate = alone.Certificate[:1]
	o.SetCertificate("chain.test", alone)
	o.Handle("aia.test", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(issuing.Cert.Raw) })
	partner := lab.NewCA("Partner CA") // which pure trusts, and Squid does not
	o.SetCertificate("partner.test", partner.Leaf("partner.test"))
	o.SetCertificate("forward.test", partner.Leaf("forward.test"))
	asks := func(host string, auth tls.ClientAuthType, version uint16) {
		o.SetTLS(host, &tls.Config{Certificates: []tls.Certificate{*o.CA.Leaf(host)}, ClientAuth: auth, MaxVersion: version})
	}
	asks("mtls12.test", tls.RequestClientCert, tls.VersionTLS12)
	asks("mtls13.test", tls.RequestClientCert, tls.VersionTLS13)
	asks("strict.test", tls.RequireAnyClientCert, tls.VersionTLS13)
	o.SetTLS(
		"pqonly.test",
		&tls.Config{
			Certificates:     []tls.Certificate{*o.CA.Leaf("pqonly.test")},
			CurvePreferences: []tls.CurveID{tls.X25519MLKEM768},
		},
	)
	want := map[string]string{
		"site.test":    "ok active",
		"chain.test":   "tls-error active missing-intermediate",
		"partner.test": "tls-error active untrusted-origin",
		"forward.test": "tls-error active untrusted-origin",
		"mtls12.test":  "tls-error active client-certificate",
		"mtls13.test":  "tls-error active client-certificate",
		"strict.test":  "tls-error active client-certificate",
		"pqonly.test":  "tls-error active handshake",
	}
	sh := lab.NewShell(t, n.Config("", ""))
	sh.Env = append(sh.Env, "PURE_CA_FILE="+lab.WriteFile(sh.Dir, "roots.pem", string(o.CA.PEM())+string(partner.PEM())))
	lab.WriteFile(sh.Dir, "urls.txt", strings.Join(slices.Collect(maps.Keys(want)), "\n"))
	base := byHost(t, sh.Run(0, "pure pvi urls.txt | tee base.ndjson").Stdout)
	if p := base["chain.test"].PVI; p.Verdict != record.VerdictBrowser || !p.Hops[0].TLS.Incomplete ||
		len(p.Hops[0].TLS.Chain) != 1 {
		t.Errorf("%+v %+v", p, p.Hops[0].TLS)
	}
	asks("mtls12.test", tls.RequireAnyClientCert, tls.VersionTLS12)
	asks("mtls13.test", tls.RequireAnyClientCert, tls.VersionTLS13)

	lab.StartSquid(t, n, `acl issuers transaction_initiator certificate-fetching
http_access deny issuers
acl lenient ssl::server_name forward.test
sslproxy_cert_error allow lenient`)
	bothWays(t, func(t *testing.T, _ bool, pure func(string) string) {
		sh := rebind(t, sh)
		res := sh.Run(0, pure("pvp base.ndjson --issue-ratio 1 --timeout 4s")+" | tee out.ndjson")
		wantFindings(t, byHost(t, res.Stdout), want)
		lab.Says(t, res.Stderr, `\(client-certificate\): .* 3 URLs .*\n.*\n.*\n.*exclude the host`, "pure exclusions")
		const hosts = "chain.test\nforward.test\nmtls12.test\nmtls13.test\npartner.test\npqonly.test\nstrict.test\n"
		if got := sh.Run(0, "pure exclusions out.ndjson").Stdout; got != hosts {
			t.Errorf("exclusions:\n%s", got)
		}
	})
}

func TestLargeClientHello(t *testing.T) {
	n := lab.StartSealed(t)
	sh := baseline(t, n, "a.test", "reset.test")
	lab.StartSquid(t, n, "acl killed ssl::server_name reset.test\nssl_bump terminate killed")
	for _, action := range []string{"reject with tcp reset", "drop"} {
		t.Run(action, func(t *testing.T) {
			lab.Filter(t, "tcp dport { 3128, 3130 } meta length > 1500 "+action)
			bothWays(t, func(t *testing.T, _ bool, pure func(string) string) {
				got := byHost(t, rebind(t, sh).Run(3, pure("pvp base.ndjson --timeout 2s")).Stdout)
				wantFindings(t, got, map[string]string{"a.test": "tls-error offline large-client-hello"})
				if p := got["reset.test"].PVP; p.Cause == "large-client-hello" {
					t.Errorf("a small hello does not help this one: %+v", p)
				}
			})
		})
	}
}

func TestDowngradesAndCache(t *testing.T) {
	n := lab.StartSealed(t)
	lab.StartHTTP3(t, n.Origin)
	header := func(name, value string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set(name, value)
			w.Header().Set("Content-Length", "2")
			_, _ = w.Write([]byte("ok"))
		}
	}
	n.Origin.Handle("quic.test", header("Alt-Svc", `h3=":443"; ma=60`))
	n.Origin.Handle("boast.test", header("Alt-Svc", `h3=":8443"`))
	n.Origin.Handle("static.test", header("Cache-Control", "public, max-age=600"))
	n.Origin.Handle("cdn.test", header("X-Cache", "HIT from edge-7"))
	sh := baseline(t, n, "quic.test", "boast.test", "static.test", "cdn.test")
	base := byHost(t, sh.Run(0, "cat base.ndjson").Stdout)
	if works, boasts := base["quic.test"].PVI.HTTP3, base["boast.test"].PVI.HTTP3; works.State != "ok" ||
		boasts.State != "failed" ||
		base["cdn.test"].PVI.HTTP3 != nil {
		t.Fatalf("%+v %+v", works, boasts)
	}
	lab.StartSquid(t, n, "acl static dstdomain static.test\ncache allow static\n"+
		"http_port 127.0.0.1:3131 ssl-bump tls-cert="+n.DUTCA+" tls-key="+lab.WriteFile(n.Dir, "key",
		string(n.DUT.CA.KeyPEM()))+" options=NO_TLSv1_3")
	has := func(r *record.Record, downgrade string) bool { return slices.Contains(r.PVP.Downgrades, downgrade) }

	bothWays(t, func(t *testing.T, inline bool, pure func(string) string) {
		sh := rebind(t, sh)
		sh.Run(0, pure("pvp base.ndjson")) // fills the cache
		res := sh.Run(0, pure("pvp base.ndjson"))
		got := byHost(t, res.Stdout)
		if !got["static.test"].PVP.Cached || got["cdn.test"].PVP.Cached {
			t.Errorf("%+v\n%+v", got["static.test"].PVP, got["cdn.test"].PVP)
		}
		lab.Says(t, res.Stderr, `A cache answered.*\n.*static.test`)
		if r := got["quic.test"]; has(r, "http3-undecrypted") != inline || has(r, "http3-blocked") ||
			has(got["boast.test"], "http3-blocked") {
			t.Errorf("%+v %+v", r.PVP, r.PVP.HTTP3)
		}
	})
	if r := byHost(t, sh.Run(0, "pure pvp base.ndjson --proxy 127.0.0.1:3131").Stdout)["cdn.test"]; !has(r,
		"tls-version") {
		t.Errorf("%+v", r.PVP.Hops[0].TLS)
	}
	lab.Filter(t, "udp dport 443 drop")
	if r := byHost(t, sh.Run(0, lab.Inline+"pure pvp base.ndjson").Stdout)["quic.test"]; finding(r) != "ok active" ||
		!has(r, "http3-blocked") {
		t.Errorf("%+v %+v", r.PVP, r.PVP.HTTP3)
	}
}
