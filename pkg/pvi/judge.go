package pvi

import (
	"net/http"
	"slices"
	"strconv"
	"strings"

	"pure.example/pure/pkg/fetch"
	"pure.example/pure/pkg/record"
)

// Judge turns a visit to the record's URL into its baseline. With force, a URL behind a bot
// defence or a login wall keeps its verdict and reason, and is marked as not to be skipped.
func Judge(r *record.Record, v record.Visit, force bool) *record.PVI {
	p := &record.PVI{Verdict: record.VerdictSkip, Visit: v}
	switch f := v.Failure; {
	case f != nil:
		p.Verdict, p.Reason = judgeFailure(f)
		p.Detail = fetch.Describe(&v)
	case v.Page.Kind == "" && v.Status < http.StatusBadRequest:
		p.Verdict = engine(&v)
	case r.ObservedOrigin() && noPublicPage(&v):
		p.Verdict = record.VerdictOrigin
	case v.Page.Kind != "" && v.ProxyError == "":
		p.Reason, p.Detail = v.Page.Reason(), v.Page.Name
	case v.Status == http.StatusUnauthorized:
		p.Reason, p.Detail = record.ReasonLogin, strconv.Itoa(v.Status)
	default:
		p.Reason, p.Detail = record.ReasonStatus, strings.TrimSpace(strconv.Itoa(v.Status)+" "+v.ProxyError)
	}
	p.Forced = force && (p.Reason == record.ReasonWAF || p.Reason == record.ReasonLogin)
	return p
}

// engine returns the verdict for a visit that reached its page.
func engine(v *record.Visit) record.Verdict {
	switch {
	case v.Browser != nil:
		return v.Browser.Engine
	case needsBrowserTLS(v):
		return record.VerdictBrowser
	}
	return record.VerdictBoth
}

// needsBrowserTLS reports whether a chain verified only after a download, which k6 does not make.
func needsBrowserTLS(v *record.Visit) bool {
	return slices.ContainsFunc(v.Hops, func(h record.Hop) bool { return h.TLS != nil && h.TLS.Fetched })
}

// noPublicPage reports whether the site itself answers any client, only not with a page.
func noPublicPage(v *record.Visit) bool {
	return v.Status != http.StatusTooManyRequests && v.Status != http.StatusProxyAuthRequired && v.ProxyError == "" &&
		v.Browser == nil && !needsBrowserTLS(v) &&
		(v.Page.Kind == "" || v.Page.Kind == record.PageError ||
			v.Page.Kind == record.PageLogin && v.Status == http.StatusUnauthorized)
}

var transientKinds = []string{
	record.KindTimeout, record.KindReset, record.KindClosed, record.KindRefused, record.KindResolver, record.KindNetwork,
}

// transient reports whether a second try may end otherwise.
func transient(r *record.Record, res *fetch.Result) bool {
	if f := res.Failure; f != nil {
		proxyFailed := f.Kind == record.KindProxyRefused && res.Status >= http.StatusInternalServerError
		return f.Phase != record.PhaseRedirect && (proxyFailed || slices.Contains(transientKinds, f.Kind))
	}
	// A pause that the site asked for has had its second try.
	return res.Status >= http.StatusBadGateway && res.Status <= http.StatusGatewayTimeout &&
		res.Header.Get("Retry-After") == "" && !refusedAsBot(r, &res.Visit)
}

func judgeFailure(f *record.Failure) (record.Verdict, string) {
	switch reason := fetch.SafetyReason(f); {
	case reason != "":
		return record.VerdictSkip, reason
	case f.Kind == record.KindSinkhole:
		return record.VerdictSkip, record.ReasonBlocked
	case fetch.BrokeTLS(f):
		return record.VerdictSkip, record.ReasonTLS
	case f.Kind == record.KindRedirectLoop || f.Kind == record.KindBadRedirect:
		return record.VerdictSkip, record.ReasonStatus
	}
	return record.VerdictUnknown, record.ReasonUnreachable
}
