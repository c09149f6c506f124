package netpath

import (
	"bytes"
	"crypto/x509"
	"encoding/asn1"
	"encoding/pem"
	"fmt"
	"io"
	"os"
	"sync"

	"golang.org/x/crypto/x509roots/fallback/bundle"

	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/input"
)

// Roots reads the CA files now, and returns a function that gives them together with the
// embedded public roots. The host's store is never used: it often holds the firewall's CA.
func Roots(files ...string) (func() *x509.CertPool, error) {
	extra, err := ReadCerts(files...)
	if err != nil {
		return nil, err
	}
	return sync.OnceValue(func() *x509.CertPool {
		pool := x509.NewCertPool()
		for root := range bundle.Roots() {
			if cert, err := x509.ParseCertificate(root.Certificate); err == nil {
				pool.AddCertWithConstraint(cert, root.Constraint)
			}
		}
		for _, cert := range extra {
			pool.AddCert(cert)
		}
		return pool
	}), nil
}

// Pool never returns nil, which TLS would take for the host's store.
func Pool(certs []*x509.Certificate) *x509.CertPool {
	pool := x509.NewCertPool()
	for _, cert := range certs {
		pool.AddCert(cert)
	}
	return pool
}

// ReadCerts returns the certificates of PEM, DER or PKCS #7 files. An empty name is passed over.
func ReadCerts(files ...string) ([]*x509.Certificate, error) {
	var all []*x509.Certificate
	for _, file := range files {
		if file == "" {
			continue
		}
		data, err := os.ReadFile(file)
		if err != nil {
			return nil, fmt.Errorf("cannot read a CA file: %w", err)
		}
		certs, err := x509.ParseCertificates(der(data))
		if err != nil || len(certs) == 0 {
			return nil, fault.Errorf("%s holds no readable certificate", file).
				WithHint("Export the CA's certificate as PEM, DER or .p7b")
		}
		all = append(all, certs...)
	}
	return all, nil
}

// der returns the certificates of PEM data end to end, and other data as it is.
func der(data []byte) []byte {
	var out []byte
	text, _ := io.ReadAll(input.Text(bytes.NewReader(data))) // reading from memory cannot fail
	for block, rest := pem.Decode(text); block != nil; block, rest = pem.Decode(rest) {
		if block.Type == "CERTIFICATE" || block.Type == "PKCS7" {
			out = append(out, unwrapPKCS7(block.Bytes)...)
		}
	}
	if out == nil {
		return unwrapPKCS7(data)
	}
	return out
}

// unwrapPKCS7 returns the certificates of a .p7b file end to end, and other data as it is.
func unwrapPKCS7(data []byte) []byte {
	var file struct {
		Type   asn1.ObjectIdentifier
		Signed struct {
			Version          int
			Digests, Content asn1.RawValue
			Certificates     asn1.RawValue `asn1:"tag:0"`
		} `asn1:"explicit,tag:0"`
	}
	if _, err := asn1.Unmarshal(data, &file); err != nil {
		return data
	}
	return file.Signed.Certificates.Bytes
}
