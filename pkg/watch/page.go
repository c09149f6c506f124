package watch

import (
	"context"
	"fmt"
	"net/http"

	"pure.example/pure/pkg/fetch"
	"pure.example/pure/pkg/normalize"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/waf"
)

const pageTries = 2

// AsksForPages reports whether a decrypted origin is asked for a page. A firewall forges a
// certificate for its own pages too, so a handshake alone cannot meet an expectation of active.
func (p *Prober) AsksForPages() bool { return p.Expect == record.ModeActive }

// checkPage turns an active verdict offline if the firewall answers in place of the site.
func (p *Prober) checkPage(
	ctx context.Context, r *record.Record, t target, d *record.Decrypt, seen *portalDetector,
) error {
	if !p.AsksForPages() || d.Mode != record.ModeActive || d.Failure != nil {
		return nil
	}
	var evidence string
	for range pageTries {
		v, compared, err := p.page(ctx, r, t)
		if err != nil {
			return err
		}
		evidence = p.firewallPageEvidence(r, v, compared)
		if evidence == "" {
			seen.add(t.Host, v, compared)
			return nil
		}
	}
	turnOffline(d, evidence)
	return nil
}

func turnOffline(d *record.Decrypt, evidence string) {
	d.Mode, d.Basis, d.Samples.Offline = record.ModeOffline, fetch.KindErrorPage, d.Samples.Offline+1
	d.Failure = &record.Failure{Kind: fetch.KindErrorPage, Phase: record.PhaseResponse, Detail: evidence}
}

// page visits the record's URL under all safety rules. Where that gets no answer from the origin, as
// with a URL that is unsafe or a chain that does not verify, it asks for the origin's root.
// Compared is set if the visit can be compared with a baseline.
func (p *Prober) page(ctx context.Context, r *record.Record, t target) (v *record.Visit, compared bool, err error) {
	req := fetch.Request{Depth: fetch.DepthFetch, Fresh: true, Baseline: t.baseline}
	if !p.Own {
		res, err := p.Guarded.Visit(ctx, req.For(r))
		if err != nil {
			return nil, false, err
		}
		asked, _ := normalize.Parse(r.URL) // a record's URL has been parsed before
		if answeredBy(&res.Visit, t.Host) || !p.Guarded.MayRequest(asked, t.URL) {
			return &res.Visit, t.baseline != nil && t.baseline.Status != 0 && t.baseline.Browser == nil, nil
		}
	}
	res, err := p.Client.FrontPage(ctx, t.URL)
	if err != nil {
		return nil, false, err
	}
	if res.Page.Kind != "" || !waf.Redirects(res.Status, res.Header) {
		return &res.Visit, false, nil
	}
	next, err := normalize.Resolve(t.URL, res.Header.Get("Location"))
	if err != nil {
		return &res.Visit, false, nil //nolint:nilerr // a redirect that leads nowhere is the answer
	}
	req.URL, req.Opaque = next.String(), true
	rest, err := p.Guarded.Visit(ctx, req)
	if err != nil {
		return nil, false, err
	}
	rest.Hops = append(res.Hops, rest.Hops...)
	return &rest.Visit, false, nil
}

func answeredBy(v *record.Visit, host string) bool {
	for _, hop := range v.Hops {
		if hop.Host == host && hop.TLS != nil && hop.Status != 0 {
			return true
		}
	}
	return false
}

// firewallPageEvidence says what shows that an answer is not the site's own, or returns "".
func (p *Prober) firewallPageEvidence(r *record.Record, v *record.Visit, compared bool) string {
	const unlessOwn = "; if that is the site's own, give records with a baseline from pure pvi"
	first, last := v.Hops[0], v.LastHop()
	switch f := v.Failure; {
	case f != nil && len(v.Hops) > 1 && isKnownRedirect(r, first.Host, last.Host):
		return "" // the site has sent its own redirect
	case f != nil && p.Own && len(v.Hops) == 1 && f.Phase == record.PhaseResponse && f.Kind != record.KindReset:
		return "" // the operator's target may speak no HTTP
	case f != nil:
		return "no page came: " + fetch.Describe(v)
	case compared:
		if judged, _ := p.Compare(r, *v); judged.Outcome != record.OutcomeOK {
			return judged.Evidence
		}
	case v.ProxyError != "":
		return fmt.Sprintf("%d with the proxy's error %s", v.Status, v.ProxyError)
	case v.Page.Kind == record.PageFilterBlock, v.Page.Kind == record.PageProxyError:
		return fmt.Sprintf("%d with a %s page (%s)", v.Status, v.Page.Kind, v.Page.Name)
	case v.Page.BotDefence(), v.Status == http.StatusUnauthorized:
	case v.Page.Kind == record.PageLogin:
		return "a sign-in page at " + last.Host + unlessOwn
	case v.Status == http.StatusForbidden, v.Status == http.StatusProxyAuthRequired,
		v.Status == http.StatusUnavailableForLegalReasons, v.Status >= http.StatusInternalServerError:
		return fmt.Sprintf("status %d%s", v.Status, unlessOwn)
	}
	return ""
}

// isKnownRedirect reports whether a redirect stays on its site, or goes where the baseline went.
func isKnownRedirect(r *record.Record, from, to string) bool {
	if r.PVI != nil {
		for _, hop := range r.PVI.Hops {
			if hop.Host == to {
				return true
			}
		}
	}
	return normalize.Site(from) == normalize.Site(to)
}
