package cause

import "pure.example/pure/pkg/record"

// LargeHello is a path on which only a ClientHello without a post-quantum key share gets through.
var LargeHello = Cause{
	ID: "large-client-hello", ShowsFirewall: true,
	Remedy: "the path fails on a post-quantum ClientHello, which spans two TCP segments: " +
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
		lost := p.Firewall.ProxyError != "" && p.Firewall.Outcome != record.OutcomeBlocked ||
			f.Phase == record.PhaseResponse || f.Phase == record.PhaseTLS && f.Kind != record.KindTimeout
		return asked && (tlsError(p) || lost && now.Decrypt != record.ModeBypass)
	},
}

var handshake = Cause{
	ID: "handshake", Exclude: true,
	Remedy: "the firewall and the site agree on no TLS version or cipher: " +
		"check its decryption profile, or exclude the host from decryption",
	Match: tlsError,
}

func tlsError(p record.Pair) bool { return p.Firewall.Outcome == record.OutcomeTLSError }
