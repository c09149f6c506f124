package check

import (
	"fmt"
	"math"

	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/result"
)

var latency = Check{
	ID: "slow", Severity: result.SeverityWarn,
	Wording: Wording{
		"The firewall adds 100 ms or more to %s.",
		"check the firewall's load, and what it looks up before it lets a request pass",
	},
	Measure: func(p record.Pair) { p.Firewall.DeltaMS = addedMS(p.Baseline, &p.Firewall.Visit) },
	Judge: func(p record.Pair) []record.Finding {
		added := p.Firewall.DeltaMS
		if added == nil || *added < record.SlowMS || p.Firewall.Cached {
			return nil
		}
		return []record.Finding{{Evidence: fmt.Sprintf("%+.0f ms against the baseline", *added)}}
	},
}

// addedMS compares the same hosts, each from the start of its connection to its
// first byte. DNS is left out, as it is cached, and so is the body, whose size may differ.
// Of a browser's visit only the first hop is timed.
func addedMS(base, v *record.Visit) *float64 {
	if !base.Answered() || len(base.Hops) == 0 || len(v.Hops) == 0 ||
		len(base.Hops) != len(v.Hops) && v.Browser == nil {
		return nil
	}
	hops := v.Hops
	if v.Browser != nil {
		hops = hops[:1]
	}
	var sum float64
	for i, hop := range hops {
		now, before := hop.Timing, base.Hops[i].Timing
		if now == nil || before == nil || hop.Host != base.Hops[i].Host {
			return nil
		}
		sum += now.Connect + now.TLS + now.FirstByte - before.Connect - before.TLS - before.FirstByte
	}
	return new(math.Round(sum*10) / 10)
}
