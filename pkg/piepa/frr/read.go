package frr

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/piepa"
)

// summary is one family of one VRF.
type summary struct {
	RouterID string `json:"routerId"`
	Peers    map[string]struct {
		State string `json:"state"`
	} `json:"peers"`
}

// table is the reply to a command that shows routes. For an unknown neighbour or VRF, vtysh exits 0 and
// gives only a warning.
type table struct {
	Routes     map[netip.Prefix]jsontext.Value `json:"routes"`
	Advertised map[netip.Prefix]jsontext.Value `json:"advertisedRoutes"`
	Default    netip.Prefix                    `json:"bgpOriginatingDefaultNetwork"`
	Warning    string                          `json:"warning"`
}

// tableQuery is a command that shows a table. Peer is an index into View.Peers, or ownTable.
type tableQuery struct {
	command string
	peer    int
}

const ownTable = -1

// Read implements piepa.Router.
func (r *Router) Read(ctx context.Context, q piepa.Query) (*piepa.View, error) {
	commands := []string{"show bgp vrf all summary json"}
	if !q.Witness {
		commands = append(commands, "show running-config")
	}
	out, err := r.vtysh(ctx, commands...)
	if err != nil {
		return nil, err
	}
	var vrfs map[string]map[string]summary
	err = json.UnmarshalDecode(newDecoder(out), &vrfs)
	if err != nil || len(vrfs) == 0 {
		return nil, fault.Errorf("it shows no BGP summary").WithHint("Check that bgpd is running, with a `router bgp`")
	}
	view := &piepa.View{}
	if !q.Witness {
		view.Sources, err = parse(string(out), q)
		if err != nil {
			return nil, err
		}
	}
	return view, r.readTables(ctx, tableQueries(vrfs, q, view), view)
}

// newDecoder starts at the first object, past the warnings of vtysh and the greeting of a login.
func newDecoder(out []byte) *jsontext.Decoder {
	if !bytes.HasPrefix(out, []byte("{")) {
		out = out[bytes.Index(out, []byte("\n{"))+1:]
	}
	return jsontext.NewDecoder(bytes.NewReader(out), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
}

// tableQueries adds the peers to view, and returns the commands that show their routes and the router's
// own.
func tableQueries(vrfs map[string]map[string]summary, q piepa.Query, view *piepa.View) (all []tableQuery) {
	for _, vrf := range slices.Sorted(maps.Keys(vrfs)) {
		for _, family := range []string{"ipv4", "ipv6"} {
			s, ok := vrfs[vrf][family+"Unicast"]
			if ok && (view.ID == "" || vrf == "default") {
				view.ID = s.RouterID
			}
			prefixes := slices.DeleteFunc(slices.Clone(q.Prefixes),
				func(p netip.Prefix) bool { return p.Addr().Is4() != (family == "ipv4") })
			if !ok || len(prefixes) == 0 {
				continue
			}
			show := fmt.Sprintf("show bgp vrf %s %s unicast ", vrf, family)
			for _, p := range prefixes {
				all = append(all, tableQuery{show + p.String() + " longer-prefixes json", ownTable})
			}
			for _, name := range slices.Sorted(maps.Keys(s.Peers)) {
				state := s.Peers[name].State
				if q.Witness || strings.Contains(state, "Admin") || slices.Contains(q.IgnorePeers, name) {
					continue
				}
				if state == "Established" {
					all = append(all, tableQuery{show + "neighbors " + name + " advertised-routes json", len(view.Peers)})
				}
				view.Peers = append(view.Peers, piepa.Peer{Name: name, Up: state == "Established"})
			}
		}
	}
	return all
}

func (r *Router) readTables(ctx context.Context, queries []tableQuery, view *piepa.View) error {
	for some := range slices.Chunk(queries, batchSize) {
		commands := make([]string, len(some))
		for i, q := range some {
			commands[i] = q.command
		}
		out, err := r.vtysh(ctx, commands...)
		if err != nil {
			return err
		}
		decoder := newDecoder(out)
		for _, q := range some {
			var t table
			err := json.UnmarshalDecode(decoder, &t)
			switch {
			case err == nil && q.peer == ownTable && t.Routes != nil:
				view.Held = slices.AppendSeq(view.Held, maps.Keys(t.Routes))
			case err == nil && q.peer != ownTable && t.Advertised != nil:
				peer := &view.Peers[q.peer]
				peer.Sent = slices.SortedFunc(maps.Keys(t.Advertised), netip.Prefix.Compare)
				if t.Default.IsValid() {
					peer.Sent = append(peer.Sent, t.Default)
				}
			default:
				return fmt.Errorf("`%s` gave no table of routes %s", q.command, t.Warning)
			}
		}
	}
	return nil
}
