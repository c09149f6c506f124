package record

import "github.com/go-json-experiment/json/jsontext"

// The phases of a visit.
const (
	PhaseGuard    = "guard" // a safety rule stopped it before any packet to the host
	PhaseDNS      = "dns"
	PhaseConnect  = "connect"
	PhaseProxy    = "proxy"
	PhaseWait     = "wait" // before a request, for a host that asked for a pause
	PhaseTLS      = "tls"
	PhaseResponse = "response"
	PhaseBody     = "body"
	PhaseRedirect = "redirect"
)

// The kinds of failure. Scripts match on these words.
const (
	KindAddress       = "address"
	KindPersona       = "persona"
	KindInternal      = "internal"
	KindNXDomain      = "nxdomain"
	KindNoAddress     = "no-address"
	KindSinkhole      = "sinkhole"
	KindResolver      = "resolver-error"
	KindTimeout       = "timeout"
	KindRefused       = "refused"
	KindNoRoute       = "no-route"
	KindReset         = "reset"
	KindClosed        = "closed"
	KindProxyRefused  = "proxy-refused"
	KindProtocol      = "protocol"
	KindNetwork       = "network"
	KindUnsafe        = "unsafe"
	KindRateLimited   = "rate-limited"
	KindRedirectLoop  = "redirect-loop"
	KindBadRedirect   = "bad-redirect"
	KindNotTLS        = "not-tls"
	KindTLSAlert      = "tls-alert"
	KindCertUntrusted = "cert-untrusted"
	KindCertExpired   = "cert-expired"
	KindCertName      = "cert-name"
	KindCertInvalid   = "cert-invalid"
)

// Failure is why a visit ended early: a stable word, and the phase that it came in.
type Failure struct {
	Kind   string `json:"kind"`
	Phase  string `json:"phase"`
	Detail string `json:"detail,omitzero"`

	Unknown jsontext.Value `json:",embed"`
}

func (f *Failure) String() string {
	text := f.Kind + " in the " + f.Phase + " phase"
	if f.Detail != "" {
		text += ": " + f.Detail
	}
	return text
}

// AccessDenied reports whether the failure is the TLS alert by which a policy refuses a connection.
func (f *Failure) AccessDenied() bool { return f.Kind == KindTLSAlert && f.Detail == "access denied" }
