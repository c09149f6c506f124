package cause

import (
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/waf"
)

var policy = Cause{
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
			return waf.FromSite(v)
		}
		return failure(p).Kind == record.KindRateLimited || v.Failure == nil && !v.ProxyAnswered()
	},
}

var content = Cause{
	ID: "content",
	Remedy: "compare the two pages; if this one is a block page, add it to waf.signature_files, " +
		"and otherwise run pvi again",
	Match: func(p record.Pair) bool { return p.Firewall.Outcome == record.OutcomeChanged },
}
