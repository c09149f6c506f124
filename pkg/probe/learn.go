package probe

import (
	"crypto/x509"
	"slices"
	"time"

	"pure.example/pure/pkg/netpath"
)

// CA is the signer of a chain that no public root vouches for.
type CA struct {
	Name       string
	Certs      []*x509.Certificate // the signer and its issuers, as far as they were sent or are in the system's store
	Configured bool                // in dut.ca
	Trusted    bool                // by this machine

	vendorNamed bool
}

// Signer returns the CA behind a chain, unless a firewall cannot have signed it for a sound site: it is
// public, self-signed, or named as untrusted. system gives this machine's roots.
func (c *Classifier) Signer(chain []*x509.Certificate, host string, system func() *x509.CertPool) (ca CA, found bool) {
	chain = chain[:min(len(chain), maxChain)]
	v := c.Classify(chain, host, "", time.Now())
	if len(chain) == 0 || v.Persona || v.Basis == BasisPublicRoots || Untrusted(v.Basis) || NamedUntrusted(v.Issuer) ||
		selfIssued(chain[0]) {
		return CA{}, false
	}
	ca = CA{Name: v.Issuer, Configured: v.Basis == BasisDUTCA, vendorNamed: c.pattern.MatchString(v.Issuer)}
	// The leaf's own dates and name say nothing of whether its CA is trusted.
	for _, at := range []time.Time{time.Now(), chain[0].NotBefore, chain[0].NotAfter} {
		if verified, err := paths(chain, system(), "", at); err == nil {
			ca.Certs, ca.Trusted = verified[0][1:], true
			return ca, true
		}
	}
	known := slices.Concat(chain[1:], c.trust.DUT)
	for signed := chain[0]; !selfIssued(signed) && len(ca.Certs) < maxChain; {
		i := issuerIndex(known, signed)
		if i < 0 {
			break
		}
		signed = known[i]
		ca.Certs = append(ca.Certs, signed)
	}
	return ca, true
}

// LikelyFirewall reports whether the CA is a firewall's by more than being private.
func (ca CA) LikelyFirewall() bool { return ca.Configured || ca.Trusted || ca.vendorNamed }

// WithFirewallCA returns a classifier that takes ca for the firewall's too.
func (c *Classifier) WithFirewallCA(ca CA) *Classifier {
	wider := *c
	if len(ca.Certs) == 0 {
		wider.trust.learned = append(slices.Clip(c.trust.learned), ca.Name)
		return &wider
	}
	wider.trust.DUT = append(slices.Clip(c.trust.DUT), ca.Certs[0])
	wider.dutPool = netpath.Pool(wider.trust.DUT)
	return &wider
}
