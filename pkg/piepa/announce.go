package piepa

import (
	"bytes"
	"context"
	"slices"
	"time"

	"pure.example/pure/pkg/verbose"
)

// tableDelay is how long a router may take to show a route that it has accepted.
const tableDelay = 2 * time.Second

// Undo implements Layer. Nothing is announced on the witness: it comes last, and Undo waits until it has
// learned the routes again.
func (r *Routes) Undo(ctx context.Context, changes []Change) (left []Finding) {
	groups, err := r.byRouter(changes)
	if err != nil {
		return FailAll(changes, err)
	}
	states, _ := r.readAll(ctx)
	for _, group := range groups {
		state, wait := r.match(states, group[0]), min(tableDelay, r.options.Wait)
		switch {
		case state.err != nil:
			left = append(left, routeFindings(group, state.err.Error())...)
			continue
		case state.query.Witness && len(left) == 0: // the witness cannot learn routes that are not back
			wait = r.options.Wait
		}
		left = append(left, reannounce(ctx, state, group, wait)...)
	}
	return left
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
