package probe

import (
	"bytes"
	"crypto/x509"
	"slices"
	"time"

	"pure.example/pure/pkg/netpath"
)

// signer returns the one of cas whose key signed the leaf, or a CA of the chain that leads to
// the leaf, and the certificate that it signed. Dates and host names play no part.
func signer(chain, cas []*x509.Certificate) (ca, signed *x509.Certificate) {
	if len(cas) == 0 {
		return nil, nil
	}
	rest := slices.Clone(chain[1:])
	for signed = chain[0]; ; {
		for _, candidate := range cas {
			if !keySigned(candidate, signed) {
				continue
			}
			ca = candidate
			if bytes.Equal(ca.RawSubject, signed.RawIssuer) {
				break // of several CAs with one key, the one that is named
			}
		}
		if ca != nil {
			return ca, signed
		}
		i := issuerIndex(rest, signed)
		if i < 0 {
			return nil, nil
		}
		signed = rest[i]
		rest = slices.Delete(rest, i, i+1)
	}
}

// keySigned reports whether the key of ca signed cert, whatever the names and constraints are.
func keySigned(ca, cert *x509.Certificate) bool {
	return ca.CheckSignature(cert.SignatureAlgorithm, cert.RawTBSCertificate, cert.Signature) == nil
}

// issuerIndex returns the place of the CA that cert names and that signed it, or -1.
func issuerIndex(cas []*x509.Certificate, cert *x509.Certificate) int {
	return slices.IndexFunc(cas, func(ca *x509.Certificate) bool {
		return bytes.Equal(ca.RawSubject, cert.RawIssuer) && cert.CheckSignatureFrom(ca) == nil
	})
}

func verify(chain []*x509.Certificate, roots *x509.CertPool, host string, now time.Time) error {
	_, err := paths(chain, roots, host, now)
	return err
}

func paths(chain []*x509.Certificate, roots *x509.CertPool, host string, now time.Time) ([][]*x509.Certificate, error) {
	return chain[0].Verify(
		x509.VerifyOptions{DNSName: host, Roots: roots, Intermediates: netpath.Pool(chain[1:]), CurrentTime: now},
	)
}

// holdsKey reports whether a certificate of the paths has the key of one of cas.
func holdsKey(paths [][]*x509.Certificate, cas []*x509.Certificate) bool {
	for _, path := range paths {
		for _, cert := range path {
			if slices.ContainsFunc(cas, func(ca *x509.Certificate) bool {
				return bytes.Equal(ca.RawSubjectPublicKeyInfo, cert.RawSubjectPublicKeyInfo)
			}) {
				return true
			}
		}
	}
	return false
}

// incomplete reports whether every path ends in an intermediate that only the CA file supplied.
func incomplete(paths [][]*x509.Certificate, sent []*x509.Certificate) bool {
	return len(paths) > 0 && !slices.ContainsFunc(paths, func(path []*x509.Certificate) bool {
		anchor := path[len(path)-1]
		return selfIssued(anchor) || slices.ContainsFunc(sent, anchor.Equal)
	})
}

func selfIssued(cert *x509.Certificate) bool { return bytes.Equal(cert.RawSubject, cert.RawIssuer) }
