package pvp

import (
	"cmp"
	"fmt"
	"net/http"
	"net/netip"
	"slices"
	"strings"

	"pure.example/pure/pkg/cause"
	"pure.example/pure/pkg/check"
	"pure.example/pure/pkg/fetch"
	"pure.example/pure/pkg/netpath"
	"pure.example/pure/pkg/normalize"
	"pure.example/pure/pkg/probe"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/waf"
)

// judgement is an outcome, the skip reason that goes with it, and why.
type judgement struct {
	outcome          record.Outcome
	reason, evidence string
}

func found(outcome record.Outcome, format string, args ...any) judgement {
	f := judgement{outcome: outcome, reason: string(outcome), evidence: fmt.Sprintf(format, args...)}
	if outcome == record.OutcomeTLSError {
		f.reason = record.ReasonTLS
	}
	return f
}

// Judge compares a visit through the firewall with the record's baseline, if it has one.
// reason is the skip reason, and empty where the outcome is ok.
func Judge(r *record.Record, v record.Visit) (p *record.PVP, reason string) {
	base := r.Baseline()
	f := judgement{outcome: record.OutcomeOK}
	switch {
	case check.Explains(base, &v):
	case v.Failure != nil:
		f = judgeFailure(base, &v)
	default:
		f = cmp.Or(judgeAnswer(r, base, &v), f)
	}
	p = &record.PVP{Outcome: f.outcome, Evidence: f.evidence, Visit: v}
	// What a safety rule kept us from asking says nothing about the firewall. Nor does a failure of
	// our own path, or a site's own refusal that there is no baseline for.
	stopped := v.Failure != nil && (f.reason == fetch.SafetyReason(v.Failure) || fetch.OwnPathFailed(v.Failure))
	signIn := isSitePage(v.Page) || v.Status == http.StatusNetworkAuthenticationRequired
	p.Issue = f.outcome != record.OutcomeOK && !stopped && (base.Answered() || !signIn)
	p.Decrypt, p.Basis = decryptMode(v.Hops)
	pair := record.Pair{Baseline: base, Firewall: p}
	if f.outcome == record.OutcomeOK {
		check.Measure(pair)
	} else if p.Issue {
		cause.Of(pair).Set(p)
	}
	if r.Skip == nil && base.DemandsClientCert() && p.Outcome == record.OutcomeOK { // an origin with no public page
		judgeClientCert(base, p)
		p.TestOnly, p.Issue = false, p.Outcome != record.OutcomeOK
		if p.Issue {
			f.reason = record.ReasonTLS
		}
	}
	if cause.ByID(p.Cause).Exclude && p.Outcome == record.OutcomeUnreachable {
		p.Outcome, f.reason = record.OutcomeTLSError, record.ReasonTLS
	}
	if r.Skip != nil && (neverAllowed(r) || r.Skip.By == record.StagePVI && base != nil) {
		judgeSkipped(r, p)
	}
	return p, f.reason
}

// isSitePage reports whether a page is one that a site shows, and no firewall.
func isSitePage(p record.Page) bool {
	return p.BotDefence() || p.Kind == record.PageLogin || p.Kind == record.PageParked
}

func judgeFailure(base, v *record.Visit) judgement {
	f, text := v.Failure, fetch.Describe(v)
	last := v.LastHop()
	before := base.HopTo(last.Host)
	// A plain close after the request is no sign: a proxy passes on the site's own that way.
	cut := f.Phase == record.PhaseTLS && (f.Kind == record.KindReset || f.Kind == record.KindClosed) ||
		f.Phase == record.PhaseResponse && f.Kind == record.KindReset && base.Answered()
	switch reason := fetch.SafetyReason(f); {
	case reason == record.ReasonPersona:
		return judgement{record.OutcomeUnreachable, reason, text}
	case f.Kind == record.KindSinkhole:
		return found(record.OutcomeBlocked, "%s: %s", last.Host, f.Detail)
	case len(v.Hops) > 1 && base.Answered() && before == nil:
		return found(record.OutcomeChanged, "%s, where the baseline did not go", text)
	case reason == record.ReasonAddress && before != nil && isPublic(before.Address):
		return found(record.OutcomeBlocked, "a DNS sinkhole: %s, where the baseline had %s", text, before.Address)
	case reason != "":
		return judgement{record.OutcomeUnreachable, reason, text}
	case f.Kind == record.KindProxyRefused:
		return judgeRefusal(v, strings.TrimSpace(f.Detail+" "+v.ProxyError))
	case (cut || f.AccessDenied()) && before != nil:
		return found(record.OutcomeBlocked, "%s, where the baseline got through", text)
	case f.Kind == record.KindCertUntrusted && last.TLS != nil && probe.Untrusted(last.TLS.Basis):
		return found(record.OutcomeTLSError, "the firewall distrusts the certificate of %s, and signed as %s", last.Host,
			last.TLS.Issuer)
	case f.Kind == record.KindCertUntrusted && last.TLS != nil:
		return found(record.OutcomeTLSError, "%s: no known CA vouches for %s", text, last.TLS.Issuer)
	case fetch.BrokeTLS(f):
		return found(record.OutcomeTLSError, "%s", text)
	case f.Phase == record.PhaseRedirect && f.Kind != record.KindTimeout && base.Answered():
		return found(record.OutcomeChanged, "%s", text)
	}
	return found(record.OutcomeUnreachable, "%s", text)
}

// judgeRefusal tells a proxy's policy from its own trouble in reaching the site.
func judgeRefusal(v *record.Visit, evidence string) judgement {
	outcome := record.OutcomeUnreachable
	switch {
	case waf.Shows(v, waf.SignSiteHungUp):
	case waf.Shows(v, waf.SignTLSFailed):
		outcome = record.OutcomeTLSError
	case v.ProxyError == "" && v.Page.Kind == record.PageProxyError: // some give errors the status 200
	case waf.Shows(v, waf.SignDenied), v.Status < http.StatusInternalServerError:
		outcome = record.OutcomeBlocked
	}
	return found(outcome, "%s", evidence)
}

// judgeAnswer returns no outcome where the answer is as it should be.
func judgeAnswer(r *record.Record, base, v *record.Visit) judgement {
	denied := waf.Denies(v.Status)
	page := v.Page // if it is new
	if base != nil && (base.Page == page || base.Page.BotDefence() && page.BotDefence()) {
		page = record.Page{}
	}
	switch {
	// Some sites stand behind a proxy of their own.
	case v.ProxyError != "" && (base == nil || base.ProxyError != v.ProxyError):
		evidence := fmt.Sprintf("%d with %s %s %s", v.Status, waf.ErrorHeader(v), v.ProxyError, v.ProxyDetail)
		return judgeRefusal(v, strings.TrimSpace(evidence))
	case page.Kind == record.PageFilterBlock:
		return found(record.OutcomeBlocked, "%d with a known block page (%s)", v.Status, page.Name)
	case page.Kind == record.PageProxyError:
		evidence := fmt.Sprintf("%d with a proxy's error page (%s): %s", v.Status, page.Name, v.ProxyDetail)
		return judgeRefusal(v, strings.TrimSuffix(evidence, ": "))
	case isSitePage(page) && !base.Answered() && (v.Status != http.StatusUnauthorized || !r.ObservedOrigin()):
		return judgement{
			record.OutcomeUnreachable,
			page.Reason(),
			fmt.Sprintf("%d with the site's %s page (%s)", v.Status, page.Kind, page.Name),
		}
	case page.Kind != "" && base.Answered() && (page.BotDefence() || !denied):
		return found(record.OutcomeChanged, "%d with a page that the baseline did not meet: %s (%s)%s", v.Status, page.Kind,
			page.Name, missedHosts(base, v))
	case denied && (waf.FromSite(v) || waf.SameServer(base, v)) && base.Answered() && v.Status != base.Status:
		return found(record.OutcomeChanged, "%d from the site itself, where the baseline had %d", v.Status, base.Status)
	case !base.Answered() && denied && !waf.FromSite(v):
		return found(record.OutcomeBlocked, "%d, with no baseline to tell the firewall's refusal from the site's", v.Status)
	case !base.Answered() && v.Status >= http.StatusBadRequest &&
		(v.Status >= http.StatusInternalServerError || !r.ObservedOrigin()):
		return judgement{
			record.OutcomeUnreachable,
			record.ReasonStatus,
			fmt.Sprintf("%d, with no baseline to compare with", v.Status),
		}
	case !base.Answered():
		return judgement{}
	case denied && v.Status != base.Status:
		return found(record.OutcomeBlocked, "%s", otherStatus(base, v))
	case v.Status/100 != base.Status/100:
		return found(record.OutcomeChanged, "%s", otherStatus(base, v))
	case finalHost(v) != finalHost(base):
		return found(record.OutcomeChanged, "it ends at %s, the baseline at %s", finalHost(v), finalHost(base))
	case base.RedirectHost != "" && normalize.Site(v.RedirectHost) != normalize.Site(base.RedirectHost):
		return found(record.OutcomeChanged, "it redirects to %q, the baseline to %q", v.RedirectHost, base.RedirectHost)
	}
	if difference := otherPage(base, v); difference != "" {
		return found(record.OutcomeChanged, "%s", difference)
	}
	return judgement{}
}

func otherStatus(base, v *record.Visit) string {
	return fmt.Sprintf("%d where the baseline had %d", v.Status, base.Status)
}

const maxNamed = 5 // hosts in one line

// missedHosts names the hosts that the baseline's browser reached and this one did not: the firewall
// may block what a challenge needs.
func missedHosts(base, v *record.Visit) string {
	if base.Browser == nil || v.Browser == nil {
		return ""
	}
	hosts := slices.DeleteFunc(slices.Clone(base.Browser.Hosts),
		func(host string) bool { return slices.Contains(v.Browser.Hosts, host) })
	if len(hosts) == 0 {
		return ""
	}
	return "; the browser did not reach " + strings.Join(hosts[:min(len(hosts), maxNamed)], ", ")
}

func finalHost(v *record.Visit) string { return v.LastHop().Host }

func isPublic(address string) bool {
	addr, err := netip.ParseAddr(address)
	return err == nil && netpath.Policy{}.Judge(addr) == netpath.Public
}

// decryptMode joins the verdicts of the hops that use TLS.
func decryptMode(hops []record.Hop) (record.Mode, string) {
	var modes []record.Mode
	var bases []string
	for _, hop := range hops {
		if hop.TLS != nil && hop.TLS.Decrypt != record.ModeOffline {
			modes = append(modes, hop.TLS.Decrypt)
			if !slices.Contains(bases, hop.TLS.Basis) {
				bases = append(bases, hop.TLS.Basis)
			}
		}
	}
	switch {
	case len(modes) > 0:
		return probe.Combine(modes...), strings.Join(bases, ",")
	case slices.ContainsFunc(hops, func(h record.Hop) bool { return isSecure(h.URL) }):
		return record.ModeOffline, probe.BasisNoHandshake
	}
	return "", ""
}

func isSecure(url string) bool {
	return strings.HasPrefix(url, "https:") || strings.HasPrefix(url, "wss:")
}
