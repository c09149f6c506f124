package probe

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/rsa"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"slices"
	"time"
)

// The flaws of a chain that the firewall forged. Scripts match on these words.
const (
	FlawNoAuthorityKeyID    = "no-authority-key-id"
	FlawWrongAuthorityKeyID = "wrong-authority-key-id"
	FlawIssuerEncoding      = "issuer-encoding"
	FlawConstraints         = "ca-constraints-not-critical"
	FlawNoKeyUsage          = "ca-without-key-usage"
	FlawNegativeSerial      = "negative-serial"
	FlawSignerNotSent       = "signing-ca-not-sent"
	FlawRenegotiation       = "no-secure-renegotiation"
	FlawWeakKey             = "weak-key"
	FlawWeakSignature       = "weak-signature"
	FlawNoAltName           = "no-subject-alt-name"
	FlawLeafExpired         = "leaf-expired"
	FlawCAExpiring          = "ca-expiring"
	FlawCAExpired           = "ca-expired"
)

// caNotice is how long before its end a CA is called expiring.
const caNotice = 90 * 24 * time.Hour

// Flaws returns what clients object to in a forged chain, and when the first of its CAs expires.
// The CAs are those that were sent or configured, and lead to the leaf.
func (c *Classifier) Flaws(sent []*x509.Certificate, now time.Time) (flaws []string, caNotAfter time.Time) {
	note := func(flaw string, is bool) {
		if is && !slices.Contains(flaws, flaw) {
			flaws = append(flaws, flaw)
		}
	}
	path := pathOf(sent[0], slices.Concat(c.trust.DUT, sent[1:min(len(sent), maxChain)]))
	for _, cert := range path {
		root := selfIssued(cert)
		note(FlawNoAuthorityKeyID, !root && len(cert.AuthorityKeyId) == 0)
		note(FlawNegativeSerial, cert.SerialNumber.Sign() < 0)
		note(FlawWeakKey, weakKey(cert))
		note(FlawWeakSignature, !root && slices.Contains(weakSignatures, cert.SignatureAlgorithm))
	}
	leaf := path[0]
	note(FlawNoAltName, len(leaf.DNSNames)+len(leaf.IPAddresses) == 0)
	note(FlawLeafExpired, now.After(leaf.NotAfter))
	for i, ca := range path[1:] {
		note(FlawWrongAuthorityKeyID, namesOtherKey(path[i], ca))
		note(FlawIssuerEncoding, !bytes.Equal(path[i].RawIssuer, ca.RawSubject))
		note(FlawConstraints, !slices.ContainsFunc(ca.Extensions, criticalConstraints))
		note(FlawNoKeyUsage, ca.KeyUsage == 0)
		note(FlawSignerNotSent, !selfIssued(ca) && !slices.ContainsFunc(sent, ca.Equal))
		if caNotAfter.IsZero() || ca.NotAfter.Before(caNotAfter) {
			caNotAfter = ca.NotAfter
		}
	}
	if !caNotAfter.IsZero() {
		note(FlawCAExpired, now.After(caNotAfter))
		note(FlawCAExpiring, !now.After(caNotAfter) && caNotAfter.Sub(now) < caNotice)
	}
	return flaws, caNotAfter
}

// pathOf follows the signatures from leaf. Of a renewed CA's certificates it takes the one that lasts longest.
func pathOf(leaf *x509.Certificate, cas []*x509.Certificate) []*x509.Certificate {
	slices.SortStableFunc(cas, func(a, b *x509.Certificate) int { return b.NotAfter.Compare(a.NotAfter) })
	path := []*x509.Certificate{leaf}
	for last := leaf; !selfIssued(last) && len(path) < maxChain; path = append(path, last) {
		i := slices.IndexFunc(cas, func(ca *x509.Certificate) bool {
			return ca.Subject.String() == last.Issuer.String() && keySigned(ca, last)
		})
		if i < 0 {
			break
		}
		last = cas[i]
	}
	return path
}

func namesOtherKey(cert, ca *x509.Certificate) bool {
	return len(cert.AuthorityKeyId) > 0 && len(ca.SubjectKeyId) > 0 && !bytes.Equal(cert.AuthorityKeyId, ca.SubjectKeyId)
}

var weakSignatures = []x509.SignatureAlgorithm{x509.MD5WithRSA, x509.SHA1WithRSA, x509.ECDSAWithSHA1}

func weakKey(cert *x509.Certificate) bool {
	switch key := cert.PublicKey.(type) {
	case *rsa.PublicKey:
		return key.N.BitLen() < 2048
	case *ecdsa.PublicKey:
		return key.Params().BitSize < 256
	}
	return false
}

func criticalConstraints(e pkix.Extension) bool {
	return e.Critical && e.Id.Equal(asn1.ObjectIdentifier{2, 5, 29, 19})
}
