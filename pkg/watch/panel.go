package watch

import (
	"cmp"
	"slices"

	"pure.example/pure/pkg/record"
)

// member is an origin of a test.
type member struct {
	target
	want     record.Mode // empty until something says what it should be
	recorded bool        // by pvp
	category string
	silent   bool // its last check completed no handshake
	gaps     gaps
}

// Add offers the origins of a record that the test will request.
func (t *Test) Add(r *record.Record) {
	for _, origin := range targetsOf(r) {
		m := t.byOrigin[origin.HostPort()]
		if m == nil {
			m = &member{target: origin.alone(), want: t.Rules.Decrypt(r, origin.Host), category: r.Category}
			t.byOrigin[origin.HostPort()], t.panel = m, append(t.panel, m)
		}
		switch mode := recordedMode(r, origin); {
		case mode == "":
		case m.recorded && mode != m.want: // a bypass of some connections is no mode to keep
			m.want = t.Expect
		default:
			m.want, m.recorded = mode, true
		}
	}
}

// alone keeps only the key of the baseline, since a plan may have many hosts.
func (t target) alone() target {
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
func choose(all []*member, n int, expected record.Mode) []*member {
	type kind struct {
		category string
		want     record.Mode
	}
	seen, turn := map[kind]int{}, map[*member]int{}
	for _, m := range all {
		k := kind{m.category, m.want}
		if turn[m] = 2 * seen[k]; m.want != expected {
			turn[m]++
		}
		seen[k]++
	}
	slices.SortStableFunc(all, func(a, b *member) int { return cmp.Compare(turn[a], turn[b]) })
	return slices.Clone(all[:min(len(all), n)])
}
