package cause

import (
	"pure.example/pure/pkg/probe"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/waf"
)

// Expired is a site whose certificate is out of date.
var Expired = Cause{
	ID:     "expired-origin",
	Remedy: "the site's certificate has expired, which only its owner can mend; if it has not, check the firewall's clock",
	Match: func(p record.Pair) bool {
		before, _ := handshakes(p)
		outOfDate := !before.NotAfter.IsZero() && before.NotAfter.Before(p.Firewall.At)
		return tlsError(p) &&
			(failure(p).Kind == record.KindCertExpired || shows(p, waf.SignCertificateExpired) || distrusted(p) && outOfDate)
	},
}

// WrongName is a site whose certificate is for another name.
var WrongName = Cause{
	ID:     "wrong-name-origin",
	Remedy: "the site's certificate is for another name: check that the firewall's resolver gives the right address",
	Match: func(p record.Pair) bool {
		return tlsError(p) && (failure(p).Kind == record.KindCertName || shows(p, waf.SignCertificateName))
	},
}

var missingIntermediate = Cause{
	ID: "missing-intermediate", Exclude: true,
	Remedy: "the site leaves out its intermediate certificate: import that into the firewall, " +
		"or let it download issuers",
	Match: func(p record.Pair) bool {
		before, _ := handshakes(p)
		return before.Incomplete && (cut(p) || tlsError(p) && (distrusted(p) || p.Firewall.ProxyAnswered()))
	},
}

// Untrusted is a site whose CA the firewall does not trust.
var Untrusted = Cause{
	ID: "untrusted-origin", Exclude: true,
	Remedy: "the firewall does not trust the site's CA: import that CA if you do, or exclude the host from decryption",
	Match:  func(p record.Pair) bool { return tlsError(p) && distrusted(p) },
}

// UnknownCA is a certificate that neither a public root nor a configured CA has signed.
var UnknownCA = Cause{
	ID: "unknown-ca", ShowsFirewall: true,
	Remedy: "if the issuer is the CA that the firewall signs sound sites with, put it into --dut-ca FILE; " +
		"if it is the one for sites that it distrusts, trust it nowhere and put it into dut.untrusted_ca; " +
		"else find out who decrypts this path",
	Match: func(p record.Pair) bool { return tlsError(p) && failure(p).Kind == record.KindCertUntrusted },
}

// distrusted reports whether the site's own certificate was rejected, by the firewall or, in a bypass, by pure.
func distrusted(p record.Pair) bool {
	_, now := handshakes(p)
	return shows(p, waf.SignCertificateRejected) || probe.Untrusted(now.Basis) ||
		failure(p).Kind == record.KindCertUntrusted && (now.Decrypt == record.ModeBypass || probe.NamedUntrusted(now.Issuer))
}
