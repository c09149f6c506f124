package cause

import (
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/waf"
)

var dnsBlock = Cause{
	ID: "dns-block", ShowsFirewall: true,
	Remedy: "a DNS filter blocks the name, so no decryption setting helps: allow it there or, if the block is meant, " +
		"add an expect rule with outcome: blocked",
	Match: func(p record.Pair) bool {
		kind := failure(p).Kind
		return kind == record.KindSinkhole || kind == record.KindAddress && p.Firewall.Outcome == record.OutcomeBlocked
	},
}

var dns = Cause{
	ID:     "dns",
	Remedy: "check the resolver on the firewall's path, and its DNS filter",
	Match:  func(p record.Pair) bool { return failure(p).Phase == record.PhaseDNS || shows(p, waf.SignDNSFailed) },
}

var dropped = Cause{
	ID:     "dropped",
	Remedy: "nothing came back: look in the firewall's log for a rule that drops the traffic",
	Match:  func(p record.Pair) bool { return failure(p).Kind == record.KindTimeout },
}

var noConnection = Cause{
	ID: "no-connection",
	Remedy: "the site could not be reached: check the firewall's route to it, " +
		"and run pvi again to see whether it is down",
	Match: func(record.Pair) bool { return true },
}
