package piepa

import (
	"bytes"
	"context"
	"slices"
	"strings"
	"time"

	"pure.example/pure/pkg/verbose"
)

// tableDelay is how long a router may take to show a route that it has accepted.
const tableDelay = 2 * time.Second

// Undo implements Layer. It announces the routes, and then waits until the peers are sent them and the
// witness has learned them.
func (r *Routes) Undo(ctx context.Context, changes []Change) (left []Finding) {
	groups, err := r.byRouter(changes)
	if err != nil {
		return FailAll(changes, err)
	}
	states, _ := r.readAll(ctx)
	short := min(tableDelay, r.options.Wait)
	for _, group := range groups {
		switch state := r.match(states, group[0]); {
		case state.err != nil:
			left = append(left, routeFindings(group, state.err.Error())...)
		case !state.query.Witness:
			left = append(left, reannounce(ctx, state, announced(group), short)...)
		}
	}
	for _, group := range groups {
		wait := r.options.Wait
		if len(left) > 0 { // no peer can learn routes that are not back
			wait = short
		}
		switch state := r.match(states, group[0]); {
		case state.err != nil:
		case state.query.Witness:
			left = append(left, reannounce(ctx, state, group, wait)...)
		default:
			left = append(left, awaitSent(ctx, state.router, withoutFindings(group, left), wait)...)
		}
	}
	return left
}

func withoutFindings(group []savedRoute, findings []Finding) []savedRoute {
	named := itemSet(findings)
	return slices.DeleteFunc(slices.Clone(group), func(s savedRoute) bool { return named[s.item()] })
}

// awaitSent waits until a router sends each route to the peers that it was sent to before the isolation.
func awaitSent(ctx context.Context, rt *router, group []savedRoute, wait time.Duration) []Finding {
	group = slices.DeleteFunc(group, func(s savedRoute) bool { return len(s.SentTo) == 0 })
	if len(group) == 0 {
		return nil
	}
	unsent, err := Poll(ctx, wait, func() (findings []Finding, _ error) {
		now := rt.read(ctx)
		sentTo := now.recipients()
		for _, s := range group {
			peers := slices.DeleteFunc(slices.Clone(s.SentTo), func(peer string) bool {
				return slices.Contains(sentTo[s.Prefix], peer) || slices.Contains(rt.query.IgnorePeers, peer)
			})
			if len(peers) > 0 {
				findings = append(findings, Finding{s.item(),
					"it is not sent to " + strings.Join(peers, ", ") + " again; check the peering and its export policy"})
			}
		}
		return findings, now.err
	})
	if err != nil {
		return routeFindings(group, err.Error())
	}
	return unsent
}

// routeFindings gives every route of a group the same problem.
func routeFindings(group []savedRoute, problem string) []Finding {
	findings := make([]Finding, len(group))
	for i, s := range group {
		findings[i] = Finding{s.item(), problem}
	}
	return findings
}

// reannounce announces what is missing on one router, and reads it back.
func reannounce(ctx context.Context, state routerState, group []savedRoute, wait time.Duration) []Finding {
	same, missing, changed := compare(group, state.View)
	if state.Async {
		missing = slices.Concat(same, missing)
	}
	left := routeFindings(changed, "somebody else has announced it with other attributes; it was left alone")
	if len(missing) == 0 {
		return left
	}
	problem := "the witness has not learnt it again"
	if !state.query.Witness {
		problem = "the router accepted it, and does not show it; look for a policy that rejects it"
		verbose.Log("routes announce", "router", state.name, "routes", len(missing))
		backwards := sources(missing)
		slices.Reverse(backwards)
		err := state.Announce(ctx, backwards)
		if err != nil && state.Async {
			return append(left, routeFindings(missing, err.Error())...)
		}
		if err != nil {
			problem, wait = err.Error(), 0
		}
	}
	absent, err := Poll(ctx, wait, func() ([]Finding, error) {
		now := state.read(ctx)
		_, missing, changed := compare(missing, now.View)
		return slices.Concat(routeFindings(missing, problem),
			routeFindings(changed, "it came back with other attributes")), now.err
	})
	if err != nil {
		absent = routeFindings(missing, err.Error())
	}
	return append(left, absent...)
}

// compare sorts saved routes by whether the router has them now, and with the same attributes.
func compare(group []savedRoute, view *View) (same, missing, changed []savedRoute) {
	live := map[string]Source{}
	for _, s := range view.Sources {
		live[s.Key] = s
	}
	for _, s := range group {
		was := slices.Clone(s.Data)
		_ = was.Compact() // a user may have reformatted the journal
		switch now, ok := live[s.Key]; {
		case !ok:
			missing = append(missing, s)
		case bytes.Equal(now.Data, was):
			same = append(same, s)
		default:
			changed = append(changed, s)
		}
	}
	return same, missing, changed
}
