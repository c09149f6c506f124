package origin

import (
	"crypto/hmac"
	"crypto/sha256"
	"crypto/tls"
	"encoding/hex"
	"net/http"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// HeaderPass carries a request's Pass.
const HeaderPass = "Pure-Pass"

// Pass returns what a request to host shows in place of the token, which the firewall must not learn.
func Pass(token, host string) string { return keyed(token, "pass "+host) }

// Marker returns what the origin answers at host. For a new name, it proves that a pure origin with
// this token has answered, and neither a block page nor a cache.
func Marker(token, host string) string { return keyed(token, "marker "+host) }

func keyed(token, text string) string {
	mac := hmac.New(sha256.New, []byte("pure origin "+token))
	mac.Write([]byte(text))
	return hex.EncodeToString(mac.Sum(nil))
}

// Echo is the front page of every name.
type Echo struct {
	Marker            string `json:"marker"`
	Greeted           bool   `json:"greeted"` // a hello for this name came lately, on any connection
	Protocol          string `json:"protocol"`
	Hello             *Hello `json:"hello,omitzero"`
	Leaf              []byte `json:"leaf,omitzero"` // the certificate that the origin sent
	ClientCertificate bool   `json:"client_certificate"`
}

// Hello is a ClientHello as it arrived.
type Hello struct {
	Name       string                `json:"name"`
	Versions   []uint16              `json:"versions"`
	Suites     []uint16              `json:"suites"`
	Groups     []tls.CurveID         `json:"groups"`
	Schemes    []tls.SignatureScheme `json:"schemes"`
	ALPN       []string              `json:"alpn"`
	Extensions []uint16              `json:"extensions"`
	Raw        []byte                `json:"raw"`
}

func (s *Server) serveEcho(w http.ResponseWriter, r *http.Request) {
	c, host := r.Context().Value(connKey{}).(*conn), hostOf(r)
	w.Header().Set("Content-Type", "application/json")
	_ = json.MarshalWrite(w, Echo{
		Marker: Marker(s.token, host), Greeted: s.wasGreeted(host), Protocol: r.Proto, Hello: c.hello, Leaf: c.leaf,
		ClientCertificate: r.TLS != nil && len(r.TLS.PeerCertificates) > 0,
	}, jsontext.AllowInvalidUTF8(true))
}
