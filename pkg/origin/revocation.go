package origin

import (
	"crypto/rand"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"hash/crc32"
	"io"
	"math/big"
	"net/http"
	"slices"
	"strings"
	"time"

	"golang.org/x/crypto/ocsp"
)

const (
	pathCRL        = "/crl"
	pathAllCRLs    = "/crls.pem" // for a firewall that fetches none itself
	pathOCSP       = "/ocsp"
	maxOCSPRequest = 4 << 10
)

// revocations holds serials that are revoked from the start, so that a CRL which the firewall has
// cached covers the names of later runs too.
type revocations struct {
	ca      *CA
	entries []x509.RevocationListEntry
	others  []byte // the CRLs of the intermediates, in PEM
}

func newRevocations(ca *CA) *revocations {
	r := &revocations{ca: ca, entries: make([]x509.RevocationListEntry, 256)}
	for i := range r.entries {
		r.entries[i] = x509.RevocationListEntry{SerialNumber: newSerial(), RevocationTime: time.Now().Add(-time.Hour)}
	}
	return r
}

func (r *revocations) serialFor(host string) *big.Int {
	return r.entries[crc32.ChecksumIEEE([]byte(host))%uint32(len(r.entries))].SerialNumber
}

func (r *revocations) crl() ([]byte, error) {
	now := time.Now()
	return x509.CreateRevocationList(rand.Reader, &x509.RevocationList{
		Number: big.NewInt(now.Unix()), ThisUpdate: now.Add(-time.Hour), NextUpdate: now.Add(day),
		RevokedCertificateEntries: r.entries,
	}, r.ca.Cert, r.ca.key)
}

// intermediateCRLs returns an empty CRL of each intermediate, for firewalls that refuse a CA without one.
func (s *Server) intermediateCRLs() (all []byte, err error) {
	empty := &x509.RevocationList{
		Number: big.NewInt(1), ThisUpdate: time.Now().Add(-time.Hour), NextUpdate: s.CA.Cert.NotAfter,
	}
	for id, site := range sites {
		for depth := range site.intermediates {
			for _, id := range []string{id, Twin(id)} {
				der, err := x509.CreateRevocationList(rand.Reader, empty, s.intermediate(id, depth), s.intermediateKeys[depth])
				if err != nil {
					return nil, err
				}
				all = append(all, crlPEM(der)...)
			}
		}
	}
	return all, nil
}

func crlPEM(der []byte) []byte { return pem.EncodeToMemory(&pem.Block{Type: "X509 CRL", Bytes: der}) }

func (r *revocations) serveCRL(w http.ResponseWriter, req *http.Request) {
	der, err := r.crl()
	if err != nil {
		http.Error(w, "the CA cannot sign a CRL", http.StatusInternalServerError)
		return
	}
	if req.URL.Path == pathAllCRLs {
		w.Header().Set("Content-Type", "application/x-pem-file")
		_, _ = w.Write(append(crlPEM(der), r.others...))
		return
	}
	w.Header().Set("Content-Type", "application/pkix-crl")
	_, _ = w.Write(der)
}

func (r *revocations) serveOCSP(w http.ResponseWriter, req *http.Request) {
	var body io.Reader = req.Body
	if req.Method == http.MethodGet {
		body = base64.NewDecoder(base64.StdEncoding, strings.NewReader(strings.TrimPrefix(req.URL.Path, pathOCSP+"/")))
	}
	der, _ := io.ReadAll(io.LimitReader(body, maxOCSPRequest))
	w.Header().Set("Content-Type", "application/ocsp-response")
	asked, err := ocsp.ParseRequest(der)
	if err != nil {
		_, _ = w.Write(ocsp.MalformedRequestErrorResponse)
		return
	}
	now := time.Now()
	answer := ocsp.Response{
		Status: ocsp.Good, SerialNumber: asked.SerialNumber, IssuerHash: asked.HashAlgorithm,
		ThisUpdate: now.Add(-time.Minute), NextUpdate: now.Add(time.Hour),
	}
	i := slices.IndexFunc(r.entries, func(e x509.RevocationListEntry) bool {
		return e.SerialNumber.Cmp(asked.SerialNumber) == 0
	})
	if i >= 0 {
		answer.Status, answer.RevokedAt = ocsp.Revoked, r.entries[i].RevocationTime
	}
	der, err = ocsp.CreateResponse(r.ca.Cert, r.ca.Cert, answer, r.ca.key)
	if err != nil {
		der = ocsp.InternalErrorErrorResponse
	}
	_, _ = w.Write(der)
}
