//go:build lab

package probe

import (
	"fmt"
	"maps"
	"net/netip"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/miekg/dns"

	"pure.example/pure/internal/lab"
	"pure.example/pure/pkg/probe"
	"pure.example/pure/pkg/record"
)

func verdicts(t *testing.T, ndjson string, want map[string]string) {
	t.Helper()
	all, err := lab.Collect(record.Stored(strings.NewReader(ndjson)))
	if err != nil || len(all) != len(want) {
		t.Fatal(err, ndjson)
	}
	for _, r := range all {
		if got := string(r.Decrypt.Mode) + " " + r.Decrypt.Basis; got != want[r.Host] {
			t.Errorf("%s: %s, want %s\n%+v", r.Host, got, want[r.Host], r.Decrypt)
		}
	}
}

func TestVerdicts(t *testing.T) {
	n := lab.StartSealed(t)
	name := n.DUT.CA.Cert.Subject.CommonName
	for word := range strings.SplitSeq(probe.DefaultPattern, "|") {
		if strings.Contains(strings.ToLower(name), word) {
			t.Fatalf("the firewall's CA %q names a vendor", name)
		}
	}
	cisco := n.Origin.CA.Sub("Cisco SSCA")
	n.Origin.SetCertificate("cisco.test", cisco.Leaf("cisco.test"))
	n.Origin.SetCertificate("private.test", lab.NewCA("Cisco Private CA").Leaf("private.test"))
	n.Origin.SetCertificate("copy.test", lab.NewCA(name).Leaf("copy.test"))
	n.Resolver.Set("closed.test", "A 127.0.10.99")
	n.Resolver.Fail("gone.test", dns.RcodeNameError)
	lab.StartSquid(t, n, `acl spliced ssl::server_name spliced.test cisco.test private.test copy.test
acl killed ssl::server_name reset.test
acl half ssl::server_name half.test
acl coin random 1/2
ssl_bump terminate killed
ssl_bump splice spliced
ssl_bump splice half coin`)
	want := map[string]string{
		"site.test":    "active dut-ca",
		"spliced.test": "bypass public-roots",
		"cisco.test":   "bypass public-roots",
		"private.test": "unclassified unknown-issuer",
		"half.test":    "mixed public-roots",
		"reset.test":   "offline no-handshake",
		"copy.test":    "unclassified copied-name",
	}
	hosts := strings.Join(slices.Sorted(maps.Keys(want)), " ")
	bothWays(t, n, func(t *testing.T, u user) {
		// With 30 samples the coin shows one side only in one run of 500 million.
		res := u.Run(5, u.pure+"probe-decrypt --samples 30 --expect active "+hosts)
		verdicts(t, res.Stdout, want)
		lab.Says(t, res.Stderr, "partial bypass", `half.test:443 should be active, and is mixed \(\d+ of 30`,
			`ngfw_ca_subject_pattern: '\^CN=Cisco Private CA\$'`, "and another key")
		verdicts(t, u.Run(0, fmt.Sprintf("printf '%%s\\n' %s | %sprobe-decrypt - --samples 30", hosts, u.pure)).Stdout, want)

		// Squid forges a good certificate to say that it cannot connect.
		verdicts(t, u.Run(5, u.pure+"probe-decrypt --expect active closed.test").Stdout,
			map[string]string{"closed.test": "offline error-page"})
		lab.Says(t, u.Run(5, u.pure+"probe-decrypt --expect active gone.test").Stdout, `"mode":"offline"`)
	})

	t.Run("the host trusts the firewall", func(t *testing.T) {
		const store = "/etc/ssl/certs"
		dir := lab.Dir(t)
		lab.WriteFile(dir, "ca-certificates.crt", read(n.DUTCA)+read(n.OriginCA))
		lab.Run(t, "mount", "--bind", dir, store) // in the sealed namespace only
		t.Cleanup(func() { lab.Run(t, "umount", store) })
		bothWays(t, n, func(t *testing.T, u user) {
			u.Env = slices.DeleteFunc(u.Env,
				func(v string) bool { return strings.Contains(v, "CA_BUNDLE=") || strings.HasPrefix(v, "SSL_CERT_") })
			u.Run(0, "curl -sf -x "+lab.SquidURL+" https://site.test/")
			verdicts(t, u.Run(0, u.pure+"probe-decrypt site.test spliced.test").Stdout,
				map[string]string{"site.test": "active dut-ca", "spliced.test": "bypass public-roots"})
			// Nor does that store make an unknown signer pass for the site's own.
			lab.WriteFile(u.Dir, "pure.yaml", strings.ReplaceAll(u.Read("pure.yaml"), n.DUTCA, ""))
			verdicts(t, u.Run(0, u.pure+"probe-decrypt site.test").Stdout,
				map[string]string{"site.test": "unclassified unknown-issuer"})
		})
	})

	// Squid itself signs with a CA that only has the name of the configured one.
	bothWays(t, n, func(t *testing.T, u user) {
		lab.WriteFile(u.Dir, "real.pem", string(lab.NewCA(name).PEM()))
		verdicts(t, u.Run(5, u.pure+"probe-decrypt site.test --dut-ca real.pem --expect active").Stdout,
			map[string]string{"site.test": "unclassified copied-name"})
	})

	t.Run("HTTP/3", func(t *testing.T) {
		lab.StartHTTP3(t, n.Origin)
		sh, line := lab.NewShell(t, n.Config("", "")), lab.Inline+"pure probe-decrypt site.test --expect active"
		res := sh.Run(5, line)
		lab.Says(t, res.Stdout, `"mode":"active"`, `"http3":\{"state":"ok".*"decrypt":"bypass"`)
		lab.Says(t, res.Stderr, "HTTP/3 passes undecrypted")
		lab.Filter(t, "udp sport 443 drop")
		lab.Says(t, sh.Run(0, line).Stdout, `"http3":\{"state":"failed"`)
	})
}

func TestAnInternalTargetGoesToNoExternalResolver(t *testing.T) {
	n := lab.StartSealed(t)
	// A public address, which here is one more of this namespace's loopback.
	const public = "100.128.0.53"
	lab.Run(t, "ip", "addr", "add", public+"/32", "dev", "lo")
	external := lab.StartResolver(public+":53", netip.MustParseAddr(lab.SealedOrigin))
	defer external.Close()
	sh := lab.NewShell(t, n.Config("", ""))
	const line = "pure probe-decrypt shop.persona.internal site.test --resolver " + public
	verdicts(t, sh.Run(0, line).Stdout,
		map[string]string{"shop.persona.internal": "bypass public-roots", "site.test": "bypass public-roots"})

	before := read("/etc/resolv.conf") // the namespace's own
	t.Cleanup(func() { lab.WriteFile("/etc", "resolv.conf", before) })
	if err := os.WriteFile("/etc/resolv.conf", []byte("nameserver "+public+"\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	lab.Says(t, sh.Run(0, line).Stderr, "shop.persona.internal:443 is offline .*every resolver is external",
		"site.test:443 is bypass")
	if asked := strings.Join(external.Asked(), " "); strings.Contains(asked, "internal") ||
		!strings.Contains(asked, "site.test") {
		t.Errorf("the external resolver was asked for %s", asked)
	}
}
