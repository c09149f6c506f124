package fetch

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"strings"

	"pure.example/pure/pkg/netpath"
	"pure.example/pure/pkg/record"
)

func fail(kind, phase, detail string) error {
	return &netpath.Error{Kind: kind, Phase: phase, Detail: detail}
}

// streamError has the shape that net/http converts its unexported HTTP/2 stream error to.
type streamError struct {
	StreamID, Code uint32
	Cause          error
}

func (streamError) Error() string { return "HTTP/2 stream reset" }

// classifyError names an error that came while ctx, which bears the phase's deadline, was in force.
func classifyError(ctx context.Context, err error, phase string) error {
	if errors.Is(context.Cause(ctx), context.DeadlineExceeded) {
		return fail(record.KindTimeout, phase, "")
	}
	if op, ok := errors.AsType[*net.OpError](err); ok && op.Op == "remote error" {
		return fail(record.KindTLSAlert, phase, strings.TrimPrefix(op.Err.Error(), "tls: "))
	}
	if _, ok := errors.AsType[tls.RecordHeaderError](err); ok {
		return fail(record.KindNotTLS, phase, "")
	}
	// On a new connection, only a reset stream or a GOAWAY makes net/http dial again.
	if _, ok := errors.AsType[streamError](err); ok || errors.Is(err, errRedial) {
		return fail(record.KindReset, phase, streamError{}.Error())
	}
	return netpath.Explain(err, phase)
}

func certificateFailure(err error) error {
	kind := record.KindCertInvalid
	if _, ok := errors.AsType[x509.UnknownAuthorityError](err); ok {
		kind = record.KindCertUntrusted
	} else if _, ok := errors.AsType[x509.HostnameError](err); ok {
		kind = record.KindCertName
	} else if invalid, ok := errors.AsType[x509.CertificateInvalidError](err); ok && invalid.Reason == x509.Expired {
		kind = record.KindCertExpired
	}
	return fail(kind, record.PhaseTLS, "")
}

// SafetyReason returns the skip reason for a failure that a safety rule caused, or nothing.
func SafetyReason(f *record.Failure) string {
	switch f.Kind {
	case record.KindPersona:
		return record.ReasonPersona
	case record.KindAddress:
		return record.ReasonAddress
	case record.KindInternal:
		return record.ReasonInternal
	case record.KindUnsafe:
		return record.ReasonUnsafe
	}
	return ""
}

// BrokeTLS reports whether a failure is a bad certificate or a handshake that was turned down.
func BrokeTLS(f *record.Failure) bool {
	// TLS 1.3 rejects a client only after the client's side of the handshake is done.
	return f.Kind == record.KindTLSAlert || f.Phase == record.PhaseTLS && f.Kind != record.KindTimeout
}

// Describe puts the failure of v into a few words, naming the host if a redirect led to it.
func Describe(v *record.Visit) string {
	f := v.Failure
	text := f.Detail
	if SafetyReason(f) == "" {
		text = f.String()
	}
	if t := v.LastHop().TLS; t != nil && t.ClientCert && f.Kind == record.KindTLSAlert {
		text += "; the server asked for a client certificate"
	}
	if n := len(v.Hops); n > 1 && f.Phase != record.PhaseRedirect {
		text += ", after a redirect to " + v.Hops[n-1].Host
	}
	return text
}

// explainSinkhole replaces how a hop ended if its address is one that a DNS filter gives for a blocked name.
// A proxy resolves for itself, so an answer that came through one stands.
func (c *Client) explainSinkhole(hop *record.Hop, err error) error {
	_, ofHost := errors.AsType[*netpath.Error](err)
	filter := c.pages.Sinkhole(hop.Address)
	if filter == "" || hop.Address == hop.Host || !ofHost && (err != nil || c.Path.Proxied()) {
		return err
	}
	hop.Status, hop.TLS = 0, nil
	return fail(record.KindSinkhole, record.PhaseDNS, fmt.Sprintf("blocked by DNS, with %s (%s)", hop.Address, filter))
}
