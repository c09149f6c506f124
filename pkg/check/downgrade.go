package check

import (
	"slices"
	"strings"

	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/result"
)

// The causes of a downgrade. Scripts match on these words.
const (
	lostHTTP2        = "http2"
	lowerTLS         = "tls-version"
	lostPostQuantum  = "post-quantum"
	lostHTTP3        = "http3-blocked"
	undecryptedHTTP3 = "http3-undecrypted"
)

var downgrade = Check{
	ID: "downgrade", Severity: result.SeverityWarn, Change: record.ChangeDowngraded,
	Wording: Wording{
		"The firewall downgrades the protocol for %s.",
		"turn the protocol on in the firewall's decryption profile, if it has it",
	},
	ByCause: map[string]Wording{
		undecryptedHTTP3: {"HTTP/3 passes undecrypted for %s.", "block UDP port 443, so that browsers fall back to TCP"},
		lostHTTP3:        {"The firewall stops HTTP/3 for %s.", "nothing, if that is meant: browsers fall back to TCP"},
	},
	Measure: func(p record.Pair) { p.Firewall.Downgrades = downgrades(p.Baseline, &p.Firewall.Visit) },
	Judge: func(p record.Pair) (found []record.Finding) {
		for _, name := range p.Firewall.Downgrades {
			found = append(found, record.Finding{Cause: name, Evidence: downgradeEvidence[name]})
		}
		return found
	},
}

var downgradeEvidence = map[string]string{
	lostHTTP2:        "HTTP/2 became HTTP/1.1",
	lowerTLS:         "the TLS version is lower than in the baseline",
	lostPostQuantum:  "the key exchange is no longer post-quantum",
	lostHTTP3:        "HTTP/3 worked in the baseline, and now fails",
	undecryptedHTTP3: "HTTP/3 passes undecrypted, while TCP is decrypted",
}

// downgrades compares each hop with the baseline's to the same origin.
func downgrades(base, v *record.Visit) []string {
	var found []string
	note := func(name string, is bool) {
		if is && !slices.Contains(found, name) {
			found = append(found, name)
		}
	}
	for _, hop := range v.Hops {
		if before := base.HopTo(hop.Host); before != nil && before.TLS != nil && hop.TLS != nil {
			note(lostHTTP2, before.Protocol == "h2" && hop.Protocol == "http/1.1")
			note(lowerTLS, hop.TLS.Version < before.TLS.Version)
			note(lostPostQuantum, postQuantum(before.TLS) && !postQuantum(hop.TLS))
		}
	}
	if h3, tcp := v.HTTP3, v.LastHop().TLS; h3 != nil {
		note(lostHTTP3, h3.State == record.HTTP3Failed && base.WorksOverQUIC())
		note(undecryptedHTTP3, h3.State == record.HTTP3Works && h3.Decrypt == record.ModeBypass &&
			tcp != nil && tcp.Decrypt == record.ModeActive)
	}
	return found
}

func postQuantum(t *record.TLS) bool { return strings.Contains(t.KeyExchange, "MLKEM") }
