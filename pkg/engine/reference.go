package engine

import (
	"math"
	"slices"
	"strings"
	"time"

	"pure.example/pure/pkg/plan"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/stats"
)

// mixSize is the size of the weighted sample from which the expected 95th percentile is taken.
const mixSize = 100_000

// Reference is what a load is compared with: its plans, and the timings and certificates in its records.
type Reference struct {
	thresholds plan.Thresholds
	planned    bool
	duration   time.Duration // of the longest plan
	slot       time.Duration // between two of that plan's visits
	visits     int64

	requests    []timedRequest
	issuers     []string // of the firewall's certificates
	decrypted   map[string]bool
	undecrypted map[string]bool // the hosts that may show a certificate of their own
}

type timedRequest struct{ ms, weight float64 }

// NewReference takes the strictest thresholds of the plans. Records with no plan get fallback.
func NewReference(plans []*plan.Folder, fallback plan.Thresholds) *Reference {
	ref := &Reference{thresholds: fallback, decrypted: map[string]bool{}, undecrypted: map[string]bool{}}
	for _, p := range plans {
		own := p.ThresholdsOrDefaults()
		if !ref.planned {
			ref.thresholds, ref.planned = own, true
		}
		ref.thresholds.MaxFailed = min(ref.thresholds.MaxFailed, own.MaxFailed)
		ref.thresholds.MaxSlowdownMS = min(ref.thresholds.MaxSlowdownMS, own.MaxSlowdownMS)
		if duration := time.Duration(p.Load.Seconds) * time.Second; duration > ref.duration {
			ref.duration, ref.visits = duration, p.Load.Visits
			ref.slot = duration / time.Duration(max(p.Load.Visits, 1))
		}
	}
	return ref
}

// Add takes in a record that the load will request.
func (ref *Reference) Add(r *record.Record) {
	ref.addIssuers(r)
	visits := r.Visits()
	if len(visits) == 0 {
		return
	}
	weight := float64(max(r.Hits, 1))
	if r.Plan != nil {
		weight = r.Plan.Weight
	}
	for _, hop := range visits[len(visits)-1].Hops {
		if t := hop.Timing; t != nil && hop.Status != 0 {
			ref.requests = append(ref.requests, timedRequest{t.DNS + t.Connect + t.TLS + t.FirstByte + t.Body, weight})
		}
	}
}

func (ref *Reference) addIssuers(r *record.Record) {
	var hops []record.Hop
	if r.PVP != nil {
		hops = r.PVP.Hops
	}
	for _, host := range r.Hosts() {
		if !slices.ContainsFunc(hops, func(hop record.Hop) bool { return hop.Host == host }) {
			ref.undecrypted[host] = true
		}
	}
	for _, hop := range hops {
		switch {
		case hop.TLS == nil:
		case hop.TLS.Decrypt != record.ModeActive:
			ref.undecrypted[hop.Host] = true
		default:
			ref.decrypted[hop.Host] = true
			if !slices.Contains(ref.issuers, hop.TLS.Issuer) {
				ref.issuers = append(ref.issuers, hop.TLS.Issuer)
			}
		}
	}
}

// AllDecrypted reports whether there is a plan, and pvp found each of its https hosts decrypted.
func (ref *Reference) AllDecrypted() bool {
	return ref.planned && len(ref.issuers) > 0 && len(ref.undecrypted) == 0
}

// p95 is the 95th percentile of the checks' requests. They are weighted as in the load, or one
// busy URL that is slow by itself would pass for an overloaded firewall.
func (ref *Reference) p95() float64 {
	var total, sum float64
	for _, request := range ref.requests {
		total += request.weight
	}
	var mix []float64
	for _, request := range ref.requests {
		sum += request.weight
		for float64(len(mix)) < math.Round(sum/total*mixSize) {
			mix = append(mix, request.ms)
		}
	}
	return stats.Quantile(mix, 0.95)
}

// otherIssuer returns an issuer among seen that is not the firewall's, for a host that pvp found decrypted, or "".
func (ref *Reference) otherIssuer(host string, seen []string) string {
	if !ref.decrypted[host] || ref.undecrypted[host] {
		return ""
	}
	for _, name := range seen {
		// A recorded issuer is a whole distinguished name, with its punctuation escaped.
		holdsName := func(issuer string) bool {
			return strings.Contains(strings.ReplaceAll(issuer, `\`, "")+",", "="+strings.ReplaceAll(name, `\`, "")+",")
		}
		if !slices.ContainsFunc(ref.issuers, holdsName) {
			return name
		}
	}
	return ""
}
