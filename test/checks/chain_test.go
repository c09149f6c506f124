//go:build lab

package checks

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"pure.example/pure/internal/lab"
)

// verdictOfOpenSSL returns what a strict OpenSSL says of the chain that host shows.
func (b bench) verdictOfOpenSSL(t *testing.T, way lab.Way, host, ca string) string {
	line := fmt.Sprintf("openssl s_client -connect %s:443 -servername %[1]s -CAfile %s -x509_strict -auth_level 2",
		host, ca)
	if way.Proxy == "" {
		line = lab.Inline + line
	} else {
		line += " -proxy " + strings.TrimPrefix(way.Proxy, "http://")
	}
	return b.shell(t).Try(line + " </dev/null 2>&1").Stdout
}

const soundChain = `Verify return code: 0 \(ok\)`

func TestInspectorsOwnChains(t *testing.T) {
	n := lab.StartSealed(t)
	b := newBench(t, n, "", "a.test")
	past := time.Now().AddDate(-1, 0, 0)
	expired := lab.Setup{Extra: []string{
		fmt.Sprint("generatedcertstart = ", past.AddDate(-1, 0, 0).Unix()), fmt.Sprint("generatedcertend = ", past.Unix()),
	}}
	for _, test := range []struct {
		name, openssl string
		setup         lab.Setup
		want          []string
	}{
		{"squid", soundChain, lab.Setup{}, nil},
		{"mitmproxy", soundChain, lab.Setup{}, nil},
		{"privoxy", soundChain, lab.Setup{}, nil},
		{"sslsplit", soundChain, lab.Setup{}, nil},
		{"e2guardian", "Missing Authority Key Identifier", lab.Setup{}, []string{"warn forged-chain no-authority-key-id"}},
		{"e2guardian", "certificate has expired", expired, []string{"fail forged-chain leaf-expired"}},
	} {
		lab.EachWay(t, n, test.name, test.setup, func(t *testing.T, way lab.Way) {
			lab.Says(t, b.verdictOfOpenSSL(t, way, "a.test", n.DUTCA), test.openssl)
			got := b.pvp(t, way, "")
			got.want(t, "a.test", "forged-chain", test.want...)
			if strings.Contains(got.summary, "ca-expiring") || strings.Contains(got.summary, "its owner") {
				t.Error(got.summary)
			}
		})
	}
}

// issue makes NAME.pem and NAME.key with openssl, and NAME.both with the two. An empty signer means itself.
func issue(sh *lab.Shell, name, signer, options string, extensions ...string) {
	lab.WriteFile(sh.Dir, name+".conf", "[req]\ndistinguished_name=dn\n[dn]\n[e]\n"+strings.Join(extensions, "\n")+"\n")
	if signer != "" {
		options += fmt.Sprintf(" -CA %s.pem -CAkey %[1]s.key", signer)
	}
	if !strings.Contains(options, "-newkey") {
		options += " -newkey ec -pkeyopt ec_paramgen_curve:P-256"
	}
	sh.Run(0, fmt.Sprintf("openssl req -x509 -nodes -days 400 -config %[1]s.conf -extensions e -subj /CN=%[1]s %s "+
		"-keyout %[1]s.key -out %[1]s.pem && cat %[1]s.key %[1]s.pem >%[1]s.both", name, options))
}

func TestFlawedChains(t *testing.T) {
	n := lab.StartSealed(t)
	const critical, usage = "basicConstraints=critical,CA:TRUE", "keyUsage=critical,keyCertSign"
	tests := []struct {
		host, caOptions, leafOptions string
		caExtensions                 []string
		openssl, want                string
	}{
		{"sound.test", "", "", []string{critical, usage}, soundChain, ""},
		{"lax.test", "", "", []string{"basicConstraints=CA:TRUE", usage},
			"not marked critical", "ca-constraints-not-critical"},
		{"usage.test", "", "", []string{critical}, "does not include key usage", "ca-without-key-usage"},
		{"serial.test", "", "-set_serial -5", []string{critical, usage}, soundChain, "negative-serial"},
		{"weak.test", "-newkey rsa:1024", "", []string{critical, usage}, "key too weak", "weak-key"},
		{"sub.test", "-CA ca-sound.test.pem -CAkey ca-sound.test.key", "", []string{critical, usage},
			"", "signing-ca-not-sent"},
		{"soon.test", "-days 30", "", []string{critical, usage}, soundChain, ""},
	}
	var hosts, certs []string
	for _, test := range tests {
		hosts = append(hosts, test.host)
	}
	b := newBench(t, n, "", hosts...)
	for _, test := range tests {
		issue(b.sh, "ca-"+test.host, "", test.caOptions, test.caExtensions...)
		issue(b.sh, test.host, "ca-"+test.host, test.leafOptions, "subjectAltName=DNS:"+test.host)
		certs = append(certs, "--certs", test.host+"="+b.sh.Dir+"/"+test.host+".both")
	}
	b.sh.Run(0, "cat ca-*.pem >all.pem")
	lab.Says(t, b.sh.Run(0, "openssl x509 -in serial.test.pem -noout -serial").Stdout, "serial=-05")
	b.sh.Run(1, "openssl x509 -in ca-soon.test.pem -noout -checkend 7776000")

	lab.EachWay(t, n, "mitmproxy", lab.Setup{Extra: certs}, func(t *testing.T, way lab.Way) {
		got := b.pvp(t, way, "--dut-ca all.pem")
		for _, test := range tests {
			lab.Says(t, b.verdictOfOpenSSL(t, way, test.host, "all.pem"), test.openssl)
			if test.want == "" {
				got.want(t, test.host, "forged-chain")
			} else {
				got.want(t, test.host, "forged-chain", "warn forged-chain "+test.want)
			}
		}
		lab.Says(t, b.verdictOfOpenSSL(t, way, "sub.test", "ca-sound.test.pem"), "unable to get local issuer")
		got.want(t, "soon.test", "ca-expiring", "warn ca-expiring")
		got.want(t, "sound.test", "ca-expiring")
		lab.Says(t, b.shell(t).Run(0, "pure report out.ndjson --format json").Stdout, "Python 3.13", "Go 1.23")
	})
}

// None of the five inspectors can be made to leave out RFC 5746, so GnuTLS stands in for one that does.
func TestNoSecureRenegotiation(t *testing.T) {
	n := lab.StartSealed(t)
	b := newBench(t, n, "--depth tls", "a.test")
	cert, key := lab.WriteCertificate(b.sh.Dir, "forged", n.DUT.CA.Leaf("a.test"))
	n.Resolver.Set("a.test", "A 127.0.10.99")
	lab.Run(t, "nft", `add table ip old; add chain ip old out { type nat hook output priority -100; };
		add rule ip old out ip daddr 127.0.10.99 tcp dport 443 redirect to :4443`)
	t.Cleanup(func() { lab.Run(t, "nft", "delete table ip old") })
	for priority, want := range map[string][]string{
		"NORMAL:-VERS-TLS1.3":                             nil,
		"NORMAL:-VERS-TLS1.3:%DISABLE_SAFE_RENEGOTIATION": {"warn forged-chain no-secure-renegotiation"},
	} {
		server := lab.StartDaemon(t, "gnutls-serv", "--http", "--port", "4443", "--disable-client-cert",
			"--x509certfile", cert, "--x509keyfile", key, "--priority", priority)
		var verdict string
		lab.WaitFor(t, "gnutls-serv", func() error {
			verdict = b.verdictOfOpenSSL(t, lab.Way{}, "a.test", n.DUTCA)
			if !strings.Contains(verdict, "CONNECTED") {
				return errors.New(verdict)
			}
			return nil
		})
		if strings.Contains(verdict, "unsafe legacy renegotiation disabled") != (want != nil) {
			t.Errorf("%s: %s", priority, verdict)
		}
		b.pvp(t, lab.Way{}, "").want(t, "a.test", "forged-chain", want...)
		server.Kill()
	}
}
