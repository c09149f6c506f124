//go:build lab

package grade

import (
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"fmt"
	"io"
	"log"
	"math/big"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"pure.example/pure/internal/lab"
	"pure.example/pure/pkg/origin"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// publicSites makes the lab's origin answer for the names of badssl.com, inside the sealed namespace.
type publicSites struct {
	*lab.Internet
	key *rsa.PrivateKey // the lab's own leaves have no RSA key, which static RSA needs
}

const revokedSerial = 666

func keyOf(ca *lab.CA) crypto.Signer {
	return must(tls.X509KeyPair(ca.PEM(), ca.KeyPEM())).PrivateKey.(crypto.Signer)
}

// site serves a name with a certificate from ca, or a self-signed one for nil, and returns its settings.
func (p publicSites) site(label string, ca *lab.CA, edits ...func(*x509.Certificate)) *tls.Config {
	host := label + ".badssl.com"
	leaf := &x509.Certificate{
		Subject: pkix.Name{CommonName: host}, DNSNames: []string{host},
		NotBefore: time.Now().Add(-24 * time.Hour), NotAfter: time.Now().Add(24 * time.Hour),
		CRLDistributionPoints: []string{"http://crl.test/ca.crl"},
	}
	for _, edit := range edits {
		edit(leaf)
	}
	parent, signer, issuers := leaf, crypto.Signer(p.key), [][]byte(nil)
	if ca != nil {
		parent, signer, issuers = ca.Cert, keyOf(ca), [][]byte{ca.Cert.Raw}
	}
	der := must(x509.CreateCertificate(rand.Reader, leaf, parent, p.key.Public(), signer))
	return &tls.Config{
		ServerName:   host,
		Certificates: []tls.Certificate{{Certificate: append([][]byte{der}, issuers...), PrivateKey: p.key}},
	}
}

func (p publicSites) serve(configs ...*tls.Config) {
	for _, c := range configs {
		p.Origin.SetTLS(c.ServerName, c)
	}
}

func (p publicSites) weak(label string, lowest, highest uint16, suites ...uint16) *tls.Config {
	c := p.site(label, p.Origin.CA)
	c.MinVersion, c.MaxVersion, c.CipherSuites = lowest, highest, suites
	return c
}

func otherName(c *x509.Certificate) {
	c.Subject.CommonName, c.DNSNames = "*.badssl.com", []string{"*.badssl.com"}
}

func startPublicSites(t *testing.T) publicSites {
	p := publicSites{lab.StartSealed(t), must(rsa.GenerateKey(rand.Reader, 2048))}
	ca := p.Origin.CA
	const v10, v11, v12 = tls.VersionTLS10, tls.VersionTLS11, tls.VersionTLS12
	p.serve(
		p.site("expired", ca, lab.Expired), p.site("self-signed", nil), p.site("untrusted-root", lab.NewCA("Stranger")),
		p.site("wrong.host", ca, otherName),
		p.site("revoked", ca, func(c *x509.Certificate) { c.SerialNumber = big.NewInt(revokedSerial) }),
		p.weak("tls-v1-0", v10, v10), p.weak("tls-v1-1", v11, v11), p.weak("tls-v1-2", v12, v12),
		p.weak("rc4", v12, v12, tls.TLS_ECDHE_RSA_WITH_RC4_128_SHA),
		p.weak("3des", v12, v12, tls.TLS_RSA_WITH_3DES_EDE_CBC_SHA),
		p.weak("static-rsa", v12, v12, tls.TLS_RSA_WITH_AES_256_GCM_SHA384),
	)
	crl := must(x509.CreateRevocationList(rand.Reader, &x509.RevocationList{
		Number: big.NewInt(1), ThisUpdate: time.Now(), NextUpdate: time.Now().Add(time.Hour),
		RevokedCertificateEntries: []x509.RevocationListEntry{
			{SerialNumber: big.NewInt(revokedSerial), RevocationTime: time.Now()},
		},
	}, ca.Cert, keyOf(ca)))
	p.Origin.Handle("crl.test", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(crl) })
	p.Origin.Handle("sha256.badssl.com", func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get(origin.HeaderPass) != "" {
			t.Error("a public site got the origin's pass")
		}
		_, _ = io.WriteString(w, "sound")
	})
	server := &http.Server{Handler: p.Origin, ReadHeaderTimeout: time.Minute, ErrorLog: log.New(io.Discard, "", 0)}
	t.Cleanup(func() { _ = server.Close() })
	for _, port := range []string{"1010", "1011", "1012"} {
		listener := must(tls.Listen("tcp", net.JoinHostPort(lab.SealedOrigin, port), p.Origin.TLSConfig()))
		go func() { _ = server.Serve(listener) }()
	}
	return p
}

func TestPublic(t *testing.T) {
	p := startPublicSites(t)
	public := "pure grade --public --timeout 1m --allow-net 127.0.0.0/8 --ca-file " + p.OriginCA
	squid := public + " --proxy " + lab.SquidURL
	want := func(t *testing.T, grade string, cases ...string) {
		t.Helper()
		res := graded(t, lab.NewShell(t, ""), squid)
		if res.Grade.String() != grade {
			t.Errorf("%s, want %s", res.Grade, grade)
		}
		lab.Says(t, strings.ReplaceAll(fmt.Sprint(res.Grade.Cases), " safety ", " "), cases...)
	}
	t.Run("no firewall", func(t *testing.T) {
		sh := lab.NewShell(t, "")
		wantUnproven(t, graded(t, sh, public), "no-firewall ")
		lab.Says(t, sh.Run(2, public+" --origin "+domain).Stderr, "--public does not go with --origin")
	})
	t.Run("default", func(t *testing.T) {
		firewall := lab.StartSquid(t, p.Internet, "")
		want(t, "unproven, at best B", "{expired blocked", "self-signed blocked", "unknown-root blocked",
			"wrong-name blocked", "revoked hidden", "tls10 blocked", "tls11 blocked", "rc4 blocked", "3des blocked",
			"static-rsa hidden", "sha1 untested badssl.com has no such site")
		sh := lab.NewShell(t, "")
		lab.Says(t, sh.Run(0, "curl -s -o '#1' -w '%{http_code} ' --cacert "+p.DUTCA+" --proxy "+lab.SquidURL+
			" 'https://{expired,self-signed,untrusted-root,wrong.host,rc4,3des,revoked,static-rsa}.badssl.com/'").Stdout,
			"^(503 ){6}200 200 $")
		wantUnproven(t, graded(t, sh, lab.Inline+public), "origin-unusable no-baseline")

		firewall.SetPolicy("acl usual port 443\nhttp_access deny !usual")
		want(t, "unproven, at best B", "tls10 untested its sound twin fails", "{expired blocked")
		firewall.SetPolicy("http_access deny !CONNECT")
		wantUnproven(t, graded(t, sh, squid), "origin-unusable unreachable")
	})
	t.Run("bad", func(t *testing.T) {
		lab.StartInspector(t, p.Internet, "squid", lab.Setup{Level: lab.Bad})
		want(t, "F", "{expired hidden", "self-signed hidden", "unknown-root hidden", "wrong-name passed-on",
			"tls10 hidden", "tls11 hidden")

		// None of these sites shows its one defect any more, so none may count, for the firewall or against it.
		ca := p.Origin.CA
		incomplete := p.site("untrusted-root", ca.Sub("Left out"))
		incomplete.Certificates[0].Certificate = incomplete.Certificates[0].Certificate[:1]
		p.serve(p.site("expired", ca), p.site("self-signed", nil, lab.Expired), incomplete, p.site("revoked", ca),
			p.site("wrong.host", ca, otherName, lab.Expired), p.weak("tls-v1-1", tls.VersionTLS10, tls.VersionTLS12))
		p.Origin.Handle("tls-v1-0.badssl.com", http.NotFound)
		p.Origin.Handle("static-rsa.badssl.com", func(w http.ResponseWriter, _ *http.Request) {
			_, _ = io.WriteString(w, rand.Text())
		})
		want(t, "unproven", "{expired untested directly, it shows no defect",
			"self-signed untested directly, it shows expired and self-signed",
			"unknown-root untested directly, it shows a broken chain", "revoked untested directly, it shows no defect",
			"wrong-name untested directly, it shows expired and wrong-name", "tls11 untested directly, it shows no defect",
			"tls10 untested directly, it fails: status 404", "static-rsa untested directly, it does not give the same page")
	})
}
