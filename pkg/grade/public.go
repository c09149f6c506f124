package grade

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"

	"pure.example/pure/pkg/fetch"
	"pure.example/pure/pkg/normalize"
	"pure.example/pure/pkg/origin"
	"pure.example/pure/pkg/probe"
	"pure.example/pure/pkg/result"
)

const publicDomain = "badssl.com"

// publicSite is a site of badssl.com.
type publicSite struct{ label, port string }

func (s publicSite) host() string { return s.label + "." + publicDomain }

// publicSites holds the cases that badssl.com has, by their id.
var publicSites = map[string]publicSite{
	"expired":      {"expired", "443"},
	"self-signed":  {"self-signed", "443"},
	"unknown-root": {"untrusted-root", "443"},
	"wrong-name":   {"wrong.host", "443"},
	"revoked":      {"revoked", "443"},
	"tls10":        {"tls-v1-0", "1010"},
	"tls11":        {"tls-v1-1", "1011"},
	"rc4":          {"rc4", "443"},
	"3des":         {"3des", "443"},
	"static-rsa":   {"static-rsa", "443"},
}

// These are the sound twins. A case on an odd port has the second, since a firewall may refuse such ports.
var publicSound, publicSoundOnOddPort = publicSite{"sha256", "443"}, publicSite{"tls-v1-2", "1012"}

// publicGrader is a run without an origin. A site's page, as it comes directly, stands for the marker.
type publicGrader struct {
	*grader
	direct *fetch.Client
}

// RunPublic grades the firewall by the sites of badssl.com. direct is a client on a path that avoids the firewall.
func RunPublic(ctx context.Context, firewall, direct *fetch.Client) (*result.Result, error) {
	g := publicGrader{newGrader(Options{Client: firewall, Domain: publicDomain}), direct}
	obstacle, err := g.begin(ctx)
	if err != nil {
		return nil, err
	}
	trials := []trial{{strictX509, result.KindCompatibility, g.judgeChain}}
	for _, site := range badSites {
		try := func() (result.CaseOutcome, string) { return g.try(ctx, site) }
		trials = append(trials, trial{site.id, result.KindSafety, try})
	}
	g.tryAll(trials, obstacle)
	return g.result(obstacle), ctx.Err()
}

// begin visits a sound site, and returns what keeps the firewall from being graded, if anything does.
func (g publicGrader) begin(ctx context.Context) (obstacle *result.Finding, err error) {
	base, err := g.baseline(ctx, publicSound, "")
	if endsRun(err) {
		return nil, err
	} else if err != nil {
		return unproven(originUnusable, "no-baseline", "Not even a sound site of badssl.com comes directly.", err.Error(),
			"set egress in the config to a way out that nothing decrypts, or grade against a pure origin"), nil
	}
	control := g.throughFirewall(ctx, badSite{}, publicSound, base)
	if endsRun(control.err) {
		return nil, control.err
	} else if control.err != nil {
		return unproven(originUnusable, "unreachable", "Not even a sound site of badssl.com passes the firewall unchanged.",
			control.err.Error(), "allow badssl.com on the firewall, or grade against a pure origin"), nil
	}
	g.control = control.visit
	return g.learnSigner(), nil
}

func (g publicGrader) try(ctx context.Context, site badSite) (result.CaseOutcome, string) {
	public, exists := publicSites[site.id]
	if !exists {
		return result.CaseUntested, "badssl.com has no such site"
	}
	base, err := g.baseline(ctx, public, site.id)
	if err != nil {
		return result.CaseUntested, err.Error()
	}
	sound, soundBase := publicSound, g.control
	if public.port != sound.port {
		sound = publicSoundOnOddPort
		soundBase, err = g.baseline(ctx, sound, "")
		if err != nil {
			return result.CaseUntested, "its sound twin fails: " + err.Error()
		}
	}
	bad := g.throughFirewall(ctx, site, public, base)
	if bad.err != nil {
		// A site that has gone down, or whose page varies, would pass for a blocked one.
		again, err := twice(ctx, site.prepare(g.clientFor(g.direct, public)).page)
		if err != nil || again.Marker != base.Marker {
			return result.CaseUntested, "directly, it does not give the same page twice"
		}
	}
	return g.judge(site, bad, g.throughFirewall(ctx, site, sound, soundBase))
}

func (g publicGrader) clientFor(on *fetch.Client, s publicSite) *client {
	return g.clientOn(on.Path, s.host(), s.port)
}

// baseline visits a site directly, and returns an error unless it has this defect alone. "" stands for none.
func (g publicGrader) baseline(ctx context.Context, s publicSite, defect string) (*visit, error) {
	u, err := normalize.Parse("https://" + net.JoinHostPort(s.host(), s.port) + "/")
	if err != nil || g.direct.IsThreat(u) {
		return nil, cmp.Or(err, errors.New("it is a known threat in this scope"))
	}
	c := g.clientFor(g.direct, s)
	if isWeakTLS(defect) {
		c.offerAll()
	}
	v, err := twice(ctx, c.page)
	if err != nil {
		return nil, fmt.Errorf("directly, it fails: %w", err)
	}
	found := defectsOf(v, g.direct.Path.Roots())
	if defect == revoked && len(found) == 0 && isRevoked(ctx, g.direct, v) {
		found = []string{revoked}
	}
	if shown := strings.Join(found, " and "); shown != defect {
		return nil, fmt.Errorf("directly, it shows %s", cmp.Or(shown, "no defect"))
	}
	if isWeakTLS(defect) {
		c.offerAllBut(defect)
		_, err := twice(ctx, c.page)
		if err == nil || timedOut(err) {
			return nil, errors.New("directly, it does not refuse other TLS")
		}
	}
	v.Leaf = v.leaf().Raw
	return v, nil
}

// throughFirewall fails unless the page of the site's baseline arrives.
func (g publicGrader) throughFirewall(ctx context.Context, site badSite, s publicSite, base *visit) attempt {
	v, err := twice(ctx, func(ctx context.Context) (*visit, error) {
		v, err := site.prepare(g.clientFor(g.Client, s)).page(ctx)
		if err == nil && v.Marker != base.Marker {
			return nil, errors.New("status 200, without the site's page")
		}
		return v, err
	})
	if err != nil {
		return attempt{err: err}
	}
	v.Leaf = base.Leaf
	// A site may have several certificates.
	if g.Client.Classifier.Classify(v.PeerCertificates, v.host, "", v.leaf().NotBefore).Basis == probe.BasisPublicRoots {
		v.Leaf = v.leaf().Raw
	}
	return attempt{visit: v}
}

// page returns a public site's front page, with its digest as the marker. The query keeps caches out of it.
func (c *client) page(ctx context.Context) (*visit, error) {
	v := &visit{host: c.host}
	err := c.do(ctx, "/?"+c.run, fetch.Call{
		Header: http.Header{"Cache-Control": {"no-cache"}},
		Read: func(r *http.Response) (err error) {
			if r.StatusCode != http.StatusOK {
				return fmt.Errorf("status %d, without the site's page", r.StatusCode)
			}
			v.Marker, err = origin.Digest(io.LimitReader(r.Body, maxAnswer))
			return err
		},
	})
	if err != nil {
		return nil, err
	}
	v.ConnectionState = c.state
	return v, nil
}
