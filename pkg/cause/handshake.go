package cause

import (
	"strings"

	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/waf"
)

// LargeHello is a path on which only a ClientHello without a post-quantum key share gets through.
var LargeHello = Cause{
	ID: "large-client-hello", ShowsFirewall: true,
	Remedy: "the path fails on a post-quantum ClientHello, which spans two TCP segments, or loses its server name: " +
		"update the firewall, or let it reassemble handshakes",
}

// ClientCertificate is a site that asks for a client certificate.
var ClientCertificate = Cause{
	ID: "client-certificate", Exclude: true,
	Remedy: "the site asks for a client certificate, which a firewall cannot pass on: exclude the host from decryption",
	Match: func(p record.Pair) bool {
		before, now := handshakes(p)
		asked, f := before.ClientCert || now.ClientCert, failure(p)
		// Under TLS 1.3 the site rejects the firewall after the handshake, which looks like a lost
		// connection. Some proxies then never answer.
		lost := p.Firewall.ProxyAnswered() && p.Firewall.Outcome != record.OutcomeBlocked ||
			f.Phase == record.PhaseResponse || f.Phase == record.PhaseTLS && f.Kind != record.KindTimeout && !f.AccessDenied()
		return asked && (tlsError(p) || lost && now.Decrypt != record.ModeBypass)
	},
}

var notTLS = Cause{
	ID:     "not-tls",
	Remedy: "the port answers in plain text: try http://; if the site has TLS there, a firewall's rule answered",
	Match:  func(p record.Pair) bool { return failure(p).Kind == record.KindNotTLS },
}

// Handshake is a firewall and a site that share no TLS version or cipher.
var Handshake = Cause{
	ID: "handshake", Exclude: true,
	Remedy: "the firewall and the site agree on no TLS version or cipher: " +
		"check its decryption profile, or exclude the host from decryption",
	Match: func(p record.Pair) bool {
		before, _ := handshakes(p)
		return tlsError(p) || Unexplained(p) && weakCipher(before.Cipher)
	},
}

// HandshakeCut is a connection that ends in the handshake with no reason given.
var HandshakeCut = Cause{
	ID: "handshake-cut", ShowsFirewall: true,
	Remedy: "the handshake was cut with no reason: the firewall's log says whether a rule blocks the host, " +
		"or its own connection to the site failed, as when the site is down",
	Match: cut,
}

func cut(p record.Pair) bool {
	f := failure(p)
	return p.Firewall.Outcome == record.OutcomeBlocked && f.Phase == record.PhaseTLS &&
		(f.Kind == record.KindReset || f.Kind == record.KindClosed)
}

// Unexplained reports whether a failure may be the firewall's own handshake with the site, though it does not say so.
func Unexplained(p record.Pair) bool {
	return cut(p) || shows(p, waf.SignConnectOrTLSFailed) || shows(p, waf.SignSiteHungUp)
}

// weakCipher reports whether a strict firewall would not offer the suite, which the site chose over better ones.
func weakCipher(name string) bool {
	return strings.Contains(name, "_CBC_") || strings.HasPrefix(name, "TLS_RSA_")
}

func tlsError(p record.Pair) bool { return p.Firewall.Outcome == record.OutcomeTLSError }
