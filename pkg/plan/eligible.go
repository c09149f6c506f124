package plan

import (
	"net/netip"
	"slices"
	"strings"

	"pure.example/pure/pkg/gate"
	"pure.example/pure/pkg/netpath"
	"pure.example/pure/pkg/normalize"
	"pure.example/pure/pkg/record"
)

// excludedCategories are left out by default, since replaying them would show up in the firewall's log as
// a user's visits.
var excludedCategories = []string{"adult", "threat"}

// leftOut returns why r stays out of the plan, or "". Records that no stage has checked meet the
// safety rules here.
func (b *Builder) leftOut(r *record.Record) string {
	if reason := gate.Unusable(r); reason != "" {
		return reason
	}
	isCategory := func(c string) bool { return strings.EqualFold(c, r.Category) }
	if slices.Contains(excludedCategories, r.Category) &&
		!slices.ContainsFunc(b.AllowCategories, isCategory) && !slices.ContainsFunc(b.Filter.Categories, isCategory) {
		return r.Category
	}
	if s := lastVisit(r).Stream; s != nil && s.Open { // an engine would wait for its end
		return "stream"
	}
	checked := r.PVI != nil || r.PVP != nil
	if r.NotWebsite && !checked {
		return "not-website"
	}
	for _, request := range requests(r) {
		u, err := normalize.Parse(request.URL)
		if err != nil {
			return record.ReasonUnsafe
		}
		if u.Socket {
			return "websocket"
		}
		if _, secret := b.Rules.Clean(u, false); secret {
			return record.ReasonUnsafe
		}
		if _, unsafe := b.Rules.Unsafe(u); unsafe {
			return record.ReasonUnsafe
		}
		if !checked && b.Rules.Internal(u.Host) {
			return record.ReasonInternal
		}
		if addr, err := netip.ParseAddr(u.Host); err == nil {
			if class := b.Policy.Judge(addr); class == netpath.Persona {
				return record.ReasonPersona
			} else if class == netpath.NotPublic && !checked {
				return record.ReasonAddress
			}
		}
	}
	return ""
}

// lastVisit returns the visit that an engine repeats: through the firewall if there was one.
func lastVisit(r *record.Record) *record.Visit {
	switch {
	case r.PVP != nil:
		return &r.PVP.Visit
	case r.PVI != nil:
		return &r.PVI.Visit
	}
	return &record.Visit{}
}

// requests returns the chain that was checked. An engine replays it and follows no live
// redirect, which could lead anywhere.
func requests(r *record.Record) []Request {
	hops := lastVisit(r).Hops
	if len(hops) == 0 {
		return []Request{{URL: r.URL, Host: r.Host}}
	}
	chain := make([]Request, len(hops))
	for i, hop := range hops {
		chain[i] = Request{URL: hop.URL, Host: hop.Host, Status: hop.Status}
	}
	if r.PVI != nil {
		chain[len(chain)-1].Status = r.PVI.Status
	}
	return chain
}

func viaProxy(r *record.Record) bool {
	return r.PVP != nil && (strings.HasPrefix(r.PVP.Path, "proxy ") || strings.HasPrefix(r.PVP.Path, "pac "))
}
