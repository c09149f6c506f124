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
)

// witnessName begins the items that only note what the witness held.
const witnessName = "witness"

// Routes is the layer of all routers together, since one may pass on what another announces.
type Routes struct {
	options  Options
	prefixes []netip.Prefix
	known    bool
	routers  []*router // the witness, if there is one, is the last
}

type router struct {
	Router
	name  string
	query Query
}

// saved is a change's Was.
type saved struct {
	Router   string `json:"router"`
	RouterID string `json:"router_id"`
	Source
}

func (s saved) item() string { return s.Router + "/" + s.Key }

// NewRoutes opens every router. Known is false if they may be others than a journal means.
func NewRoutes(o Options, prefixes []netip.Prefix, known bool, open func(RouterOptions) (Router, error)) (*Routes, error) {
	r := &Routes{options: o, prefixes: prefixes, known: known}
	all := slices.Clone(o.BGP.Routers)
	if w := o.BGP.Witness; w.Kind != "" || w.Address != "" || w.URL != "" || len(w.Command) > 0 {
		w.Name = witnessName
		all = append(all, w)
	}
	for i, ro := range all {
		name, witness := cmp.Or(ro.Name, fmt.Sprintf("%s-%d", ro.Kind, i+1)), i == len(o.BGP.Routers)
		if !witness && name == witnessName || slices.ContainsFunc(r.routers, func(other *router) bool { return other.name == name }) {
			return nil, fault.Usagef("the router name %q is taken", name).
				WithHint("Give each router a name of its own")
		}
		backEnd, err := open(ro)
		if err != nil {
			return nil, fault.Usagef("router %s: %w", name, err)
		}
		r.routers = append(r.routers, &router{backEnd, name, Query{prefixes, witness, ro.IgnorePeers}})
	}
	return r, nil
}

// reading is a router's view, or why there is none.
type reading struct {
	*router
	*View
	err error
}

func (r *router) read(ctx context.Context) reading {
	view, err := r.Read(ctx, r.query)
	if err != nil {
		return reading{r, &View{}, fmt.Errorf("router %s: %w", r.name, err)}
	}
	view.Held = slices.DeleteFunc(view.Held, func(p netip.Prefix) bool { return !r.query.Inside(p) })
	slices.SortFunc(view.Held, netip.Prefix.Compare)
	if view.Held = slices.Compact(view.Held); r.query.Witness {
		view.Peers, view.Sources = nil, nil
		for _, p := range view.Held {
			view.Sources = append(view.Sources, Source{Key: p.String(), Prefix: p, Data: []byte("null")})
		}
	}
	return reading{r, view, nil}
}

func (r *Routes) readAll(ctx context.Context) ([]reading, error) {
	readings, errs := make([]reading, len(r.routers)), make([]error, len(r.routers))
	var group sync.WaitGroup
	for i, rt := range r.routers {
		group.Go(func() {
			readings[i] = rt.read(ctx)
			errs[i] = readings[i].err
		})
	}
	group.Wait()
	return readings, errors.Join(errs...)
}

// Ping reads each router, and returns the errors by name.
func (r *Routes) Ping(ctx context.Context) map[string]error {
	readings, _ := r.readAll(ctx)
	errs := map[string]error{}
	for _, rd := range readings {
		errs[rd.name] = rd.err
	}
	return errs
}

// peerings returns what no withdrawal can mend: a peer that is down, or a route wider than the personas'.
func (r *Routes) peerings(rd reading) (findings []Finding) {
	for _, peer := range rd.Peers {
		if !peer.Up {
			findings = append(findings, Finding{rd.name + "/peer/" + peer.Name,
				"the peering is down, and the peer may be keeping old routes; bring it up, shut it down, or list it in ignore_peers"})
		}
		for _, p := range peer.Sent {
			if !rd.query.Inside(p) && slices.ContainsFunc(r.prefixes, p.Overlaps) && !slices.Contains(r.options.BGP.AllowCovers, p) {
				findings = append(findings, Finding{rd.name + "/" + p.String(),
					"sent to " + peer.Name + ", it covers a persona prefix and other networks; split it, or list it in piepa.bgp.allow_covers"})
			}
		}
	}
	return findings
}

// Survey implements Layer.
func (r *Routes) Survey(ctx context.Context) ([]Change, error) {
	readings, err := r.readAll(ctx)
	if err != nil {
		return nil, err
	}
	var changes []Change
	ours := map[netip.Prefix]bool{}
	for _, rd := range readings {
		for _, source := range rd.Sources {
			s, does := saved{rd.name, rd.ID, source}, "confirm that it is gone"
			if !rd.query.Witness {
				ours[source.Prefix], does = true, "withdraw"
			}
			was, err := json.Marshal(s)
			if err != nil {
				return nil, err
			}
			changes = append(changes, Change{s.item(), does, was})
		}
	}
	var findings []Finding
	for _, rd := range readings {
		findings = slices.Concat(findings, r.peerings(rd), foreign(rd, ours))
	}
	if len(findings) > 0 {
		return nil, &fault.Refusal{Gate: "bgp", Figures: "the routes cannot be withdrawn with certainty:" + Lines(findings), Hint: "Mend that, and apply again"}
	}
	if len(ours) == 0 {
		return nil, &fault.Refusal{
			Gate: "bgp", Figures: fmt.Sprintf("no router announces anything inside %v", r.prefixes),
			Hint: "Check persona_prefixes and piepa.bgp.routers. If the personas need no BGP, set piepa.bgp.absent",
		}
	}
	if last := readings[len(readings)-1]; last.query.Witness && len(last.Held) == 0 {
		return nil, &fault.Refusal{
			Gate: "bgp", Figures: "the witness holds no persona route now, so it cannot show that they go",
			Hint: "Make piepa.bgp.witness a router that learns them from the bench",
		}
	}
	return changes, nil
}

// foreign returns the persona routes that would stay, since no router of the config is their source.
func foreign(rd reading, ours map[netip.Prefix]bool) (findings []Finding) {
	var stay []netip.Prefix
	for _, peer := range rd.Peers {
		stay = append(stay, peer.Sent...)
	}
	aggregates := slices.DeleteFunc(slices.Clone(rd.Sources), func(s Source) bool { return !s.Aggregate })
	for _, p := range rd.Held {
		if rd.query.Witness || slices.ContainsFunc(aggregates, func(s Source) bool { return s.Prefix.Overlaps(p) }) {
			stay = append(stay, p)
		}
	}
	slices.SortFunc(stay, netip.Prefix.Compare)
	for _, p := range slices.Compact(stay) {
		if rd.query.Inside(p) && !ours[p] {
			findings = append(findings, Finding{rd.name + "/" + p.String(),
				"it is learned or redistributed; add the router that it comes from to the config, or announce it with a network statement"})
		}
	}
	return findings
}

// Permit implements Layer. No router has a dry run, and Survey has used the same credentials.
func (r *Routes) Permit(context.Context, []Change) error { return nil }

// byRouter groups changes, in their order.
func (r *Routes) byRouter(changes []Change) (groups [][]saved, err error) {
	for _, c := range changes {
		var s saved
		if err := json.Unmarshal(c.Was, &s); err != nil || s.item() != c.Item || !(Query{Prefixes: r.prefixes}).Inside(s.Prefix) {
			return nil, fmt.Errorf("the journal's item %s is damaged", c.Item)
		}
		if last := len(groups) - 1; last >= 0 && groups[last][0].Router == s.Router {
			groups[last] = append(groups[last], s)
		} else {
			groups = append(groups, []saved{s})
		}
	}
	return groups, nil
}

func sources(group []saved) []Source {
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
		for _, rt := range r.routers {
			if err = cmp.Or(err, ctx.Err()); err != nil || rt.name != group[0].Router || rt.query.Witness {
				continue
			}
			// A call that was given up could land after the rollback.
			if err := rt.Withdraw(context.WithoutCancel(ctx), sources(group)); err != nil {
				return fmt.Errorf("router %s: %w", rt.name, err)
			}
		}
	}
	return err
}

// Verify implements Layer.
func (r *Routes) Verify(ctx context.Context, changes []Change) ([]Finding, error) {
	readings, err := r.readAll(ctx)
	var findings []Finding
	named := map[string]bool{}
	add := func(item, problem string) {
		if !named[item] {
			named[item], findings = true, append(findings, Finding{item, problem})
		}
	}
	for _, rd := range readings {
		for _, s := range rd.Sources {
			if rd.query.Witness {
				add(rd.name+"/"+s.Key, "the witness holds it")
			}
			add(rd.name+"/"+s.Key, "it is announced")
		}
		for _, peer := range rd.Peers {
			for _, p := range peer.Sent {
				if rd.query.Inside(p) {
					add(rd.name+"/"+p.String(), "it is sent to "+peer.Name)
				}
			}
		}
		findings = append(findings, r.peerings(rd)...)
	}
	if err == nil && !r.known {
		var groups [][]saved
		groups, err = r.byRouter(changes)
		for _, group := range groups {
			err = cmp.Or(err, r.match(readings, group[0]).err)
		}
	}
	return findings, err
}

// match finds the router that a change was made on. From another host, the same address or command
// may lead to another router, so there the BGP identifier must agree.
func (r *Routes) match(readings []reading, s saved) reading {
	var same []reading
	for _, rd := range readings {
		if rd.name == s.Router && (r.known || rd.err != nil || rd.ID == s.RouterID) {
			return rd
		}
		if !r.known && rd.err == nil && rd.ID == s.RouterID && rd.query.Witness == (s.Router == witnessName) {
			same = append(same, rd)
		}
	}
	if len(same) == 1 {
		return same[0]
	}
	return reading{err: fmt.Errorf("no router of the config here is %s, with the BGP identifier %s", s.Router, s.RouterID)}
}
