package origin

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/tls"
	"crypto/x509"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/crypto/ocsp"
)

// PathRandom is followed by a size, and gives bytes that do not compress.
const PathRandom = "/random/"

// HeaderMarker carries the Marker of a load's LoadScope, in each answer at one of its names.
const HeaderMarker = "Pure-Marker"

// StapleLife is the validity of the OCSP response that comes with each certificate of a load. k6 shows
// a script no certificate, but it does show these dates. A firewall that decrypts sends a certificate of
// its own without this response, so the odd length marks a connection that was not decrypted.
const StapleLife = day + 17*time.Second

// The bounds of the cache of certificates.
const (
	maxLoadNames = 8192
	loadCacheAge = time.Hour
)

// KeyTypes lists the keys that the names of a load can have.
var KeyTypes = []string{"p256", "p384", "p521", "rsa2048", "rsa3072", "rsa4096"}

var curves = map[string]elliptic.Curve{"p256": elliptic.P256(), "p384": elliptic.P384(), "p521": elliptic.P521()}

func newKey(keyType string) (crypto.Signer, error) {
	if curve := curves[keyType]; curve != nil {
		return ecdsa.GenerateKey(curve, rand.Reader)
	}
	bits, _ := strconv.Atoi(strings.TrimPrefix(keyType, "rsa"))
	return rsa.GenerateKey(rand.Reader, bits)
}

// LoadHost returns one name of a load. Neither run nor name has a hyphen.
func LoadHost(keyType, run, name, domain string) string {
	return "load-" + keyType + "-" + run + "-" + name + "." + domain
}

// LoadScope stands for the host in the Pass and the Marker of all names of one load, so that the load
// generator needs no token.
func LoadScope(run string) string { return "load " + run }

// loadSites holds the certificates of loads. A signature for each handshake would limit the load.
type loadSites struct {
	keys map[string]func() (crypto.Signer, error) // each is made at its first use

	mu      sync.Mutex
	configs map[string]*tls.Config
	since   time.Time
}

func newLoadSites() *loadSites {
	l := &loadSites{keys: map[string]func() (crypto.Signer, error){}}
	for _, keyType := range KeyTypes {
		l.keys[keyType] = sync.OnceValues(func() (crypto.Signer, error) { return newKey(keyType) })
	}
	return l
}

// parse takes a LoadHost apart.
func (l *loadSites) parse(host string) (keyType, run string, ok bool) {
	label, _, _ := strings.Cut(host, ".")
	parts := strings.Split(label, "-")
	if len(parts) != 4 || parts[0] != "load" || l.keys[parts[1]] == nil {
		return "", "", false
	}
	return parts[1], parts[2], true
}

func (l *loadSites) configFor(host, keyType string, ca *CA) (*tls.Config, error) {
	l.mu.Lock()
	if len(l.configs) >= maxLoadNames || time.Since(l.since) > loadCacheAge {
		l.configs, l.since = map[string]*tls.Config{}, time.Now()
	}
	config := l.configs[host]
	l.mu.Unlock()
	if config != nil {
		return config, nil
	}
	key, err := l.keys[keyType]()
	if err != nil {
		return nil, err
	}
	config, err = stapledConfig(host, key, ca)
	if err != nil {
		return nil, err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.configs[host] = config
	return config, nil
}

func stapledConfig(host string, key crypto.Signer, ca *CA) (*tls.Config, error) {
	t := leafTemplate(host)
	if _, isRSA := key.(*rsa.PrivateKey); !isRSA {
		t.KeyUsage = x509.KeyUsageDigitalSignature
	}
	leaf, err := ca.sign(t, key)
	if err != nil {
		return nil, err
	}
	staple, err := ocsp.CreateResponse(ca.Cert, ca.Cert, ocsp.Response{
		Status: ocsp.Good, SerialNumber: t.SerialNumber, ThisUpdate: t.NotBefore, NextUpdate: t.NotBefore.Add(StapleLife),
	}, ca.key)
	return &tls.Config{
		NextProtos: []string{"http/1.1"}, SessionTicketsDisabled: true, DynamicRecordSizingDisabled: true,
		Certificates: []tls.Certificate{{Certificate: [][]byte{leaf.Cert.Raw}, PrivateKey: key, OCSPStaple: staple}},
	}, err
}

// IsStaple reports whether an OCSP response is that of a load's certificate.
func IsStaple(der []byte) bool {
	response, err := ocsp.ParseResponse(der, nil)
	return err == nil && response.NextUpdate.Sub(response.ThisUpdate) == StapleLife
}

// noise is longer than the window of the web's usual compression.
var noise = sync.OnceValue(func() []byte {
	b := make([]byte, 4<<20)
	_, _ = rand.Read(b)
	return b
})

func serveRandom(w http.ResponseWriter, r *http.Request) {
	size, err := strconv.Atoi(r.PathValue("size"))
	if err != nil || size < 0 || size > MaxBody {
		http.Error(w, "ask for at most 1 GiB", http.StatusBadRequest)
		return
	}
	w.Header().Set("Content-Type", "application/octet-stream")
	w.Header().Set("Content-Length", strconv.Itoa(size))
	for ; size > 0 && err == nil; size -= len(noise()) {
		_, err = w.Write(noise()[:min(size, len(noise()))])
	}
}
