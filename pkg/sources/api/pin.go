package api

import (
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/hex"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"pure.example/pure/pkg/fault"
)

var errNotPinned = errors.New("its certificate is not the one that api.panos.pin names")

func fingerprint(cert *x509.Certificate) string { return fmt.Sprintf("%x", sha256.Sum256(cert.Raw)) }

// pin makes the client take only the certificate with this SHA-256, whatever its name and issuer. A firewall
// makes its own at first boot, for no name that it is reached by. An empty pin changes nothing.
func (c *Client) pin(text string) error {
	pin := strings.ReplaceAll(strings.TrimPrefix(strings.ToLower(text), "sha256:"), ":", "")
	if pin == "" {
		return nil
	}
	if sum, err := hex.DecodeString(pin); err != nil || len(sum) != sha256.Size {
		return fault.Usagef("api.panos.pin is no SHA-256").WithHint("Give the 64 hex digits of the certificate's fingerprint")
	}
	config := c.http.HTTPClient.Transport.(*http.Transport).TLSClientConfig
	config.InsecureSkipVerify = true
	config.VerifyConnection = func(s tls.ConnectionState) error {
		if fingerprint(s.PeerCertificates[0]) != pin {
			return &tls.CertificateVerificationError{UnverifiedCertificates: s.PeerCertificates, Err: errNotPinned}
		}
		return nil
	}
	return nil
}

func certificateError(host string, err *tls.CertificateVerificationError) error {
	return fault.Errorf("%s: %w; its SHA-256 is %s", host, err, fingerprint(err.UnverifiedCertificates[0])).
		WithHint("For a private CA, set api.ca_file; for a firewall's own certificate, " +
			"check that fingerprint and set api.panos.pin")
}
