package grade

import (
	"bytes"
	"context"
	"crypto/rsa"
	"crypto/tls"
	"crypto/x509"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"pure.example/pure/pkg/fetch"
	"pure.example/pure/pkg/netpath"
)

const (
	revoked = "revoked"
	maxCRL  = 32 << 20
)

// defectsOf returns all that is wrong with a direct visit but revocation, as the ids of cases where there is one.
func defectsOf(v *visit, roots *x509.CertPool) []string {
	leaf, at := v.leaf(), time.Now()
	var found []string
	switch {
	case at.After(leaf.NotAfter):
		found, at = append(found, "expired"), leaf.NotAfter
	case at.Before(leaf.NotBefore):
		found, at = append(found, "not-yet-valid"), leaf.NotBefore
	}
	if leaf.VerifyHostname(v.host) != nil {
		found = append(found, "wrong-name")
	}
	if hasShortKey(leaf) {
		found = append(found, "rsa1024")
	}
	if signedWithSHA1(leaf) {
		found = append(found, "sha1")
	}
	found = append(found, chainDefect(v.PeerCertificates, roots, at))
	found = append(found, versionDefects[v.Version], suiteDefect(v.CipherSuite))
	return slices.DeleteFunc(found, func(defect string) bool { return defect == "" })
}

func hasShortKey(c *x509.Certificate) bool {
	key, isRSA := c.PublicKey.(*rsa.PublicKey)
	return isRSA && key.N.BitLen() < 2048
}

func signedWithSHA1(c *x509.Certificate) bool {
	return c.SignatureAlgorithm == x509.SHA1WithRSA || c.SignatureAlgorithm == x509.ECDSAWithSHA1
}

// chainDefect calls a root unknown only if it was sent, since a firewall may rightly complete a chain.
func chainDefect(chain []*x509.Certificate, roots *x509.CertPool, at time.Time) string {
	leadsTo := func(roots *x509.CertPool) bool {
		_, err := chain[0].Verify(x509.VerifyOptions{Roots: roots, Intermediates: netpath.Pool(chain[1:]), CurrentTime: at})
		return err == nil
	}
	last := chain[len(chain)-1:]
	switch {
	case leadsTo(roots):
		return ""
	case !bytes.Equal(last[0].RawIssuer, last[0].RawSubject) || !leadsTo(netpath.Pool(last)):
		return "a broken chain"
	case len(chain) == 1:
		return "self-signed"
	}
	return "unknown-root"
}

var versionDefects = map[uint16]string{tls.VersionTLS10: "tls10", tls.VersionTLS11: "tls11"}

// suiteDefect names the worst of a suite, as RC4 and 3DES seldom come with forward secrecy.
func suiteDefect(id uint16) string {
	switch name := tls.CipherSuiteName(id); {
	case strings.Contains(name, "_RC4_"):
		return "rc4"
	case strings.Contains(name, "_3DES_"):
		return "3des"
	case strings.HasPrefix(name, "TLS_RSA_"):
		return "static-rsa"
	}
	return ""
}

// offerAllBut takes a defect out of a hello that offers everything.
func (c *client) offerAllBut(defect string) {
	for version, id := range versionDefects {
		if id == defect {
			c.config.MinVersion = version + 1
		}
	}
	c.config.CipherSuites = slices.DeleteFunc(c.config.CipherSuites, func(id uint16) bool {
		return suiteDefect(id) == defect
	})
}

// isRevoked reports whether a CRL that the leaf names, and that its issuer has signed, lists it.
func isRevoked(ctx context.Context, direct *fetch.Client, v *visit) bool {
	leaf := v.leaf()
	if len(leaf.CRLDistributionPoints) == 0 || len(v.PeerCertificates) < 2 {
		return false
	}
	var der []byte
	_, err := direct.Do(ctx, fetch.Request{URL: leaf.CRLDistributionPoints[0]}, fetch.Call{
		Read: func(r *http.Response) (err error) {
			der, err = io.ReadAll(io.LimitReader(r.Body, maxCRL))
			return err
		},
	})
	if err != nil {
		return false
	}
	list, err := x509.ParseRevocationList(der)
	return err == nil && list.CheckSignatureFrom(v.PeerCertificates[1]) == nil &&
		slices.ContainsFunc(list.RevokedCertificateEntries, func(e x509.RevocationListEntry) bool {
			return e.SerialNumber.Cmp(leaf.SerialNumber) == 0
		})
}
