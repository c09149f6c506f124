package cause

import (
	"net/http"

	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/waf"
)

// Portal is a sign-in to the network that stands in for the site.
var Portal = Cause{
	ID: "portal", ShowsFirewall: true,
	Remedy: "a sign-in or captive portal answered: sign in to it, or exempt this machine from it, and test again",
	Match: func(p record.Pair) bool {
		v := &p.Firewall.Visit
		if waf.IsPortal(v.Page) {
			return true
		}
		if p.Firewall.Outcome != record.OutcomeChanged || len(v.Hops) == 0 || waf.FromSite(v) ||
			waf.SameServer(p.Baseline, v) {
			return false
		}
		// Under the site's own key, only the site can have sent the redirect.
		first, kind := v.Hops[0].TLS, failure(p).Kind
		return (first == nil || first.Decrypt != record.ModeBypass) &&
			(v.Page.Kind == record.PageLogin || kind == record.KindAddress || kind == record.KindInternal)
	},
}

// Policy is a block that the firewall makes on purpose.
var Policy = Cause{
	ID: "policy", ShowsFirewall: true,
	Remedy: "allow the URL on the firewall or, if the block is meant, add an expect rule with outcome: blocked",
	Match:  func(p record.Pair) bool { return p.Firewall.Outcome == record.OutcomeBlocked },
}

var botDefence = Cause{
	ID: "bot-defence",
	Remedy: "the site, not the firewall, turns the client away, perhaps for the firewall's address or handshake: " +
		"leave the URL out",
	Match: func(p record.Pair) bool { return p.Firewall.Page.BotDefence() },
}

// Site is an answer or a failure that is the site's own.
var Site = Cause{
	ID:     "site",
	Remedy: "the site has changed since the baseline, or treats the firewall's address differently: run pvi again",
	Match: func(p record.Pair) bool {
		v := &p.Firewall.Visit
		if p.Firewall.Outcome == record.OutcomeChanged {
			return waf.FromSite(v) || v.Status >= http.StatusBadRequest && waf.SameServer(p.Baseline, v)
		}
		return failure(p).Kind == record.KindRateLimited || v.Failure == nil && !v.ProxyAnswered()
	},
}

// Content is another page, whose author is unknown.
var Content = Cause{
	ID: "content",
	Remedy: "compare the two pages; if this one is a block page, add it to waf.signature_files, " +
		"and otherwise run pvi again",
	Match: func(p record.Pair) bool { return p.Firewall.Outcome == record.OutcomeChanged },
}
