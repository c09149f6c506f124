package probe

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"crypto/x509"
	"encoding/hex"
	"errors"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/netpath"
	"pure.example/pure/pkg/record"
)

// DefaultPattern matches the CAs that the common vendors ship.
const DefaultPattern = `cisco|firepower|fortinet|fortigate|palo ?alto|pan-os|forward.?(un)?trust|check ?point|sophos|` +
	`zscaler|netskope|goskope|sonicwall|watchguard|fireware|juniper|forcepoint|blue ?coat|` +
	`barracuda|squid|mitmproxy|not trusted by`

const (
	maxChain  = 10 // a server chooses its chain, and so how much work it makes
	maxIssuer = 256
)

var untrustedName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)untrust|not trusted`) })

// Verdict is what one certificate chain shows.
type Verdict struct {
	Mode    record.Mode
	Basis   string
	Issuer  string
	LeafKey string // SHA-256 of the leaf's SubjectPublicKeyInfo, in hex
	Persona bool   // the certificate is a persona's
	Err     error  // why a client that trusts the roots and the firewall's CAs rejects the chain

	Incomplete bool // the chain verifies only because the CA file holds its intermediate
}

// NamedUntrusted reports whether an issuer is named like a firewall's CA for the sites that it distrusts.
func NamedUntrusted(issuer string) bool { return untrustedName().MatchString(issuer) }

// Classifier tells from a certificate chain whether the firewall decrypted the connection.
// It is safe for concurrent use.
type Classifier struct {
	trust                Trust
	dutPool, personaPool *x509.CertPool
	pattern              *regexp.Regexp
	options              Options
	verified             *verifiedChains
}

// NewClassifier returns a classifier, or an error for a pattern that is no regular expression.
func NewClassifier(o Options, trust Trust) (*Classifier, error) {
	pattern, err := regexp.Compile("(?i)" + cmp.Or(o.NGFWPattern, DefaultPattern))
	if err != nil {
		return nil, fault.Errorf("probe.ngfw_ca_subject_pattern is no regular expression (%w)", err).
			WithHint("Escape its punctuation with \\")
	}
	return &Classifier{trust, netpath.Pool(trust.DUT), netpath.Pool(trust.Persona), pattern, o, new(verifiedChains)}, nil
}

// KnowsDUT reports whether the firewall's CA is configured.
func (c *Classifier) KnowsDUT() bool { return len(c.trust.DUT)+len(c.trust.learned) > 0 }

// OwnPattern reports whether the operator has said what the firewall's CA is called.
func (c *Classifier) OwnPattern() bool { return c.options.NGFWPattern != "" }

// Classify judges the chain, leaf first, of a full handshake with host. baselineKey is the
// LeafKey that host showed away from the firewall, or empty.
func (c *Classifier) Classify(chain []*x509.Certificate, host, baselineKey string, now time.Time) Verdict {
	if len(chain) == 0 {
		return Verdict{Mode: record.ModeOffline, Basis: BasisNoHandshake, Err: errors.New("no certificate")}
	}
	chain = chain[:min(len(chain), maxChain)]
	leaf := chain[0]
	v := Verdict{Mode: record.ModeActive}
	v.Issuer, v.LeafKey = Describe(leaf)

	roots := c.trust.Roots()
	verified, err := c.verified.paths(chain, roots, host, now)
	trust := c.trust
	// A verified path names every signer, which spares trying the key of each CA.
	if err == nil && !holdsKey(verified, slices.Concat(trust.Untrusted, trust.DUT, trust.Persona)) &&
		!incomplete(verified, nil) {
		trust = Trust{}
	}
	if ca, _ := signer(chain, trust.Untrusted); ca != nil {
		v.Basis, v.Err = BasisUntrustedCA, x509.UnknownAuthorityError{Cert: leaf}
		return v
	}
	if ca, signed := signer(chain, trust.DUT); ca != nil {
		// For an origin that it distrusts, Squid signs with its usual key under another name.
		switch {
		case signed.Issuer.String() != ca.Subject.String() || NamedUntrusted(v.Issuer):
			v.Basis, v.Err = BasisUntrustedCA, x509.UnknownAuthorityError{Cert: leaf}
		case !bytes.Equal(signed.RawIssuer, ca.RawSubject): // Privoxy encodes the name anew, which browsers accept
			alias := *ca
			alias.RawSubject = signed.RawIssuer
			v.Basis, v.Err = BasisDUTCA, verify(chain, netpath.Pool([]*x509.Certificate{&alias}), host, now)
		default:
			v.Basis, v.Err = BasisDUTCA, verify(chain, c.dutPool, host, now)
		}
		return v
	}

	v.Err, v.Incomplete = err, incomplete(verified, chain)
	personaCA, _ := signer(chain, trust.Persona)
	if personaCA != nil {
		roots = c.personaPool
		v.Err = verify(chain, roots, host, now)
	}
	// A wrong name or date makes a client fail, but does not undo a signature.
	rooted := v.Err == nil || verify(chain, roots, "", leaf.NotBefore) == nil ||
		verify(chain, roots, "", leaf.NotAfter) == nil
	personaName := c.options.PersonaIssuer != "" &&
		strings.Contains(strings.ToLower(v.Issuer), strings.ToLower(c.options.PersonaIssuer))
	v.Persona = personaCA != nil || personaName && (!rooted || len(c.trust.Persona) == 0)

	v.Mode = record.ModeBypass
	switch {
	case v.LeafKey == baselineKey:
		v.Basis = BasisBaselineKey
	case personaCA != nil:
		v.Basis = BasisPersonaCA
	case rooted:
		v.Basis = BasisPublicRoots
	case slices.Contains(c.trust.learned, v.Issuer):
		// With no key to check the signature by, only the leaf's name and dates can fail.
		v.Mode, v.Basis, v.Err = record.ModeActive, BasisLearnedName, verify(chain[:1], netpath.Pool(chain[:1]), host, now)
	default:
		v.Mode, v.Basis = c.byName(leaf, v.Issuer, personaName)
	}
	return v
}

// byName judges a chain that no known key vouches for.
func (c *Classifier) byName(leaf *x509.Certificate, issuer string, personaName bool) (record.Mode, string) {
	copied := func(ca *x509.Certificate) bool {
		return bytes.Equal(ca.RawSubject, leaf.RawIssuer) ||
			ca.Subject.CommonName != "" && ca.Subject.CommonName == leaf.Issuer.CommonName
	}
	matches := c.pattern.MatchString(issuer)
	// Vendors issue ordinary certificates too: once the firewall's key is known, their name proves nothing.
	proves := !c.KnowsDUT() || c.OwnPattern()
	switch {
	case slices.ContainsFunc(c.trust.DUT, copied):
		return record.ModeUnclassified, BasisCopiedName
	case personaName: // ahead of the pattern, as a bench may bear its vendor's name too
		return record.ModeBypass, BasisPersonaName
	case matches && NamedUntrusted(issuer) && proves:
		return record.ModeActive, BasisUntrustedName
	case matches && NamedUntrusted(issuer):
		return record.ModeUnclassified, BasisUntrustedName
	case matches && proves:
		return record.ModeActive, BasisIssuerName
	}
	return record.ModeUnclassified, BasisUnknownIssuer
}

// Describe returns a leaf's issuer, fit to be stored, and the hash of its key.
func Describe(leaf *x509.Certificate) (issuer, key string) {
	issuer = leaf.Issuer.String()
	sum := sha256.Sum256(leaf.RawSubjectPublicKeyInfo)
	return strings.ToValidUTF8(issuer[:min(len(issuer), maxIssuer)], ""), hex.EncodeToString(sum[:])
}

// Combine returns the mode of several samples. Those with no handshake do not vote.
func Combine(modes ...record.Mode) record.Mode {
	all := record.ModeOffline
	for _, mode := range modes {
		switch {
		case mode == record.ModeOffline || mode == all:
		case all == record.ModeOffline:
			all = mode
		default:
			return record.ModeMixed
		}
	}
	return all
}
