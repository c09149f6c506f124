package watch

import (
	"cmp"
	"slices"

	"pure.example/pure/pkg/record"
)

// watchedOrigin is an origin that a Test samples.
type watchedOrigin struct {
	target
	want     record.Mode // empty until something says what it should be
	recorded bool        // pvp has recorded want
	category string
	offline  bool // its last check completed no handshake
	gaps     gaps
}

// Add makes the origins of a record candidates for sampling.
func (t *Test) Add(r *record.Record) {
	for _, origin := range targetsOf(r) {
		o := t.byOrigin[origin.HostPort()]
		if o == nil {
			o = &watchedOrigin{target: origin.withLeafKeyOnly(), want: t.Rules.Decrypt(r, origin.Host), category: r.Category}
			t.byOrigin[origin.HostPort()], t.origins = o, append(t.origins, o)
		}
		switch mode := recordedMode(r, origin); {
		case mode == "":
		case o.recorded && mode != o.want: // pvp saw two modes, so neither one can be required
			o.want = t.Expect
		default:
			o.want, o.recorded = mode, true
		}
	}
}

// withLeafKeyOnly drops all of the baseline but its certificate's key, to save memory on a plan with many
// hosts.
func (t target) withLeafKeyOnly() target {
	if t.baseline != nil {
		for _, hop := range t.baseline.Hops {
			if hop.Host == t.Host && hop.TLS != nil {
				return target{t.URL, &record.Visit{Hops: []record.Hop{{Host: t.Host, TLS: &record.TLS{LeafKey: hop.TLS.LeafKey}}}}}
			}
		}
	}
	return target{URL: t.URL}
}

func recordedMode(r *record.Record, t target) record.Mode {
	if r.PVP == nil {
		return ""
	}
	for _, hop := range r.PVP.Hops {
		if hop.Host == t.Host && hop.TLS != nil && hop.TLS.Decrypt != record.ModeOffline {
			return hop.TLS.Decrypt
		}
	}
	if t.Host == r.Host && len(r.PVP.Hops) == 0 {
		return r.PVP.Decrypt
	}
	return ""
}

// choose picks up to n origins. Policies go by category, so it takes one of each category and
// mode in turn, those in the expected mode first, and within each keeps to the plan's order.
func choose(all []*watchedOrigin, n int, expected record.Mode) []*watchedOrigin {
	type kind struct {
		category string
		want     record.Mode
	}
	seen, round := map[kind]int{}, map[*watchedOrigin]int{}
	for _, o := range all {
		k := kind{o.category, o.want}
		round[o] = 2 * seen[k]
		if o.want != expected {
			round[o]++
		}
		seen[k]++
	}
	slices.SortStableFunc(all, func(a, b *watchedOrigin) int { return cmp.Compare(round[a], round[b]) })
	return slices.Clone(all[:min(len(all), n)])
}
