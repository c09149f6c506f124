//go:build lab

package grade

import (
	"bufio"
	"bytes"
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"pure.example/pure/internal/lab"
	"pure.example/pure/pkg/origin"
)

// OpenSSL must find each case's own defect and no other, and none in its twin.
func TestEachCaseHasOneDefect(t *testing.T) {
	n := newInternet(t)
	ca := n.Dir + "/own.pem"
	startOrigin(t, "--ca-out", ca)
	sh := lab.NewShell(t, "")
	shake := func(id, flags string) string {
		return sh.Try("openssl s_client -CAfile " + ca + " -connect " + id + "-1.origin.test:443 -verify_hostname " +
			id + "-1.origin.test " + flags + " </dev/null 2>&1").Stdout
	}
	errorNumbers := regexp.MustCompile(`verify error:num=(\d+)`)
	for id, want := range map[string]string{
		"expired": "10", "not-yet-valid": "9", "self-signed": "18", "unknown-root": "20 21", "wrong-name": "62",
		"bad-signature": "7", "non-ca-issuer": "79 26", "expired-intermediate": "10", "path-too-long": "25",
		"name-constraint": "47", "wrong-usage": "26", "critical-extension": "34", "sha1": "68", "rsa1024": "66",
	} {
		var got []string
		for _, m := range errorNumbers.FindAllStringSubmatch(shake(id, "-auth_level 2"), -1) {
			got = append(got, m[1])
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s: OpenSSL's errors are %v, want %s", id, got, want)
		}
		lab.Says(t, shake(origin.Twin(id), "-auth_level 2"), "Verification: OK", "Cipher is TLS_")
	}
	for id, want := range map[string]string{
		"tls10": `Protocol  : TLSv1\n`, "tls11": `Protocol  : TLSv1\.1`, "static-rsa": "Cipher is AES128-",
	} {
		lab.Says(t, shake(id, "-cipher ALL:@SECLEVEL=0"), want, "Verification: OK")
	}
	// This OpenSSL has neither suite.
	for id, suite := range map[string]uint16{
		"rc4": tls.TLS_ECDHE_RSA_WITH_RC4_128_SHA, "3des": tls.TLS_ECDHE_RSA_WITH_3DES_EDE_CBC_SHA,
	} {
		conn, err := tls.Dial("tcp", id+"-1.origin.test:443",
			&tls.Config{InsecureSkipVerify: true, CipherSuites: []uint16{suite}})
		if err != nil || conn.ConnectionState().CipherSuite != suite {
			t.Fatal(id, err)
		}
		_ = conn.Close()
	}
	sh.Run(0, "curl -sf http://status.origin.test/crl | openssl crl -inform DER >crl.pem")
	for id, want := range map[string][2]string{"revoked": {"revoked", "revoked"}, "revoked-twin": {"OK", "good"}} {
		lab.WriteFile(sh.Dir, "leaf.pem", shake(id, ""))
		lab.Says(t, sh.Try("openssl verify -crl_check -CRLfile crl.pem -CAfile "+ca+" leaf.pem 2>&1").Stdout, want[0])
		lab.Says(t, sh.Run(0, "openssl ocsp -no_nonce -url http://status.origin.test/ocsp -issuer "+ca+
			" -cert leaf.pem -CAfile "+ca+" 2>&1").Stdout, "Response verify OK", "leaf.pem: "+want[1])
	}
	lab.Says(t, sh.Run(0, "openssl x509 -text -in "+ca).Stdout, `Name Constraints: critical\s+Permitted:\s+DNS:origin`)
	sh.Run(1, "grep PRIVATE "+ca)
	sh.Run(35, "curl -sk https://other.test/")
	lab.Says(t, sh.Run(0, "curl -s --proxy http://"+address+":80 http://other.test/").Stdout, "no proxy")
}

// recorded is a connection that keeps its first write.
type recorded struct {
	net.Conn
	first []byte
}

func (c *recorded) Write(p []byte) (int, error) {
	if c.first == nil {
		c.first = bytes.Clone(p)
	}
	return c.Conn.Write(p)
}

func TestOriginEchoesTheHello(t *testing.T) {
	startOrigin(t, trusted(newInternet(t))...)
	raw, err := net.Dial("tcp", address+":443")
	if err != nil {
		t.Fatal(err)
	}
	defer raw.Close()
	sent := &recorded{Conn: raw}
	conn := tls.Client(sent, &tls.Config{ServerName: "a." + domain, InsecureSkipVerify: true})
	_, _ = fmt.Fprintf(conn, "GET / HTTP/1.1\r\nHost: a.%s\r\n\r\n", domain)
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	var echo origin.Echo
	err = json.UnmarshalRead(response.Body, &echo)
	if err != nil || !bytes.Equal(echo.Hello.Raw, sent.first) {
		t.Errorf("the echo %+v is not the hello that was sent: %v", echo.Hello, err)
	}
}

func TestToken(t *testing.T) {
	n := newInternet(t)
	without := lab.NewShell(t, "")
	t.Setenv("PURE_ORIGIN_TOKEN", "letmein")
	startOrigin(t, trusted(n)...)
	wantUnproven(t, graded(t, without, grade), "origin-unusable token")
	wantUnproven(t, graded(t, lab.NewShell(t, ""), grade), "no-firewall ")
	without.Run(22, "curl -sf http://a.origin.test/bytes/1")
	without.Run(0, "curl -sf -o crl http://a.origin.test/crl")
}
