package lab

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha1" //nolint:gosec // for a key id
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"encoding/pem"
	"net"
	"sync"
	"time"
)

// CA signs certificates for any name.
type CA struct {
	Cert *x509.Certificate

	key     crypto.Signer
	leafKey *ecdsa.PrivateKey // one for all leaves, which keeps 5,000 names cheap
	leaves  sync.Map          // host name to *tls.Certificate
}

// NewCA makes a self-signed CA with the given common name.
func NewCA(name string) *CA { return newCA(name, nil, newKey()) }

// rsaKey is for the real inspectors, of which Privoxy signs with no other kind.
var rsaKey = sync.OnceValue(func() *rsa.PrivateKey { return must(rsa.GenerateKey(rand.Reader, 2048)) })

// Sub makes an intermediate CA.
func (ca *CA) Sub(name string) *CA { return newCA(name, ca, newKey()) }

func newCA(name string, parent *CA, key crypto.Signer) *CA {
	ca := &CA{key: key, leafKey: newKey()}
	tmpl := template(name)
	tmpl.NotAfter = time.Now().AddDate(2, 0, 0)
	tmpl.IsCA, tmpl.BasicConstraintsValid = true, true
	tmpl.KeyUsage = x509.KeyUsageCertSign | x509.KeyUsageCRLSign | x509.KeyUsageDigitalSignature
	if key, ok := key.(*rsa.PrivateKey); ok { // mitmproxy assumes the usual key id, which is not Go's default
		id := sha1.Sum(x509.MarshalPKCS1PublicKey(&key.PublicKey)) //nolint:gosec // a name, not a signature
		tmpl.SubjectKeyId = id[:]
		// Privoxy writes its issuer as UTF-8, as OpenSSL does.
		utf8Name := asn1.RawValue{Tag: asn1.TagUTF8String, Bytes: []byte(name)}
		tmpl.Subject.ExtraNames = []pkix.AttributeTypeAndValue{{Type: asn1.ObjectIdentifier{2, 5, 4, 3}, Value: utf8Name}}
	}
	if parent == nil {
		parent = &CA{Cert: tmpl, key: ca.key}
	}
	ca.Cert = parent.sign(tmpl, ca.key)
	return ca
}

// Leaf returns a valid certificate for host, always the same one.
func (ca *CA) Leaf(host string) *tls.Certificate {
	leaf, ok := ca.leaves.Load(host)
	if !ok {
		leaf, _ = ca.leaves.LoadOrStore(host, ca.Issue(host, func(*x509.Certificate) {}))
	}
	return leaf.(*tls.Certificate)
}

// Issue returns a certificate for host, followed by the CA's, after edit has changed its template.
func (ca *CA) Issue(host string, edit func(*x509.Certificate)) *tls.Certificate {
	tmpl := template(host)
	tmpl.KeyUsage = x509.KeyUsageDigitalSignature
	tmpl.ExtKeyUsage = []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth}
	if ip := net.ParseIP(host); ip != nil {
		tmpl.IPAddresses = []net.IP{ip}
	} else {
		tmpl.DNSNames = []string{host}
	}
	edit(tmpl)
	leaf := ca.sign(tmpl, ca.leafKey)
	return &tls.Certificate{Certificate: [][]byte{leaf.Raw, ca.Cert.Raw}, PrivateKey: ca.leafKey, Leaf: leaf}
}

// Expired is an edit for Issue.
func Expired(c *x509.Certificate) { c.NotAfter = time.Now().Add(-time.Hour) }

// PEM returns the CA's certificate.
func (ca *CA) PEM() []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: ca.Cert.Raw})
}

// KeyPEM returns the CA's private key, for a real server that signs with it.
func (ca *CA) KeyPEM() []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(ca.key))})
}

// Pool returns a pool that trusts this CA alone.
func (ca *CA) Pool() *x509.CertPool {
	pool := x509.NewCertPool()
	pool.AddCert(ca.Cert)
	return pool
}

func (ca *CA) sign(tmpl *x509.Certificate, key crypto.Signer) *x509.Certificate {
	der := must(x509.CreateCertificate(rand.Reader, tmpl, ca.Cert, key.Public(), ca.key))
	return must(x509.ParseCertificate(der))
}

func template(name string) *x509.Certificate {
	const maxCommonName = 64
	return &x509.Certificate{
		Subject:   pkix.Name{CommonName: name[:min(len(name), maxCommonName)]},
		NotBefore: time.Now().Add(-48 * time.Hour),
		NotAfter:  time.Now().Add(30 * 24 * time.Hour),
	}
}

func newKey() *ecdsa.PrivateKey { return must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader)) }

// WriteCertificate writes a chain and its key as PEM, for a real server, and returns their paths.
func WriteCertificate(dir, name string, c *tls.Certificate) (cert, key string) {
	var chain []byte
	for _, der := range c.Certificate {
		chain = append(chain, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})...)
	}
	private := pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(c.PrivateKey))})
	return WriteFile(dir, name+".pem", string(chain)), WriteFile(dir, name+".key", string(private))
}
