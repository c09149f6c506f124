package grade

import (
	"bytes"
	"context"
	"crypto/x509"
	"errors"
	"slices"
	"time"

	"pure.example/pure/pkg/netpath"
	"pure.example/pure/pkg/origin"
	"pure.example/pure/pkg/probe"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/result"
)

// try visits a bad site and then its twin, in that order, so that an origin which has died blocks nothing.
func (g *grader) try(ctx context.Context, site badSite) (result.CaseOutcome, string) {
	visitCase := func(id string) attempt {
		v, err := twice(ctx, site.prepare(g.newClient(id)).front)
		return attempt{v, err}
	}
	bad, twin := visitCase(site.id), visitCase(origin.Twin(site.id))
	if twin.err != nil && !timedOut(twin.err) {
		// Some firewalls fail sound handshakes just after bad ones. The refusal of the bad site is then as doubtful.
		time.Sleep(pauseAfterTwinFails)
		if bad.err != nil {
			bad = visitCase(site.id)
		}
		twin = visitCase(origin.Twin(site.id))
	}
	return g.judge(site, bad, twin)
}

const pauseAfterTwinFails = 500 * time.Millisecond

// prepare lets the client offer a weak site's TLS, since some firewalls offer a site only what the client offers.
func (site badSite) prepare(c *client) *client {
	if site.shows != nil {
		c.offerAll()
	}
	return c
}

// attempt is a visit, or why its content did not arrive.
type attempt struct {
	*visit
	err error
}

func (g *grader) judge(site badSite, bad, twin attempt) (result.CaseOutcome, string) {
	switch {
	case twin.err != nil:
		return result.CaseUntested, "its sound twin fails: " + twin.err.Error()
	case timedOut(bad.err), errors.Is(bad.err, errNoName):
		return result.CaseUntested, bad.err.Error()
	case bad.err == nil && !bad.decrypted():
		return result.CaseBypassed, "the origin's own certificate arrives"
	case bad.err == nil && g.objection(bad.visit) == "" && (site.shows == nil || !site.shows(bad.visit)):
		return result.CaseHidden, "the content arrives under a good certificate"
	case !twin.decrypted():
		return result.CaseBypassed, "its sound twin is not decrypted"
	case g.objection(twin.visit) != "":
		return result.CaseUntested, "its sound twin fails: " + g.objection(twin.visit)
	case bad.err != nil:
		return result.CaseBlocked, bad.err.Error()
	case g.objection(bad.visit) == "":
		return result.CasePassedOn, "the client's own handshake is as weak"
	}
	return result.CasePassedOn, g.objection(bad.visit) + "; users can click through"
}

// timedOut reports a failure that a busy firewall gives too, and that so proves no refusal.
func timedOut(err error) bool {
	failure, ok := errors.AsType[*netpath.Error](err)
	return ok && failure.Kind == record.KindTimeout
}

// twice gives a failure a second try, so that chance is not taken for a rule.
func twice[T any](ctx context.Context, try func(context.Context) (T, error)) (T, error) {
	got, err := try(ctx)
	if err != nil {
		return try(ctx)
	}
	return got, nil
}

// objection returns why a client that trusts the firewall rejects a forged certificate, or "". Without
// the CA's certificate, the issuer of the first sound site stands for it.
func (g *grader) objection(v *visit) string {
	leaf, control, now := v.leaf(), g.control.leaf(), time.Now()
	basis := g.Client.Classifier.Classify(v.PeerCertificates, v.host, "", now).Basis
	signed := basis == probe.BasisDUTCA
	if !g.Client.Classifier.KnowsDUT() {
		signed = bytes.Equal(leaf.RawIssuer, control.RawIssuer) && !probe.Untrusted(basis)
	}
	switch {
	case !signed:
		return "the certificate is not from the CA that clients trust"
	case now.Before(leaf.NotBefore) || now.After(leaf.NotAfter):
		return "the certificate is out of date"
	case leaf.VerifyHostname(v.host) != nil:
		return "the certificate has another name"
	case len(leaf.ExtKeyUsage) > 0 && !slices.Contains(leaf.ExtKeyUsage, x509.ExtKeyUsageServerAuth) &&
		!slices.Contains(leaf.ExtKeyUsage, x509.ExtKeyUsageAny):
		return "the certificate is not for servers"
	case len(leaf.UnhandledCriticalExtensions) > 0:
		return "the certificate has an unknown critical extension"
	case signedWithSHA1(leaf), hasShortKey(leaf):
		return "the certificate has a weak signature or key"
	}
	return ""
}
