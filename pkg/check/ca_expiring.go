package check

import (
	"fmt"
	"time"

	"pure.example/pure/pkg/probe"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/result"
)

var caExpiring = Check{
	ID: "ca-expiring", Severity: result.SeverityWarn, TakesOver: true,
	Wording: Wording{"The firewall's CA expires within 90 days, which will break %s.", newCA},
	ByCause: map[string]Wording{"expired": {"The firewall's CA has expired, which breaks %s.", newCA}},
	Applies: isForged,
	Judge: func(p record.Pair) []record.Finding {
		for _, hop := range p.Firewall.Hops {
			switch t := hop.TLS; {
			case hasFlaw(hop, probe.FlawCAExpired):
				evidence := fmt.Sprintf("the CA %s expired on %s", t.Issuer, t.CANotAfter.Format(time.DateOnly))
				return []record.Finding{{Severity: result.SeverityFail, Cause: "expired", Evidence: evidence}}
			case hasFlaw(hop, probe.FlawCAExpiring):
				return []record.Finding{{Evidence: fmt.Sprintf("the CA %s expires on %s; that breaks %s",
					t.Issuer, t.CANotAfter.Format(time.DateOnly), allClients)}}
			}
		}
		return nil
	},
}

const newCA = "issue a new CA, give it to every client, and then make the firewall sign with it"
