package check

import (
	"strings"

	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/result"
	"pure.example/pure/pkg/waf"
)

var cache = Check{
	ID: "cached", Severity: result.SeverityNote, Unlisted: true,
	Wording: Wording{
		"A cache answered for %s.",
		"leave these URLs out of a load test, as their load would not be inspected",
	},
	Measure: func(p record.Pair) { p.Firewall.Cached = cached(p) },
	Judge: func(p record.Pair) []record.Finding {
		if !p.Firewall.Cached {
			return nil
		}
		return []record.Finding{{Evidence: "a cache on the firewall's path answered"}}
	},
}

// cached reports whether a cache on the firewall's path answered. A CDN's hit is beyond the
// firewall, which sees all of it.
func cached(p record.Pair) bool {
	base, v := p.Baseline, p.Firewall
	if t := v.LastHop().TLS; t != nil && t.Decrypt == record.ModeBypass {
		return false
	}
	own := waf.ViaAdded(p)
	if n := len(v.Caches); n > 0 {
		state, name, _ := strings.Cut(v.Caches[n-1], " ")
		if name != "" && own && strings.Contains(v.LastVia(), name) || base.Answered() && len(base.Caches) == 0 {
			return state == "hit"
		}
	}
	return own && v.Aged && base.Answered() && !base.Aged && len(base.Caches) == 0
}
