package check

import (
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/result"
)

var proxyAvoided = Check{
	ID: "proxy-avoided", Severity: result.SeverityWarn,
	Wording: Wording{
		"The proxy is not used for %s.",
		"if it should be, correct the PAC file or the list of exceptions; an inline firewall may still see the traffic",
	},
	Judge: func(p record.Pair) []record.Finding {
		for _, hop := range p.Firewall.Hops {
			if hop.Route == record.RouteDirect {
				return []record.Finding{{Evidence: "the route to " + hop.Host + " is DIRECT"}}
			}
		}
		return nil
	},
}
