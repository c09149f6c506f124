package grade

import (
	"crypto/tls"
	"slices"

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

func isWeakTLS(id string) bool {
	return slices.ContainsFunc(badSites, func(site badSite) bool { return site.id == id && site.shows != nil })
}
