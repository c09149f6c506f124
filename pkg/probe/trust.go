package probe

import (
	"cmp"
	"crypto/x509"
	"slices"

	"pure.example/pure/pkg/netpath"
)

// Trust holds the certificates that a Classifier judges by.
type Trust struct {
	DUT, Untrusted, Persona []*x509.Certificate
	Roots                   func() *x509.CertPool // public roots and the CA file

	learned []string // issuers known by name alone
}

// LoadTrust reads the CA files of the firewall and the personas.
func LoadTrust(dut netpath.Options, policy netpath.Policy, roots func() *x509.CertPool) (Trust, error) {
	signing, signingErr := netpath.ReadCerts(dut.CA)
	untrusted, untrustedErr := netpath.ReadCerts(dut.UntrustedCA)
	persona, personaErr := netpath.ReadCerts(policy.PersonaCA)
	trust := Trust{DUT: signing, Untrusted: untrusted, Persona: persona, Roots: roots}
	return trust, cmp.Or(signingErr, untrustedErr, personaErr)
}

// ForBaseline returns t with no CA of the firewall trusted: its signature is still recognised,
// and no request follows it.
func (t Trust) ForBaseline() Trust {
	t.DUT, t.Untrusted = nil, slices.Concat(t.DUT, t.Untrusted)
	return t
}
