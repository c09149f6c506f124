package probe

import (
	"crypto/ecdsa"
	"crypto/rsa"
	"crypto/x509"
	"strconv"
	"strings"
)

// KeyType names a certificate's key, such as rsa2048 or p256.
func KeyType(cert *x509.Certificate) string {
	switch key := cert.PublicKey.(type) {
	case *rsa.PublicKey:
		return "rsa" + strconv.Itoa(key.N.BitLen())
	case *ecdsa.PublicKey:
		return "p" + strconv.Itoa(key.Params().BitSize)
	}
	return strings.ToLower(cert.PublicKeyAlgorithm.String())
}
