package probe

import (
	"crypto/sha256"
	"crypto/x509"
	"slices"
	"sync"
	"time"
)

// maxVerified bounds the chains that are remembered.
const maxVerified = 256

// verifiedChains remembers which chains lead to the roots. A host shows the same one to each
// handshake, as do the hosts of a CDN, and its signatures cost up to a millisecond.
type verifiedChains struct {
	mu    sync.Mutex
	known map[[sha256.Size]byte][][]*x509.Certificate
}

// paths is the function of that name. The host and the dates are checked each time.
func (v *verifiedChains) paths(
	chain []*x509.Certificate, roots *x509.CertPool, host string, now time.Time,
) ([][]*x509.Certificate, error) {
	hash := sha256.New()
	for _, cert := range chain {
		hash.Write(cert.Raw)
	}
	key := [sha256.Size]byte(hash.Sum(nil))
	v.mu.Lock()
	found := v.known[key]
	v.mu.Unlock()
	outOfDate := func(cert *x509.Certificate) bool { return now.Before(cert.NotBefore) || now.After(cert.NotAfter) }
	if found != nil && !slices.ContainsFunc(found[0], outOfDate) && chain[0].VerifyHostname(host) == nil {
		return found, nil
	}
	found, err := paths(chain, roots, host, now)
	if err == nil {
		v.mu.Lock()
		defer v.mu.Unlock()
		if v.known == nil || len(v.known) == maxVerified {
			v.known = map[[sha256.Size]byte][][]*x509.Certificate{}
		}
		v.known[key] = found
	}
	return found, err
}
