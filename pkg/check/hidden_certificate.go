package check

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"pure.example/pure/pkg/cause"
	"pure.example/pure/pkg/fetch"
	"pure.example/pure/pkg/normalize"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/result"
)

const unknownRoot = "unknown-root"

// hiddenCertificate finds a site with a bad certificate whose answer arrives under a good forged one.
var hiddenCertificate = Check{
	ID: "bad-certificate-hidden", Severity: result.SeverityFail,
	Wording: Wording{
		"The firewall passes off a bad certificate as a good one for %s.",
		"make the firewall verify sites' certificates, and block or sign as untrusted those that fail",
	},
	ByCause: map[string]Wording{unknownRoot: {
		"The firewall trusts a root that pure does not know for %s.",
		"if you trust that root, add it to --ca-file; if not, remove it from the firewall, or make the firewall verify",
	}},
	Applies: func(_ Tools, r *record.Record, _ *record.Visit) bool {
		return r.PVI != nil && r.PVI.LastHop().TLS != nil
	},
	Judge:   judgeHiddenCertificate,
	Confirm: certificateStillBad,
}

func judgeHiddenCertificate(p record.Pair) []record.Finding {
	if !p.Baseline.BadCertificate() || p.Firewall.Outcome != record.OutcomeOK {
		return nil
	}
	site := p.Baseline.LastHop()
	hop := p.Firewall.HopTo(site.Host)
	if hop == nil || hop.TLS == nil || hop.TLS.Decrypt != record.ModeActive {
		return nil
	}
	var f record.Finding
	var flaw string
	switch kind := p.Baseline.Failure.Kind; {
	case kind == record.KindCertExpired:
		f.Cause, flaw = cause.Expired.ID, "is out of date"
	case kind == record.KindCertName:
		f.Cause, flaw = cause.WrongName.ID, "is for another name"
	case kind == record.KindCertInvalid:
		f.Cause, flaw = cause.Untrusted.ID, "is not valid"
	case selfSigned(site.TLS):
		f.Cause, flaw = "self-signed-origin", "is self-signed"
	default: // the firewall may trust that root on purpose
		f.Cause, flaw, f.Severity = unknownRoot, "leads to no root that pure knows", result.SeverityWarn
	}
	f.Evidence = fmt.Sprintf("the certificate of %s %s, yet its answer (%d) came under a good one from %s",
		hop.Host, flaw, hop.Status, hop.TLS.Issuer)
	return []record.Finding{f}
}

// selfSigned reports whether the server sent one certificate, which names itself as its issuer.
func selfSigned(t *record.TLS) bool {
	return t != nil && len(t.Chain) == 1 &&
		(t.Issuer == "" || t.Issuer == t.Chain[0] || slices.Contains(strings.Split(t.Issuer, ","), "CN="+t.Chain[0]))
}

// certificateStillBad is false if the site, asked again by the baseline's path, has a good certificate now.
func certificateStillBad(ctx context.Context, t Tools, _ *record.Record, p record.Pair) bool {
	u, err := normalize.Parse(p.Baseline.LastHop().URL)
	if err != nil || t.Control == nil {
		return true
	}
	hop, err := t.Control.WithShortTimeout().Handshake(ctx, fetch.Request{}, u)
	return err != nil || hop.TLS == nil || hop.TLS.Decrypt != record.ModeBypass
}
