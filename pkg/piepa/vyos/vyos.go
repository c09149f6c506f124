// Package vyos withdraws and announces the networks of VyOS 1.3 and later, through its HTTP API.
// It never saves the configuration, so no pause outlasts a reboot.
package vyos

import (
	"context"
	"fmt"
	"maps"
	"net/netip"
	"net/url"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json"

	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/piepa"
)

// tree is a node of the configuration. A value is a tree, a string or a list of strings.
type tree = map[string]any

func below(t tree, path ...string) tree {
	for _, name := range path {
		t, _ = t[name].(tree)
	}
	return t
}

// node is a network or an aggregate, with the settings below it, which are deleted with it.
type node struct {
	Path   []string   `json:"path"`
	Leaves [][]string `json:"leaves"`
}

const (
	wordNetwork   = "network"
	wordAggregate = "aggregate-address"
)

// Read implements piepa.Router.
func (r *Router) Read(ctx context.Context, q piepa.Query) (*piepa.View, error) {
	var bgp tree
	base := []string{"protocols", "bgp"}
	if err := r.retrieve(ctx, "showConfig", &bgp, base...); err != nil {
		return nil, err
	}
	// VyOS 1.3 has the AS number as a node, where 1.4 has system-as. It prints such a node with its name.
	if named := below(bgp, "bgp"); named != nil {
		bgp = named
	}
	showV6 := "bgp ipv6"
	for name := range bgp {
		if _, err := strconv.ParseUint(name, 10, 32); err == nil {
			base, bgp, showV6 = append(base, name), below(bgp, name), "ipv6 bgp"
			break
		}
	}
	view := &piepa.View{Async: !q.Witness}
	var err error
	if !q.Witness {
		view.Sources, err = sources(base, bgp, q)
		if err == nil {
			err = r.refuseVRFs(ctx, q)
		}
	}
	for _, show := range []string{"ip bgp", showV6} {
		if err == nil &&
			slices.ContainsFunc(q.Prefixes, func(p netip.Prefix) bool { return p.Addr().Is4() == (show == "ip bgp") }) {
			err = r.readFamily(ctx, show, q, view)
		}
	}
	if err == nil && view.ID == "" {
		err = fault.Errorf("it shows no BGP summary").
			WithHint("Check that it has a neighbour in the personas' address family")
	}
	return view, err
}

// refuseVRFs fails for personas in a VRF, whose peers the API cannot be asked about on every version.
func (r *Router) refuseVRFs(ctx context.Context, q piepa.Query) error {
	var exists bool
	// showConfig fails on an absent node.
	if err := r.retrieve(ctx, "exists", &exists, "vrf", "name"); err != nil || !exists {
		return err
	}
	var vrfs tree
	if err := r.retrieve(ctx, "showConfig", &vrfs, "vrf"); err != nil {
		return err
	}
	for name := range below(vrfs, "name") {
		if found, _ := sources(nil, below(vrfs, "name", name, "protocols", "bgp"), q); len(found) > 0 {
			return fault.Errorf("it announces %v in the VRF %s", found[0].Prefix, name).
				WithHint("Set its kind to frr, and reach it through ssh and vtysh")
		}
	}
	return nil
}

func sources(base []string, bgp tree, q piepa.Query) (all []piepa.Source, err error) {
	for _, family := range []string{"ipv4-unicast", "ipv6-unicast"} {
		for _, word := range []string{wordNetwork, wordAggregate} {
			nodes := below(bgp, "address-family", family, word)
			for _, name := range slices.Sorted(maps.Keys(nodes)) {
				prefix, err := netip.ParsePrefix(name)
				if err != nil {
					return nil, fmt.Errorf("cannot read the %s %q", word, name)
				}
				s := piepa.Source{Key: prefix.String(), Prefix: prefix, Aggregate: word == wordAggregate}
				if s.Aggregate {
					s.Key += "/aggregate"
				}
				path := slices.Concat(base, []string{"address-family", family, word, name})
				s.Data, err = json.Marshal(node{path, leaves(nil, nodes[name])})
				if err != nil {
					return nil, err
				}
				if q.Inside(prefix) {
					all = append(all, s)
				}
			}
		}
	}
	piepa.AggregatesLast(all)
	return all, nil
}

// leaves returns the paths that set a value again.
func leaves(at []string, value any) (paths [][]string) {
	switch value := value.(type) {
	case tree:
		for _, name := range slices.Sorted(maps.Keys(value)) {
			paths = append(paths, leaves(append(slices.Clip(at), name), value[name])...)
		}
	case []any:
		for _, one := range value {
			paths = append(paths, leaves(at, one)...)
		}
	case string:
		at = append(slices.Clip(at), value)
	}
	if len(paths) == 0 {
		return [][]string{at}
	}
	return paths
}

// isFor reports whether n is the node of prefix, so that an edited journal cannot set anything else.
func (n node) isFor(prefix netip.Prefix) bool {
	if len(n.Path) != 6 && len(n.Path) != 7 || !slices.Equal(n.Path[:2], []string{"protocols", "bgp"}) {
		return false
	}
	end := n.Path[len(n.Path)-4:]
	named, _ := netip.ParsePrefix(end[3])
	return end[0] == "address-family" && (end[2] == wordNetwork || end[2] == wordAggregate) && named == prefix
}

// maxRequest keeps a request below the 1 MB that VyOS takes by default.
const maxRequest = 900_000

// commit sends the sources in as few requests as it can. VyOS applies each whole or not at all.
func (r *Router) commit(ctx context.Context, sources []piepa.Source, withdraw bool) error {
	var batch []operation
	size := 0
	for _, s := range sources {
		operations, err := operationsFor(s, withdraw)
		if err != nil {
			return err
		}
		text, err := json.Marshal(operations)
		if err != nil {
			return err
		}
		encoded := len(url.QueryEscape(string(text)))
		if size > 0 && size+encoded > maxRequest {
			if err := r.call(ctx, commitTimeout, "/configure", batch, nil); err != nil {
				return err
			}
			batch, size = nil, 0
		}
		batch, size = append(batch, operations...), size+encoded
	}
	return r.call(ctx, commitTimeout, "/configure", batch, nil)
}

func operationsFor(s piepa.Source, withdraw bool) (operations []operation, err error) {
	var n node
	if err := json.Unmarshal(s.Data, &n); err != nil || !n.isFor(s.Prefix) {
		return nil, fmt.Errorf("the journal's node for %s is damaged", s.Key)
	}
	if withdraw {
		return []operation{{"delete", n.Path}}, nil
	}
	for _, leaf := range n.Leaves {
		operations = append(operations, operation{"set", slices.Concat(n.Path, leaf)})
	}
	return operations, nil
}

// Withdraw implements piepa.Router.
func (r *Router) Withdraw(ctx context.Context, sources []piepa.Source) error {
	return r.commit(ctx, sources, true)
}

// Announce implements piepa.Router.
func (r *Router) Announce(ctx context.Context, sources []piepa.Source) error {
	return piepa.SendBisecting(sources, func(some []piepa.Source) error { return r.commit(ctx, some, false) })
}
