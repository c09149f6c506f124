package origin

import (
	"crypto"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"fmt"
	"slices"
	"strings"
	"time"
)

// Sound is the case of every name that asks for no other.
const Sound = "sound"

// Host returns the name at which the origin serves a case in one run. The run's id has no hyphen.
func Host(id, run, domain string) string { return id + "-" + run + "." + domain }

// Twin returns the id of the case that is like the given one, without its defect.
func Twin(id string) string { return id + twinSuffix }

const twinSuffix = "-twin"

// draft is a site before its certificates are signed.
type draft struct {
	server        *Server
	leaf          *x509.Certificate
	key           crypto.Signer
	issuer        *CA
	intermediates []*x509.Certificate // templates, the one nearest to the root first
	damaged       bool                // a byte of the leaf's signature is changed
	config        *tls.Config
}

// site is one case. Its twin has the same shape and lacks the defect.
type site struct {
	intermediates int
	shape, defect func(*draft)
}

const day = 24 * time.Hour

var sites = map[string]site{
	Sound:           {},
	"expired":       {defect: func(d *draft) { shift(d.leaf, -3*day) }},
	"not-yet-valid": {defect: func(d *draft) { shift(d.leaf, 3*day) }},
	"self-signed":   {defect: func(d *draft) { d.issuer = &CA{Cert: d.leaf, key: d.key} }},
	"unknown-root":  {defect: func(d *draft) { d.issuer = d.server.stranger }},
	"wrong-name":    {defect: func(d *draft) { setName(d.leaf, "other."+d.server.Domain) }},
	"bad-signature": {defect: func(d *draft) { d.damaged = true }},
	"non-ca-issuer": {intermediates: 1, defect: func(d *draft) { d.intermediates[0].IsCA = false }},

	"expired-intermediate": {intermediates: 1, defect: func(d *draft) { shift(d.intermediates[0], -3*day) }},
	"path-too-long":        {intermediates: 2, defect: func(d *draft) { d.intermediates[0].MaxPathLenZero = true }},
	"name-constraint": {
		intermediates: 1,
		shape:         func(d *draft) { d.intermediates[0].PermittedDNSDomains = []string{d.server.Domain} },
		defect:        func(d *draft) { d.intermediates[0].PermittedDNSDomains = []string{"other." + d.server.Domain} },
	},
	"wrong-usage": {defect: func(d *draft) { d.leaf.ExtKeyUsage = []x509.ExtKeyUsage{x509.ExtKeyUsageCodeSigning} }},
	"critical-extension": {
		// RFC 5612 reserves this arc for examples, so no program knows it.
		shape: func(d *draft) {
			d.leaf.ExtraExtensions = []pkix.Extension{{Id: []int{1, 3, 6, 1, 4, 1, 32473, 1}, Value: asn1.NullBytes}}
		},
		defect: func(d *draft) { d.leaf.ExtraExtensions[0].Critical = true },
	},
	"sha1": {defect: func(d *draft) {
		d.leaf.SignatureAlgorithm = x509.ECDSAWithSHA1
		if _, isRSA := d.issuer.key.(*rsa.PrivateKey); isRSA {
			d.leaf.SignatureAlgorithm = x509.SHA1WithRSA
		}
	}},
	"rsa1024": {defect: func(d *draft) { d.key = d.server.shortKey }},
	"revoked": {
		shape: func(d *draft) {
			status := "http://status." + d.server.Domain
			d.leaf.CRLDistributionPoints, d.leaf.OCSPServer = []string{status + pathCRL}, []string{status + pathOCSP}
		},
		defect: func(d *draft) { d.leaf.SerialNumber = d.server.revocations.serialFor(d.leaf.DNSNames[0]) },
	},

	"tls10":      {shape: only(tls.VersionTLS12), defect: only(tls.VersionTLS10)},
	"tls11":      {shape: only(tls.VersionTLS12), defect: only(tls.VersionTLS11)},
	"rc4":        suites(tls.TLS_ECDHE_RSA_WITH_RC4_128_SHA, tls.TLS_RSA_WITH_RC4_128_SHA),
	"3des":       suites(tls.TLS_ECDHE_RSA_WITH_3DES_EDE_CBC_SHA, tls.TLS_RSA_WITH_3DES_EDE_CBC_SHA),
	"static-rsa": suites(tls.TLS_RSA_WITH_AES_128_GCM_SHA256, tls.TLS_RSA_WITH_AES_128_CBC_SHA),

	"tls13-only":         {shape: only(tls.VersionTLS13)},
	"client-certificate": {shape: func(d *draft) { d.config.ClientAuth = tls.RequestClientCert }},
	"post-quantum": {shape: func(d *draft) {
		d.config.MinVersion, d.config.CurvePreferences = tls.VersionTLS13, []tls.CurveID{tls.X25519MLKEM768}
	}},
}

func shift(t *x509.Certificate, by time.Duration) {
	t.NotBefore, t.NotAfter = t.NotBefore.Add(by), t.NotAfter.Add(by)
}

func setName(t *x509.Certificate, host string) {
	t.Subject.CommonName, t.DNSNames = host, []string{host}
}

func only(version uint16) func(*draft) {
	return func(d *draft) {
		d.config.MinVersion, d.config.MaxVersion = version, version
		if version < tls.VersionTLS13 {
			d.config.NextProtos = []string{"http/1.1"} // HTTP/2 forbids old versions and suites
		}
	}
}

func suites(ids ...uint16) site {
	return site{shape: only(tls.VersionTLS12), defect: func(d *draft) { d.config.CipherSuites = ids }}
}

// caseOf returns the case that a name asks for, with the twin's suffix if it has one.
func caseOf(host string) string {
	label, _, _ := strings.Cut(host, ".")
	id := label[:max(strings.LastIndex(label, "-"), 0)]
	if _, known := sites[strings.TrimSuffix(id, twinSuffix)]; !known {
		return Sound
	}
	return id
}

// configFor signs the certificates of a name. Only those of a load are kept.
func (s *Server) configFor(host string) (*tls.Config, error) {
	if keyType, _, isLoad := s.load.parse(host); isLoad {
		return s.load.configFor(host, keyType, s.CA)
	}
	id, twin := strings.CutSuffix(caseOf(host), twinSuffix)
	site := sites[id]
	d := &draft{server: s, key: s.leafKey, issuer: s.CA, leaf: leafTemplate(host)}
	d.config = &tls.Config{NextProtos: []string{"h2", "http/1.1"}, SessionTicketsDisabled: true}
	for i := range site.intermediates {
		d.intermediates = append(d.intermediates, s.intermediate(caseOf(host), i))
	}
	if site.shape != nil {
		site.shape(d)
	}
	if site.defect != nil && !twin {
		site.defect(d)
	}
	return d.config, d.sign()
}

func leafTemplate(host string) *x509.Certificate {
	now := time.Now()
	t := &x509.Certificate{
		SerialNumber: newSerial(), NotBefore: now.Add(-time.Hour), NotAfter: now.Add(day), BasicConstraintsValid: true,
		KeyUsage:    x509.KeyUsageDigitalSignature | x509.KeyUsageKeyEncipherment,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	setName(t, host)
	return t
}

// intermediate returns the template of a case's CA at a depth. Its name lasts as long as the server, so
// that one CRL covers every run. No other case has that name, since firewalls cache intermediates.
func (s *Server) intermediate(id string, depth int) *x509.Certificate {
	t := caTemplate(fmt.Sprint("pure origin ", id, " ", depth, " ", s.instance))
	keyID := sha256.Sum256([]byte(t.Subject.CommonName))
	t.SubjectKeyId = keyID[:20]
	return t
}

func (d *draft) sign() (err error) {
	var chain [][]byte
	for i, t := range d.intermediates {
		d.issuer, err = d.issuer.sign(t, d.server.intermediateKeys[i])
		if err != nil {
			return err
		}
		chain = append(chain, d.issuer.Cert.Raw)
	}
	leaf, err := d.issuer.sign(d.leaf, d.key)
	if err != nil {
		return err
	}
	der := leaf.Cert.Raw
	if d.damaged {
		der[len(der)-1] ^= 1
	}
	chain = append(chain, der)
	slices.Reverse(chain)
	d.config.Certificates = []tls.Certificate{{Certificate: chain, PrivateKey: d.key}}
	return nil
}
