// Package gobgp withdraws and announces the local paths of a GoBGP 3 daemon, through its gRPC API.
package gobgp

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/netip"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	api "github.com/osrg/gobgp/v3/api"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"

	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/netpath"
	"pure.example/pure/pkg/piepa"
)

// Router is one daemon.
type Router struct {
	api     api.GobgpApiClient
	timeout time.Duration
}

// New checks the options. It connects on the first call.
func New(o piepa.RouterOptions, timeout time.Duration) (piepa.Router, error) {
	if o.Address == "" {
		return nil, fault.Errorf("it has no address").WithHint("Set address to the HOST:PORT of its API")
	}
	security, err := transport(o)
	if err != nil {
		return nil, err
	}
	retry := backoff.Config{BaseDelay: 20 * time.Millisecond, Multiplier: 2, MaxDelay: time.Second}
	// A proxy variable is for the firewall under test, not for the bench.
	conn, err := grpc.NewClient(o.Address, grpc.WithTransportCredentials(security), grpc.WithNoProxy(),
		grpc.WithDisableServiceConfig(),
		grpc.WithConnectParams(grpc.ConnectParams{Backoff: retry, MinConnectTimeout: timeout}))
	return &Router{api.NewGobgpApiClient(conn), timeout}, err
}

func transport(o piepa.RouterOptions) (credentials.TransportCredentials, error) {
	if o.CA == "" {
		if o.CertFile != "" || o.KeyFile != "" {
			return nil, fault.Errorf("a client certificate needs TLS").WithHint("Set ca too")
		}
		return insecure.NewCredentials(), nil
	}
	roots, err := netpath.ReadCerts(o.CA)
	config := &tls.Config{RootCAs: netpath.Pool(roots)}
	if err == nil && (o.CertFile != "" || o.KeyFile != "") {
		config.Certificates = make([]tls.Certificate, 1)
		config.Certificates[0], err = tls.LoadX509KeyPair(o.CertFile, o.KeyFile)
	}
	return credentials.NewTLS(config), err
}

func familyOf(p netip.Prefix) *api.Family {
	if p.Addr().Is4() {
		return &api.Family{Afi: api.Family_AFI_IP, Safi: api.Family_SAFI_UNICAST}
	}
	return &api.Family{Afi: api.Family_AFI_IP6, Safi: api.Family_SAFI_UNICAST}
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

// path is what AddPath takes of a path. Its age and its local identifier change on the way.
type path struct {
	NLRI               []byte   `json:"nlri"`
	Attributes         [][]byte `json:"attributes"`
	Identifier         uint32   `json:"identifier,omitzero"`
	SourceASN          uint32   `json:"source_asn,omitzero"`
	SourceID           string   `json:"source_id,omitzero"`
	NoImplicitWithdraw bool     `json:"no_implicit_withdraw,omitzero"`
	External           bool     `json:"from_external,omitzero"`
}

func sourceOf(prefix netip.Prefix, p *api.Path) (piepa.Source, error) {
	saved := path{
		p.GetNlriBinary(),
		p.GetPattrsBinary(),
		p.GetIdentifier(),
		p.GetSourceAsn(),
		"",
		p.GetNoImplicitWithdraw(),
		p.GetIsFromExternal(),
	}
	key := prefix.String()
	if saved.Identifier != 0 {
		key += fmt.Sprintf("/id-%d", saved.Identifier)
	}
	if saved.SourceASN != 0 {
		saved.SourceID = p.GetSourceId()
		key += fmt.Sprintf("/as-%d-%s", saved.SourceASN, saved.SourceID)
	}
	data, err := json.Marshal(saved)
	return piepa.Source{Key: key, Prefix: prefix, Data: data}, err
}

// pathOf accepts only a path for the source's own prefix, so that an edited journal cannot announce
// another. Withdrawals go through AddPathStream too, since DeletePath takes an empty path to mean all
// local paths.
func pathOf(s piepa.Source) (*api.Path, error) {
	var p path
	nlri := append([]byte{byte(s.Prefix.Bits())}, s.Prefix.Addr().AsSlice()[:(s.Prefix.Bits()+7)/8]...)
	if err := json.Unmarshal(s.Data, &p); err != nil || !slices.Equal(p.NLRI, nlri) {
		return nil, fmt.Errorf("the journal's path for %s is damaged", s.Key)
	}
	return &api.Path{
		Family: familyOf(s.Prefix), NlriBinary: p.NLRI, PattrsBinary: p.Attributes, Identifier: p.Identifier,
		SourceAsn: p.SourceASN, SourceId: p.SourceID, NoImplicitWithdraw: p.NoImplicitWithdraw, IsFromExternal: p.External,
	}, nil
}

// Withdraw implements piepa.Router.
func (r *Router) Withdraw(ctx context.Context, sources []piepa.Source) error {
	return r.send(ctx, sources, true)
}

// Announce implements piepa.Router.
func (r *Router) Announce(ctx context.Context, sources []piepa.Source) error {
	return r.send(ctx, sources, false)
}

// batchSize keeps a message well below gRPC's limit.
const batchSize = 500

// send streams the paths, which is many times faster than a call for each.
func (r *Router) send(ctx context.Context, sources []piepa.Source, withdraw bool) (damaged error) {
	var paths []*api.Path
	for _, s := range sources {
		p, err := pathOf(s)
		if err != nil {
			damaged = err
			continue
		}
		p.IsWithdraw = withdraw
		paths = append(paths, p)
	}
	ctx, cancel := context.WithTimeout(ctx, r.timeout)
	defer cancel()
	stream, err := r.api.AddPathStream(ctx)
	if err != nil {
		return err
	}
	for some := range slices.Chunk(paths, batchSize) {
		if stream.Send(&api.AddPathStreamRequest{TableType: api.TableType_GLOBAL, Paths: some}) != nil {
			break // the reason comes with the reply
		}
	}
	_, err = stream.CloseAndRecv()
	return errors.Join(damaged, err)
}
