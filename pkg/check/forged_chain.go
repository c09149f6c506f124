package check

import (
	"context"
	"slices"

	"pure.example/pure/pkg/fetch"
	"pure.example/pure/pkg/normalize"
	"pure.example/pure/pkg/probe"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/result"
)

// chainFlaw is one cause of forged-chain.
type chainFlaw struct {
	id, what, breaks, remedy string
	failure                  string // the kind that it ends a visit with, if all clients reject it
}

const (
	forgedTitle   = "The firewall's certificates break some clients for %s."
	strictClients = "Python 3.13 and later, and others that use OpenSSL's strict mode"
	allClients    = "browsers and all other clients that verify"
	updateOrSpare = "update the firewall; until then, exclude from decryption the hosts that these clients use"
)

var chainFlaws = []chainFlaw{
	{probe.FlawLeafExpired, "the certificate that the firewall made has expired, and the site's own has not", allClients,
		"check the firewall's clock and the dates that it gives its certificates (e2guardian: generatedcertstart " +
			"and generatedcertend), and empty its certificate cache", record.KindCertExpired},
	{probe.FlawNoAltName, "the certificate names its host only in the common name", "browsers, Go and Python",
		"update the firewall, so that it copies subject alternative names", record.KindCertName},
	{probe.FlawWeakSignature, "a certificate is signed with SHA-1 or MD5", "browsers, Go and OpenSSL 3",
		"make the firewall and its CA sign with SHA-256", record.KindCertUntrusted},
	{probe.FlawNoAuthorityKeyID, "a certificate has no authority key identifier", strictClients, updateOrSpare, ""},
	{probe.FlawWrongAuthorityKeyID, "a certificate's authority key identifier is not its CA's", "curl, Python and " +
		"others that use OpenSSL", "issue the firewall's CA again, with the SHA-1 of its key as its key identifier", ""},
	{probe.FlawIssuerEncoding, "a certificate names its CA in another string type than the CA does",
		"programs built with Go", "issue the firewall's CA again, with its name as a UTF8String", ""},
	{probe.FlawConstraints, "the CA's basic constraints are not marked critical", strictClients,
		"issue the firewall's CA again with basicConstraints=critical,CA:TRUE", ""},
	{probe.FlawNoKeyUsage, "the CA has no key usage", strictClients,
		"issue the firewall's CA again with keyUsage=critical,keyCertSign,cRLSign", ""},
	{probe.FlawNegativeSerial, "a certificate has a negative serial number",
		"programs built with Go 1.23 or later, such as docker and kubectl", updateOrSpare, ""},
	{probe.FlawSignerNotSent, "the firewall does not send the intermediate CA that it signs with",
		"every client that has only the root and downloads no issuer: curl, Go, Java, Node.js and Python",
		"add the signing CA's certificate to the chain that the firewall sends", ""},
	{probe.FlawRenegotiation, "the firewall's TLS 1.2 handshake lacks secure renegotiation (RFC 5746)",
		"curl, Node.js, Python and others that use OpenSSL 3", "turn on TLS 1.3 in the firewall, or update it", ""},
	{probe.FlawWeakKey, "a key is shorter than RSA 2048 or P-256",
		"Apple's systems, and OpenSSL at security level 2, as on Debian, Ubuntu and Red Hat",
		"give the firewall's certificates and its CA keys of RSA 2048, P-256 or more", ""},
}

var forgedChain = Check{
	ID: "forged-chain", Severity: result.SeverityWarn, TakesOver: true,
	Wording: Wording{forgedTitle, updateOrSpare},
	ByCause: flawWordings(),
	Applies: isForged,
	Judge:   judgeForgedChain,
	Confirm: flawIsTheFirewalls,
}

func flawWordings() map[string]Wording {
	wordings := map[string]Wording{}
	for _, flaw := range chainFlaws {
		title := forgedTitle
		if flaw.failure != "" {
			title = "Clients reject the firewall's own certificates for %s."
		}
		wordings[flaw.id] = Wording{title, flaw.remedy}
	}
	return wordings
}

func isForged(_ Tools, _ *record.Record, v *record.Visit) bool {
	return slices.ContainsFunc(v.Hops, func(h record.Hop) bool {
		return h.TLS != nil && h.TLS.Decrypt == record.ModeActive
	})
}

func hasFlaw(hop record.Hop, flaw string) bool {
	return hop.TLS != nil && slices.Contains(hop.TLS.Flaws, flaw)
}

func judgeForgedChain(p record.Pair) (found []record.Finding) {
	v := &p.Firewall.Visit
	for _, flaw := range chainFlaws {
		f := record.Finding{Cause: flaw.id, Evidence: flaw.what + "; that breaks " + flaw.breaks}
		switch {
		case !slices.ContainsFunc(v.Hops, func(h record.Hop) bool { return hasFlaw(h, flaw.id) }):
		case v.Failure != nil && v.Failure.Kind == flaw.failure && !mayBeCopied(p):
			f.Severity = result.SeverityFail
			found = append(found, f)
		// The certificate that a firewall makes just to show an error page is often of a poorer form.
		case v.Failure == nil && !v.ProxyAnswered():
			found = append(found, f)
		}
	}
	return found
}

// mayBeCopied reports whether the site's own certificate is bad, or has run out since the baseline.
// Some firewalls copy its faults, so that the client sees them.
func mayBeCopied(p record.Pair) bool {
	last := p.Firewall.LastHop()
	before := p.Baseline.HopTo(last.Host)
	return p.Baseline.BadCertificate() || hasFlaw(last, probe.FlawCAExpired) ||
		hasFlaw(last, probe.FlawLeafExpired) && before != nil && before.TLS != nil &&
			before.TLS.NotAfter.Equal(last.TLS.NotAfter)
}

// flawIsTheFirewalls is false if the site has a bad certificate now: the baseline's path shows it, or
// the firewall's own page under the rejected certificate says so.
func flawIsTheFirewalls(ctx context.Context, t Tools, _ *record.Record, p record.Pair) bool {
	u, err := normalize.Parse(p.Firewall.LastHop().URL)
	if p.Firewall.Failure == nil || err != nil {
		return true
	}
	if t.Control != nil {
		hop, err := t.Control.WithShortTimeout().Handshake(ctx, fetch.Request{}, u)
		if hop.TLS != nil && hop.TLS.Decrypt == record.ModeBypass {
			return err == nil
		}
	}
	if !t.Client.MayRequest(u, u.Root()) {
		return true
	}
	res, err := t.Client.WithShortTimeout().FrontPage(ctx, u)
	return err != nil || res.ProxyError == "" && res.Page.Kind != record.PageProxyError
}
