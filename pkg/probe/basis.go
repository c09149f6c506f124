package probe

// What a verdict can rest on, the strongest first.
const (
	BasisDUTCA         = "dut-ca"           // signed by one of the firewall's CAs
	BasisUntrustedCA   = "dut-untrusted-ca" // signed by the firewall so that clients reject it
	BasisBaselineKey   = "baseline-key"     // the leaf's key is the baseline's
	BasisPersonaCA     = "persona-ca"       // signed by the persona CA
	BasisPublicRoots   = "public-roots"     // verifies to the public roots or the CA file
	BasisLearnedName   = "learned-name"     // names the issuer that check saw the firewall sign sound sites as
	BasisCopiedName    = "copied-name"      // has the name of a firewall CA, and not its signature
	BasisUntrustedName = "untrusted-name"   // named like a firewall's CA for distrusted origins
	BasisIssuerName    = "issuer-name"      // the issuer matches the pattern
	BasisPersonaName   = "persona-name"     // named like the persona CA
	BasisUnknownIssuer = "unknown-issuer"
	BasisNoHandshake   = "no-handshake"
)

// SignedByDUT reports whether a basis is a signature of the firewall's.
func SignedByDUT(basis string) bool { return basis == BasisDUTCA || basis == BasisUntrustedCA }

// NamedLikeDUT reports whether a basis is only a name that suggests the firewall.
func NamedLikeDUT(basis string) bool { return basis == BasisIssuerName || basis == BasisUntrustedName }

// Untrusted reports whether a basis is the firewall's way to say that it distrusts the origin.
func Untrusted(basis string) bool { return basis == BasisUntrustedCA || basis == BasisUntrustedName }
