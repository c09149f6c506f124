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

// Add makes the origins of a record candidates for round.
func (t *Test) Add(r *record.Record) {
	for _, origin := range targetsOf(r) {
		m := t.byOrigin[origin.HostPort()]
		if m == nil {
			m = &watchedOrigin{target: origin.withLeafKeyOnly(), want: t.Rules.Decrypt(r, origin.Host), category: r.Category}
			t.byOrigin[origin.HostPort()], t.origins = m, append(t.origins, m)
		}
		switch mode := recordedMode(r, origin); {
		case mode == "":
		case m.recorded && mode != m.want: // pvp saw two modes, so neither one can be required
			m.want = t.Expect
		default:
			m.want, m.recorded = mode, true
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

// choose picks up to n members. Policies go by category, so it takes one of each category and
// mode in turn, those in the expected mode first, and within each keeps to the plan's order.
func choose(all []*watchedOrigin, n int, expected record.Mode) []*watchedOrigin {
	type kind struct {
		category string
		want     record.Mode
	}
	seen, round := map[kind]int{}, map[*watchedOrigin]int{}
	for _, m := range all {
		k := kind{m.category, m.want}
		round[m] = 2 * seen[k]
		if m.want != expected {
			round[m]++
		}
		seen[k]++
	}
	slices.SortStableFunc(all, func(a, b *watchedOrigin) int { return cmp.Compare(round[a], round[b]) })
	return slices.Clone(all[:min(len(all), n)])
}
