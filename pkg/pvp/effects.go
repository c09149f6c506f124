package pvp

import (
	"math"
	"slices"
	"strings"

	"pure.example/pure/pkg/record"
)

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
			note(record.DowngradeHTTP2, before.Protocol == "h2" && hop.Protocol == "http/1.1")
			note(record.DowngradeTLS, hop.TLS.Version < before.TLS.Version)
			note(record.DowngradePostQuantum, strings.Contains(before.TLS.KeyExchange, "MLKEM") && !strings.Contains(hop.TLS.KeyExchange, "MLKEM"))
		}
	}
	if h3, tcp := v.HTTP3, v.LastHop().TLS; h3 != nil {
		note(record.DowngradeHTTP3, h3.State == record.HTTP3Failed && worksOverQUIC(base))
		note(record.DowngradeHTTP3Open, h3.State == record.HTTP3Works && h3.Decrypt == record.ModeBypass && tcp != nil && tcp.Decrypt == record.ModeActive)
	}
	return found
}

func worksOverQUIC(v *record.Visit) bool {
	return v != nil && v.HTTP3 != nil && v.HTTP3.State == record.HTTP3Works
}

// cached reports whether a cache on the firewall's path answered. A CDN's hit is beyond the
// firewall, which sees all of it.
func cached(base, v *record.Visit) bool {
	if t := v.LastHop().TLS; t != nil && t.Decrypt == record.ModeBypass {
		return false
	}
	own := v.ViaAdded(base)
	if n := len(v.Caches); n > 0 {
		state, name, _ := strings.Cut(v.Caches[n-1], " ")
		if name != "" && own && strings.Contains(v.LastVia(), name) || base.Answered() && len(base.Caches) == 0 {
			return state == "hit"
		}
	}
	return own && v.Aged && base.Answered() && !base.Aged && len(base.Caches) == 0
}

// delta compares like with like: the same hosts, each from the start of its connection to its
// first byte. DNS is left out, as it is cached, and so is the body, whose size may differ.
// Of a browser's visit only the first hop is timed.
func delta(base, v *record.Visit) *float64 {
	if !base.Answered() || len(base.Hops) == 0 || len(v.Hops) == 0 || len(base.Hops) != len(v.Hops) && v.Browser == nil {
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
