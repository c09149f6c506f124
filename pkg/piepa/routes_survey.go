package piepa

import (
	"context"
	"fmt"
	"maps"
	"net/netip"
	"slices"

	"github.com/go-json-experiment/json"

	"pure.example/pure/pkg/fault"
)

// Survey implements Layer.
func (r *Routes) Survey(ctx context.Context) ([]Change, error) {
	states, err := r.readAll(ctx)
	if err != nil {
		return nil, err
	}
	var changes []Change
	ours := map[netip.Prefix]bool{}
	for _, state := range states {
		for _, s := range state.saved() {
			does := DoesConfirm
			if s.Relayed {
				does = doesRelay
			} else if !state.query.Witness {
				ours[s.Prefix], does = true, DoesWithdraw
			}
			was, err := json.Marshal(s)
			if err != nil {
				return nil, err
			}
			changes = append(changes, Change{s.item(), does, was})
		}
	}
	var findings []Finding
	for _, state := range states {
		findings = slices.Concat(findings, r.peerProblems(state), foreignRoutes(state, ours))
	}
	if len(findings) > 0 {
		return nil, &fault.Refusal{
			Gate:    "bgp",
			Figures: "the routes cannot be withdrawn with certainty:" + Lines(findings),
			Hint:    "Fix that, and apply again",
		}
	}
	if len(ours) == 0 {
		return nil, &fault.Refusal{
			Gate: "bgp", Figures: fmt.Sprintf("no router announces anything inside %v", r.prefixes),
			Hint: "Check persona_prefixes and piepa.bgp.routers. If the personas need no BGP, set piepa.bgp.absent",
		}
	}
	if last := states[len(states)-1]; last.query.Witness && len(last.Held) == 0 {
		return nil, &fault.Refusal{
			Gate: "bgp", Figures: "the witness holds no persona route now, so it cannot show that they go",
			Hint: "Make piepa.bgp.witness a router that learns them from the bench",
		}
	}
	return changes, nil
}

// saved returns the persona routes that a router announces, and then those that it passes on.
func (state routerState) saved() (all []savedRoute) {
	sentTo, own := state.recipients(), map[netip.Prefix]bool{}
	for _, source := range state.Sources {
		own[source.Prefix] = true
		all = append(all, savedRoute{state.name, state.ID, source, sentTo[source.Prefix], false})
	}
	for _, p := range slices.SortedFunc(maps.Keys(sentTo), netip.Prefix.Compare) {
		if !own[p] {
			source := Source{Key: p.String() + "/relayed", Prefix: p, Data: []byte("null")}
			all = append(all, savedRoute{state.name, state.ID, source, sentTo[p], true})
		}
	}
	return all
}

// recipients returns the peers that are sent each persona route.
func (state routerState) recipients() map[netip.Prefix][]string {
	peers := map[netip.Prefix][]string{}
	for _, peer := range state.Peers {
		for _, p := range peer.Sent {
			if state.query.Inside(p) && !slices.Contains(peers[p], peer.Name) {
				peers[p] = append(peers[p], peer.Name)
			}
		}
	}
	return peers
}

// peerProblems returns what no withdrawal can fix: a peer that is down, or a route wider than the
// personas'.
func (r *Routes) peerProblems(state routerState) (findings []Finding) {
	for _, peer := range state.Peers {
		if !peer.Up {
			findings = append(findings, Finding{state.name + "/peer/" + peer.Name,
				"the peering is down, and the peer may be keeping old routes; bring it up, shut it down, " +
					"or list it in ignore_peers"})
		}
		for _, p := range peer.Sent {
			if !state.query.Inside(p) && slices.ContainsFunc(r.prefixes, p.Overlaps) &&
				!slices.Contains(r.options.BGP.AllowCovers, p) {
				findings = append(findings, Finding{state.name + "/" + p.String(),
					"sent to " + peer.Name + ", it covers a persona prefix and other networks; split it, " +
						"or list it in piepa.bgp.allow_covers"})
			}
		}
	}
	return findings
}

// foreignRoutes returns the persona routes that would stay, since no router of the config is their source.
func foreignRoutes(state routerState, ours map[netip.Prefix]bool) (findings []Finding) {
	var stay []netip.Prefix
	for _, peer := range state.Peers {
		stay = append(stay, peer.Sent...)
	}
	aggregates := slices.DeleteFunc(slices.Clone(state.Sources), func(s Source) bool { return !s.Aggregate })
	for _, p := range state.Held {
		if state.query.Witness || slices.ContainsFunc(aggregates, func(s Source) bool { return s.Prefix.Overlaps(p) }) {
			stay = append(stay, p)
		}
	}
	slices.SortFunc(stay, netip.Prefix.Compare)
	for _, p := range slices.Compact(stay) {
		if state.query.Inside(p) && !ours[p] {
			findings = append(findings, Finding{state.name + "/" + p.String(),
				"it is learned or redistributed; add the router that it comes from to the config, " +
					"or announce it with a network statement"})
		}
	}
	return findings
}
