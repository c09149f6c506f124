package origin

import (
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"math/big"
	"net"
	"time"
)

// CALife is how long a CA of the origin's own making lasts.
const CALife = 24 * time.Hour

// CA signs the origin's certificates.
type CA struct {
	Cert *x509.Certificate
	key  crypto.Signer
}

// NewCA makes a short-lived CA that can vouch only for names under domain. Its key stays in memory.
func NewCA(domain string) (*CA, error) {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		return nil, err
	}
	t := caTemplate("pure origin test CA " + rand.Text()[:8])
	t.PermittedDNSDomains, t.PermittedDNSDomainsCritical = []string{domain}, true
	t.PermittedEmailAddresses, t.PermittedURIDomains = []string{domain}, []string{domain}
	t.ExcludedIPRanges = []*net.IPNet{
		{IP: make(net.IP, net.IPv4len), Mask: make(net.IPMask, net.IPv4len)},
		{IP: make(net.IP, net.IPv6len), Mask: make(net.IPMask, net.IPv6len)},
	}
	t.ExtKeyUsage = []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth}
	return (&CA{Cert: t, key: key}).sign(t, key)
}

// LoadCA reads a CA and its key from PEM files.
func LoadCA(certFile, keyFile string) (*CA, error) {
	pair, err := tls.LoadX509KeyPair(certFile, keyFile)
	if err != nil {
		return nil, err
	}
	key, signs := pair.PrivateKey.(crypto.Signer)
	switch {
	case !signs || !pair.Leaf.IsCA:
		return nil, errors.New("the certificate is not a CA's")
	case time.Now().After(pair.Leaf.NotAfter):
		return nil, errors.New("the CA has expired")
	}
	return &CA{Cert: pair.Leaf, key: key}, nil
}

// PEM returns the CA's certificate.
func (ca *CA) PEM() []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: ca.Cert.Raw})
}

// sign returns the certificate that ca makes of a template, with its key.
func (ca *CA) sign(t *x509.Certificate, key crypto.Signer) (*CA, error) {
	der, err := x509.CreateCertificate(rand.Reader, t, ca.Cert, key.Public(), ca.key)
	if err != nil {
		return nil, err
	}
	cert, err := x509.ParseCertificate(der)
	return &CA{Cert: cert, key: key}, err
}

func caTemplate(name string) *x509.Certificate {
	now := time.Now()
	return &x509.Certificate{
		SerialNumber: newSerial(), Subject: pkix.Name{CommonName: name},
		NotBefore: now.Add(-time.Hour), NotAfter: now.Add(CALife),
		IsCA: true, BasicConstraintsValid: true,
		KeyUsage: x509.KeyUsageCertSign | x509.KeyUsageCRLSign | x509.KeyUsageDigitalSignature,
	}
}

func newSerial() *big.Int {
	b := make([]byte, 16)
	_, _ = rand.Read(b)
	return new(big.Int).SetBytes(b)
}
