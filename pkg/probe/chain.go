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
			if candidate.CheckSignature(signed.SignatureAlgorithm, signed.RawTBSCertificate, signed.Signature) != nil {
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
		i := slices.IndexFunc(rest, func(parent *x509.Certificate) bool {
			return bytes.Equal(parent.RawSubject, signed.RawIssuer) && signed.CheckSignatureFrom(parent) == nil
		})
		if i < 0 {
			return nil, nil
		}
		signed = rest[i]
		rest = slices.Delete(rest, i, i+1)
	}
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
		return bytes.Equal(anchor.RawSubject, anchor.RawIssuer) || slices.ContainsFunc(sent, anchor.Equal)
	})
}
