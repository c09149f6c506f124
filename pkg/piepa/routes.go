package piepa

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"sync"

	"github.com/go-json-experiment/json"

	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/verbose"
)

// witnessName is the name of the witness: a router outside the bench that is only read, to confirm that
// the routes have gone.
const witnessName = "witness"

// Routes is the layer of all routers together, since one may pass on what another announces.
type Routes struct {
	options     Options
	prefixes    []netip.Prefix
	sameRouters bool
	routers     []*router // the witness, if there is one, is the last
}

type router struct {
	Router
	name  string
	query Query
}

// savedRoute is a route and its router, kept in Change.Was for the restore.
type savedRoute struct {
	Router   string `json:"router"`
	RouterID string `json:"router_id"`
	Source
	SentTo  []string `json:"sent_to,omitempty"` // the peers that must be sent it again
	Relayed bool     `json:"relayed,omitzero"`  // the router only passes it on, so nothing is changed there
}

// What a change of the routes does.
const (
	DoesWithdraw = "withdraw"
	DoesConfirm  = "confirm that it is gone"
	doesRelay    = "confirm that it is no longer passed on"
)

func (s savedRoute) item() string { return s.Router + "/" + s.Key }

// NewRoutes opens every router. SameRouters is false where they may differ from those of the journal, as
// on another host.
func NewRoutes(
	o Options, prefixes []netip.Prefix, sameRouters bool, open func(RouterOptions) (Router, error),
) (*Routes, error) {
	r := &Routes{options: o, prefixes: prefixes, sameRouters: sameRouters}
	all := slices.Clone(o.BGP.Routers)
	if w := o.BGP.Witness; w.Kind != "" || w.Address != "" || w.URL != "" || len(w.Command) > 0 {
		w.Name = witnessName
		all = append(all, w)
	}
	for i, ro := range all {
		name, witness := cmp.Or(ro.Name, fmt.Sprintf("%s-%d", ro.Kind, i+1)), i == len(o.BGP.Routers)
		if !witness && name == witnessName ||
			slices.ContainsFunc(r.routers, func(other *router) bool { return other.name == name }) {
			return nil, fault.Usagef("the router name %q is taken", name).WithHint("Give each router a name of its own")
		}
		backEnd, err := open(ro)
		if err != nil {
			return nil, fault.Usagef("router %s: %w", name, err)
		}
		r.routers = append(r.routers, &router{backEnd, name, Query{prefixes, witness, ro.IgnorePeers}})
	}
	return r, nil
}

// routerState is what was read from a router, or the error of that read.
type routerState struct {
	*router
	*View
	err error
}

func (r *router) read(ctx context.Context) routerState {
	view, err := r.Read(ctx, r.query)
	if err != nil {
		return routerState{r, &View{}, fmt.Errorf("router %s: %w", r.name, err)}
	}
	verbose.Log("router read", "router", r.name, "id", view.ID, "routes", len(view.Sources), "peers", len(view.Peers))
	view.Held = slices.DeleteFunc(view.Held, func(p netip.Prefix) bool { return !r.query.Inside(p) })
	slices.SortFunc(view.Held, netip.Prefix.Compare)
	view.Held = slices.Compact(view.Held)
	if r.query.Witness {
		view.Peers, view.Sources = nil, nil
		for _, p := range view.Held {
			view.Sources = append(view.Sources, Source{Key: p.String(), Prefix: p, Data: []byte("null")})
		}
	}
	return routerState{r, view, nil}
}

func (r *Routes) readAll(ctx context.Context) ([]routerState, error) {
	states, errs := make([]routerState, len(r.routers)), make([]error, len(r.routers))
	var group sync.WaitGroup
	for i, rt := range r.routers {
		group.Go(func() {
			states[i] = rt.read(ctx)
			errs[i] = states[i].err
		})
	}
	group.Wait()
	return states, errors.Join(errs...)
}

// Ping reads each router, and returns the errors by name.
func (r *Routes) Ping(ctx context.Context) map[string]error {
	states, _ := r.readAll(ctx)
	errs := map[string]error{}
	for _, state := range states {
		errs[state.name] = state.err
	}
	return errs
}

// CheckPermissions implements Layer. No router has a dry run, and Survey has used the same credentials.
func (r *Routes) CheckPermissions(context.Context, []Change) error { return nil }

// byRouter groups changes, in their order.
func (r *Routes) byRouter(changes []Change) (groups [][]savedRoute, err error) {
	for _, c := range changes {
		var s savedRoute
		if err := json.Unmarshal(c.Was, &s); err != nil || s.item() != c.Item ||
			!(Query{Prefixes: r.prefixes}).Inside(s.Prefix) {
			return nil, fmt.Errorf("the journal's item %s is damaged", c.Item)
		}
		if last := len(groups) - 1; last >= 0 && groups[last][0].Router == s.Router {
			groups[last] = append(groups[last], s)
		} else {
			groups = append(groups, []savedRoute{s})
		}
	}
	return groups, nil
}

// announced leaves out the routes that their router only passes on.
func announced(group []savedRoute) []savedRoute {
	return slices.DeleteFunc(slices.Clone(group), func(s savedRoute) bool { return s.Relayed })
}

func sources(group []savedRoute) []Source {
	all := make([]Source, len(group))
	for i, s := range group {
		all[i] = s.Source
	}
	return all
}

// Apply implements Layer.
func (r *Routes) Apply(ctx context.Context, changes []Change) error {
	groups, err := r.byRouter(changes)
	for _, group := range groups {
		group = announced(group)
		for _, rt := range r.routers {
			if len(group) == 0 || rt.name != group[0].Router || rt.query.Witness {
				continue
			}
			if ctx.Err() != nil {
				return ctx.Err()
			}
			verbose.Log("routes withdraw", "router", rt.name, "routes", len(group))
			// The call is never cancelled, since it could then take effect after the rollback.
			if err := rt.Withdraw(context.WithoutCancel(ctx), sources(group)); err != nil {
				return fmt.Errorf("router %s: %w", rt.name, err)
			}
		}
	}
	return err
}

// Verify implements Layer.
func (r *Routes) Verify(ctx context.Context, changes []Change) ([]Finding, error) {
	states, err := r.readAll(ctx)
	var findings []Finding
	named := map[string]bool{}
	add := func(item, problem string) {
		if !named[item] {
			named[item], findings = true, append(findings, Finding{item, problem})
		}
	}
	for _, state := range states {
		for _, s := range state.Sources {
			if state.query.Witness {
				add(state.name+"/"+s.Key, "the witness holds it")
			}
			add(state.name+"/"+s.Key, "it is announced")
		}
		for _, peer := range state.Peers {
			for _, p := range peer.Sent {
				if state.query.Inside(p) {
					add(state.name+"/"+p.String(), "it is sent to "+peer.Name)
				}
			}
		}
		findings = append(findings, r.peerProblems(state)...)
	}
	if err == nil && !r.sameRouters {
		var groups [][]savedRoute
		groups, err = r.byRouter(changes)
		for _, group := range groups {
			err = cmp.Or(err, r.match(states, group[0]).err)
		}
	}
	return findings, err
}

// match finds the router that a change was made on. From another host, the same address or command
// may lead to another router, so there the BGP identifier must agree.
func (r *Routes) match(states []routerState, s savedRoute) routerState {
	var same []routerState
	for _, state := range states {
		if state.name == s.Router && (r.sameRouters || state.err != nil || state.ID == s.RouterID) {
			return state
		}
		if !r.sameRouters && state.err == nil && state.ID == s.RouterID && state.query.Witness == (s.Router == witnessName) {
			same = append(same, state)
		}
	}
	if len(same) == 1 {
		return same[0]
	}
	return routerState{
		err: fmt.Errorf("no router of the config here is %s, with the BGP identifier %s", s.Router, s.RouterID),
	}
}
