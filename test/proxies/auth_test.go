//go:build lab

package proxies

import (
	"fmt"
	"net"
	"os"
	"strings"
	"testing"

	"pure.example/pure/internal/lab"
)

const (
	needsLogin = "acl known proxy_auth REQUIRED\nhttp_access deny !known\n"
	curl       = "curl -fsk -o /dev/null https://a.test/ "
)

func login(user, password string) string {
	return "export PURE_DUT_PROXY_USER='" + user + "' PURE_DUT_PROXY_PASSWORD_ENV=FW FW=" + password + "; "
}

// ntlm returns Squid's lines for NTLM, and a count of the failed logins.
func ntlm(t *testing.T) (policy string, failures func() int) {
	dir := lab.Dir(t)
	file := lab.WriteFile(dir, "failures", "")
	lab.Run(t, "install", "-m755", os.Args[0], dir+"/helper")
	lab.Run(t, "chmod", "666", file)
	return fmt.Sprintf("auth_param ntlm program %s/helper ntlm-helper %s\nauth_param ntlm children 40\n", dir, file),
		func() int { return strings.Count(lab.Run(t, "cat", file), "\n") }
}

func TestNTLM(t *testing.T) {
	n := lab.StartSealed(t)
	policy, failures := ntlm(t)
	lab.StartSquid(t, n, policy+needsLogin)
	sh := lab.NewShell(t, n.Config("", lab.SquidURL))
	right, wrong := login(`LAB\alice`, "right"), login(`LAB\alice`, "wrong")
	sh.Run(0, curl+`--proxy-ntlm -U 'LAB\alice:right' -x `+lab.SquidURL)
	if sh.Try(curl+`--proxy-ntlm -U 'LAB\alice:wrong' -x `+lab.SquidURL).Code == 0 || failures() != 1 {
		t.Fatalf("curl's wrong password gave %d failures", failures())
	}
	for _, list := range lists {
		before := failures()
		gives(t, sh, right+list+pvp, 20, ok, `"auth":`)
		lab.Says(t, sh.Run(1, wrong+list+pvp).Stderr, "refused the credentials")
		if got := failures() - before; got != 1 {
			t.Errorf("%d failed logins, want 1", got)
		}
	}
	lab.Says(t, sh.Run(0, right+"pure doctor").Stdout, "offers NTLM; signed in with NTLM")
	lab.Says(t, sh.Run(1, wrong+"pure doctor").Stderr, "refused the credentials", "offers NTLM")
	for _, request := range n.Origin.Requests() {
		if strings.Contains(fmt.Sprint(request), "Authorization") {
			t.Errorf("a site got credentials: %v", request)
		}
	}

	// curl stands for an engine that knows only Basic. Without the relay's own password it is refused.
	sh.Run(0, right+"printf 'a.test\\nb.test\\n' | pure pvi | pure pvp > checked; pure plan --mode lab --out plan checked")
	const load = `curl -fsS https://a.test/ && curl -fsS -d x=1 http://b.test/ && ` +
		`curl -s -o /dev/null -w "stranger %{http_code}" -x "${http_proxy#*@}" http://b.test/`
	r := sh.Try(right + "pure run --mode lab plan -- sh -c '" + load + "'")
	lab.Says(t, r.Stdout+r.Stderr, "Welcome to a.test", "Welcome to b.test", "stranger 407", "relay's delay")

	n.Origin.Reset()
	sh.Run(0, "pure plan --mode lab --rate 4 --duration 2s --out k6 checked; cat "+n.DUTCA+" "+n.OriginCA+" >ca.pem")
	sh.Run(0, right+"SSL_CERT_FILE=ca.pem pure run --mode lab k6 -- k6 run --quiet --address= k6/k6.js")
	figures := sh.Run(0, "jq -c '.result.load | [.requests > 4, .failed]' k6/result.json").Stdout
	if strings.TrimSpace(figures) != "[true,0]" {
		t.Errorf("k6 behind the relay: %s", sh.Read("k6/result.json"))
	}
}

func TestCAFilesAsWindowsExportsThem(t *testing.T) {
	n := lab.StartSealed(t)
	sh := lab.NewShell(t, strings.ReplaceAll(n.Config("", n.DUT.URL), n.DUTCA, n.OriginCA))
	for file, export := range map[string]string{
		"der.cer":  "x509 -outform DER -in",
		"der.p7b":  "crl2pkcs7 -nocrl -outform DER -certfile",
		"text.p7b": "crl2pkcs7 -nocrl -certfile",
	} {
		sh.Run(0, "openssl "+export+" "+n.DUTCA+" -out "+file)
		gives(t, sh, "echo a.test | "+pvp+" --dut-ca "+file, 1, ok, `"decrypt":"active"`)
	}
}

func TestKerberos(t *testing.T) {
	n, dir := lab.StartSealed(t), lab.Dir(t)
	t.Setenv("KRB5_CONFIG", lab.WriteFile(dir, "krb5.conf", `[libdefaults]
default_realm = LAB.TEST
rdns = false
dns_canonicalize_hostname = false
[realms]
LAB.TEST = {
kdc = 127.0.0.1:88
database_name = `+dir+`/db
key_stash_file = `+dir+`/stash
}
[logging]
kdc = FILE:`+dir+"/kdc.log\n"))
	t.Setenv("KRB5_KDC_PROFILE", os.DevNull)
	t.Setenv("KRB5CCNAME", "FILE:"+dir+"/none")
	t.Setenv("KRB5RCACHEDIR", os.TempDir())
	lab.Run(t, "kdb5_util", "create", "-s", "-P", "master")
	for _, query := range []string{
		"addprinc +requires_preauth -pw right alice", "addprinc -randkey HTTP/proxy.test",
		"ktadd -k " + dir + "/proxy.keytab HTTP/proxy.test", "ktadd -norandkey -k " + dir + "/alice.keytab alice",
	} {
		lab.Run(t, "kadmin.local", "-q", query)
	}
	lab.Run(t, "chmod", "644", dir+"/proxy.keytab")
	lab.StartDaemon(t, "krb5kdc", "-n")
	lab.WaitFor(t, "the KDC", func() error {
		conn, err := net.Dial("tcp", "127.0.0.1:88")
		if err != nil {
			return err
		}
		return conn.Close()
	})
	n.Resolver.Set("proxy.test", "A 127.0.0.1")
	alsoNTLM, ntlmFailures := ntlm(t)
	lab.StartSquid(t, n, "auth_param negotiate program /usr/lib/squid/negotiate_kerberos_auth -s HTTP/proxy.test -k "+
		dir+"/proxy.keytab\n"+alsoNTLM+needsLogin)
	const proxy = "http://proxy.test:3128"
	sh := lab.NewShell(t, n.Config("", proxy))
	cache := "export KRB5CCNAME=FILE:" + dir + "/cache; "
	sh.Run(0, cache+"echo right | kinit alice && "+curl+"--proxy-negotiate -U : -x "+proxy)

	keytab := "export PURE_DUT_PROXY_USER=alice PURE_DUT_PROXY_KEYTAB=" + dir + "/alice.keytab; "
	for _, credentials := range []string{cache, keytab, login("alice@lab.test", "right")} {
		for _, list := range lists {
			gives(t, sh, credentials+list+pvp, 20, ok, `"auth":`)
		}
		lab.Says(t, sh.Run(0, credentials+"pure doctor").Stdout, "offers Negotiate, NTLM; signed in with Negotiate")
	}
	lab.Says(t, sh.Run(1, lists[0]+pvp).Stderr, "there is no ticket in")
	lab.Says(t, sh.Run(1, login("alice", "wrong")+lists[0]+pvp).Stderr, "Kerberos server refused")
	if log := lab.Run(t, "cat", dir+"/kdc.log"); strings.Count(log, "PREAUTH_FAILED") != 1 || ntlmFailures() != 0 {
		t.Errorf("want one failed login, got %d by NTLM and\n%s", ntlmFailures(), log)
	}
	// An address has no service principal, which leaves NTLM.
	lab.Says(t, sh.Run(0, login(`LAB\alice`, "right")+"PURE_DUT_PROXY="+lab.SquidURL+" pure doctor").Stdout,
		"signed in with NTLM")
}
