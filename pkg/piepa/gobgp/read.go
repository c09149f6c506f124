package gobgp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/netip"
	"slices"

	api "github.com/osrg/gobgp/v3/api"

	"pure.example/pure/pkg/piepa"
)

// Read implements piepa.Router.
func (r *Router) Read(ctx context.Context, q piepa.Query) (*piepa.View, error) {
	ctx, cancel := context.WithTimeout(ctx, r.timeout)
	defer cancel()
	bgp, err := r.api.GetBgp(ctx, &api.GetBgpRequest{})
	if err != nil {
		return nil, err
	}
	view := &piepa.View{ID: bgp.GetGlobal().GetRouterId()}
	err = r.list(ctx, q, api.TableType_GLOBAL, "", func(prefix netip.Prefix, paths []*api.Path) error {
		if !q.Inside(prefix) {
			return nil
		}
		view.Held = append(view.Held, prefix)
		// The best path is withdrawn last and announced first, which makes it the best again.
		for _, p := range slices.Backward(paths) {
			// A path that was learned from a peer is left out, since adding it would make a local copy.
			if _, err := netip.ParseAddr(p.GetNeighborIp()); err == nil {
				continue
			}
			source, err := sourceOf(prefix, p)
			if err != nil {
				return err
			}
			view.Sources = append(view.Sources, source)
		}
		return nil
	})
	slices.SortStableFunc(view.Sources, func(a, b piepa.Source) int { return a.Prefix.Compare(b.Prefix) })
	if err == nil && !q.Witness {
		view.Peers, err = r.peers(ctx, q)
	}
	return view, err
}

func (r *Router) peers(ctx context.Context, q piepa.Query) (peers []piepa.Peer, err error) {
	stream, err := r.api.ListPeer(ctx, &api.ListPeerRequest{})
	err = drain(stream, err, func(m *api.ListPeerResponse) error {
		state := m.GetPeer().GetState()
		peer := piepa.Peer{Name: state.GetNeighborAddress(), Up: state.GetSessionState() == api.PeerState_ESTABLISHED}
		if !slices.Contains(q.IgnorePeers, peer.Name) && (peer.Up || state.GetAdminState() != api.PeerState_DOWN) {
			peers = append(peers, peer)
		}
		return nil
	})
	for i := 0; i < len(peers) && err == nil; i++ {
		if peer := &peers[i]; peer.Up {
			err = r.list(ctx, q, api.TableType_ADJ_OUT, peer.Name, func(prefix netip.Prefix, _ []*api.Path) error {
				peer.Sent = append(peer.Sent, prefix)
				return nil
			})
		}
	}
	return peers, err
}

// list gives the destinations of a table that overlap a persona prefix.
func (r *Router) list(
	ctx context.Context, q piepa.Query, table api.TableType, peer string, each func(netip.Prefix, []*api.Path) error,
) error {
	for _, v4 := range []bool{true, false} {
		request := &api.ListPathRequest{TableType: table, Name: peer, EnableOnlyBinary: true}
		for _, p := range q.Prefixes {
			if p.Addr().Is4() == v4 {
				request.Family = familyOf(p)
				request.Prefixes = append(request.Prefixes,
					&api.TableLookupPrefix{Prefix: p.String(), Type: api.TableLookupPrefix_LONGER},
					&api.TableLookupPrefix{Prefix: p.String(), Type: api.TableLookupPrefix_SHORTER})
			}
		}
		if request.Family == nil {
			continue
		}
		stream, err := r.api.ListPath(ctx, request)
		err = drain(stream, err, func(m *api.ListPathResponse) error {
			prefix, err := netip.ParsePrefix(m.GetDestination().GetPrefix())
			if err != nil {
				return fmt.Errorf("it lists a route that is no prefix: %w", err)
			}
			return each(prefix, m.GetDestination().GetPaths())
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// drain reads a stream. An error may come with any message, so only EOF ends a list.
func drain[T any](stream interface{ Recv() (T, error) }, err error, each func(T) error) error {
	for err == nil {
		var message T
		message, err = stream.Recv()
		if err == nil {
			err = each(message)
		} else if errors.Is(err, io.EOF) {
			return nil
		}
	}
	return err
}
