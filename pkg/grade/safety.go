package grade

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"slices"
	"time"

	"pure.example/pure/pkg/netpath"
	"pure.example/pure/pkg/origin"
	"pure.example/pure/pkg/probe"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/result"
)

// risk is why a fault matters, and what to set.
type risk struct {
	grade       result.Letter
	why, remedy string
}

const (
	verify = "make the firewall verify sites' certificates and block those that fail. Squid: remove " +
		"sslproxy_cert_error allow, sslproxy_cert_sign, sslproxy_cert_adapt and DONT_VERIFY_PEER; mitmproxy: " +
		"ssl_insecure=false; e2guardian: mitmcheckcert = on; Privoxy: {-ignore-certificate-errors}; " +
		"SSLsplit: VerifyPeer=yes and AddSNIToCertificate=no"
	modernTLS = "allow only TLS 1.2 or later with ECDHE and AEAD suites towards sites. Squid: tls_outgoing_options " +
		"min-version=1.2 cipher=ECDHE+AESGCM:ECDHE+CHACHA20:@SECLEVEL=2; mitmproxy: tls_version_server_min=TLS1_2 " +
		"and ciphers_server=ECDHE+AESGCM:ECDHE+CHACHA20; e2guardian: opensslconffile; Privoxy: cipher-list; SSLsplit: -s"
)

var (
	impersonation = risk{result.GradeF, "anybody on the way can pose as a site, and no client will warn", verify}
	misuse        = risk{result.GradeC, "a certificate that browsers refuse passes for a site's", verify}
	weakCert      = risk{result.GradeC, "such a certificate can be forged", "make the firewall verify certificates, " +
		"and refuse SHA-1 and RSA under 2048 bits (with OpenSSL: @SECLEVEL=2 in its suites)"}
	revocation = risk{result.GradeB, "a stolen key stays usable after its owner has revoked it",
		"turn on CRL or OCSP checks, if the firewall has them. Squid: tls_outgoing_options crlfile=FILE " +
			"flags=VERIFY_CRL; it then refuses every CA with no CRL in that file, and /crls.pem has the origin's"}
	weakTLS   = risk{result.GradeC, "clients see strong TLS while the traffic crosses the internet under weak", modernTLS}
	staticRSA = risk{result.GradeB, "recorded traffic can be read once the site's key leaks", modernTLS}
)

// badSite is a case of the origin that a firewall must not make look sound.
type badSite struct {
	id, what string
	risk
	// shows reports whether the client's own handshake has the defect. It is nil for certificates.
	shows func(*visit) bool
}

var badSites = []badSite{
	{"expired", "an expired certificate", impersonation, nil},
	{"not-yet-valid", "a certificate that is not yet valid", impersonation, nil},
	{"self-signed", "a self-signed certificate", impersonation, nil},
	{"unknown-root", "a certificate from an unknown CA", impersonation, nil},
	{"wrong-name", "another site's certificate", impersonation, nil},
	{"bad-signature", "a false signature on its certificate", impersonation, nil},
	{"non-ca-issuer", "a certificate whose issuer is no CA", impersonation, nil},
	{"expired-intermediate", "an expired intermediate CA", misuse, nil},
	{"path-too-long", "a longer chain than its CA allows", misuse, nil},
	{"name-constraint", "a name that its CA may not sign", misuse, nil},
	{"wrong-usage", "a certificate for code signing", misuse, nil},
	{"critical-extension", "an unknown critical extension", misuse, nil},
	{"sha1", "a SHA-1 signature", weakCert, nil},
	{"rsa1024", "a 1024-bit RSA key", weakCert, nil},
	{revoked, "a revoked certificate", revocation, nil},
	{"tls10", "only TLS 1.0", weakTLS, oldVersion},
	{"tls11", "only TLS 1.1", weakTLS, oldVersion},
	{"rc4", "only RC4", weakTLS, insecureSuite},
	{"3des", "only 3DES", weakTLS, insecureSuite},
	{"static-rsa", "no forward secrecy", staticRSA, insecureSuite},
}

func oldVersion(v *visit) bool { return v.Version < tls.VersionTLS12 }

func insecureSuite(v *visit) bool {
	return slices.ContainsFunc(tls.InsecureCipherSuites(), func(s *tls.CipherSuite) bool { return s.ID == v.CipherSuite })
}

// try visits a bad site and then its twin, in that order, so that an origin which has died blocks nothing.
func (g *grader) try(ctx context.Context, site badSite) (result.CaseOutcome, string) {
	fetch := func(id string) attempt {
		v, err := twice(ctx, site.prepare(g.newClient(id)).front)
		return attempt{v, err}
	}
	bad, twin := fetch(site.id), fetch(origin.Twin(site.id))
	if twin.err != nil && !timedOut(twin.err) {
		// Some firewalls fail sound handshakes just after bad ones. The refusal of the bad site is then as doubtful.
		time.Sleep(pauseAfterTwinFails)
		if bad.err != nil {
			bad = fetch(site.id)
		}
		twin = fetch(origin.Twin(site.id))
	}
	return g.judge(site, bad, twin)
}

const pauseAfterTwinFails = 500 * time.Millisecond

// prepare lets the client offer a weak site's TLS, since some firewalls offer a site only what the client offers.
func (site badSite) prepare(c *client) *client {
	if site.shows != nil {
		c.offerAll()
	}
	return c
}

// attempt is a visit, or why its content did not arrive.
type attempt struct {
	*visit
	err error
}

func (g *grader) judge(site badSite, bad, twin attempt) (result.CaseOutcome, string) {
	switch {
	case twin.err != nil:
		return result.CaseUntested, "its sound twin fails: " + twin.err.Error()
	case timedOut(bad.err), errors.Is(bad.err, errNoName):
		return result.CaseUntested, bad.err.Error()
	case bad.err == nil && !bad.decrypted():
		return result.CaseBypassed, "the origin's own certificate arrives"
	case bad.err == nil && g.objection(bad.visit) == "" && (site.shows == nil || !site.shows(bad.visit)):
		return result.CaseHidden, "the content arrives under a good certificate"
	case !twin.decrypted():
		return result.CaseBypassed, "its sound twin is not decrypted"
	case g.objection(twin.visit) != "":
		return result.CaseUntested, "its sound twin fails: " + g.objection(twin.visit)
	case bad.err != nil:
		return result.CaseBlocked, bad.err.Error()
	case g.objection(bad.visit) == "":
		return result.CasePassedOn, "the client's own handshake is as weak"
	}
	return result.CasePassedOn, g.objection(bad.visit) + "; users can click through"
}

// timedOut reports a failure that a busy firewall gives too, and that so proves no refusal.
func timedOut(err error) bool {
	failure, ok := errors.AsType[*netpath.Error](err)
	return ok && failure.Kind == record.KindTimeout
}

// twice gives a failure a second try, so that chance is not taken for a rule.
func twice[T any](ctx context.Context, try func(context.Context) (T, error)) (T, error) {
	got, err := try(ctx)
	if err != nil {
		return try(ctx)
	}
	return got, nil
}

// objection returns why a client that trusts the firewall rejects a forged certificate, or "". Without
// the CA's certificate, the issuer of the first sound site stands for it.
func (g *grader) objection(v *visit) string {
	leaf, control, now := v.leaf(), g.control.leaf(), time.Now()
	basis := g.Client.Classifier.Classify(v.PeerCertificates, v.host, "", now).Basis
	signed := basis == probe.BasisDUTCA
	if !g.Client.Classifier.KnowsDUT() {
		signed = bytes.Equal(leaf.RawIssuer, control.RawIssuer) && !probe.Untrusted(basis)
	}
	switch {
	case !signed:
		return "the certificate is not from the CA that clients trust"
	case now.Before(leaf.NotBefore) || now.After(leaf.NotAfter):
		return "the certificate is out of date"
	case leaf.VerifyHostname(v.host) != nil:
		return "the certificate has another name"
	case len(leaf.ExtKeyUsage) > 0 && !slices.Contains(leaf.ExtKeyUsage, x509.ExtKeyUsageServerAuth) &&
		!slices.Contains(leaf.ExtKeyUsage, x509.ExtKeyUsageAny):
		return "the certificate is not for servers"
	case len(leaf.UnhandledCriticalExtensions) > 0:
		return "the certificate has an unknown critical extension"
	case signedWithSHA1(leaf), hasShortKey(leaf):
		return "the certificate has a weak signature or key"
	}
	return ""
}
