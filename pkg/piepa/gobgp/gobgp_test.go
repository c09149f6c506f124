package gobgp

import (
	"context"
	"errors"
	"io"
	"net"
	"net/netip"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	api "github.com/osrg/gobgp/v3/api"
	"google.golang.org/grpc"

	"pure.example/pure/pkg/piepa"
)

// daemon is a mock of gobgpd's API with one IPv4 table. test/piepa runs the real daemon.
type daemon struct {
	api.UnimplementedGobgpApiServer
	mu       sync.Mutex
	paths    []*api.Path
	listFail bool
}

func (*daemon) GetBgp(context.Context, *api.GetBgpRequest) (*api.GetBgpResponse, error) {
	return &api.GetBgpResponse{Global: &api.Global{RouterId: "192.0.2.1"}}, nil
}

func (*daemon) ListPeer(*api.ListPeerRequest, api.GobgpApi_ListPeerServer) error { return nil }

func (d *daemon) ListPath(_ *api.ListPathRequest, stream api.GobgpApi_ListPathServer) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, p := range d.paths {
		var addr [4]byte
		copy(addr[:], p.NlriBinary[1:])
		prefix := netip.PrefixFrom(netip.AddrFrom4(addr), int(p.NlriBinary[0]))
		destination := &api.Destination{Prefix: prefix.String(), Paths: []*api.Path{p}}
		if err := stream.Send(&api.ListPathResponse{Destination: destination}); err != nil {
			return err
		}
	}
	if d.listFail {
		return errors.New("cut short")
	}
	return nil
}

func (d *daemon) AddPathStream(stream api.GobgpApi_AddPathStreamServer) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	for {
		request, err := stream.Recv()
		if errors.Is(err, io.EOF) {
			return stream.SendMsg(&api.GetBgpRequest{}) // any empty message encodes the reply
		}
		if err != nil {
			return err
		}
		for _, p := range request.Paths {
			d.paths = slices.DeleteFunc(d.paths, func(old *api.Path) bool {
				return slices.Equal(old.NlriBinary, p.NlriBinary) && old.Identifier == p.Identifier
			})
			if !p.IsWithdraw {
				d.paths = append(d.paths, p)
			}
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

var query = piepa.Query{Prefixes: []netip.Prefix{netip.MustParsePrefix("198.18.0.0/16")}}

func serve(t *testing.T, d *daemon) piepa.Router {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	server := grpc.NewServer()
	api.RegisterGobgpApiServer(server, d)
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)
	router, err := New(piepa.RouterOptions{Address: listener.Addr().String()}, time.Minute)
	must(t, err)
	return router
}

func read(t *testing.T, router piepa.Router) *piepa.View {
	t.Helper()
	view, err := router.Read(t.Context(), query)
	must(t, err)
	return view
}

func TestWithdrawAndRestore(t *testing.T) {
	d := &daemon{paths: []*api.Path{
		{NlriBinary: []byte{24, 192, 0, 2}},                           // not a persona's
		{NlriBinary: []byte{24, 198, 18, 9}, NeighborIp: "192.0.2.2"}, // learned from a peer
		{NlriBinary: []byte{24, 198, 18, 8}, Identifier: 7, SourceAsn: 65001, SourceId: "192.0.2.3"},
	}}
	for i := range batchSize + 1 {
		nlri := []byte{32, 198, 18, byte(i >> 8), byte(i)}
		d.paths = append(d.paths, &api.Path{NlriBinary: nlri, PattrsBinary: [][]byte{{0x40, 1, 1, byte(i % 3)}}})
	}
	router := serve(t, d)
	before := read(t, router).Sources
	if len(before) != batchSize+2 || before[len(before)-1].Key != "198.18.8.0/24/id-7/as-65001-192.0.2.3" {
		t.Fatalf("%d sources, the last is %s", len(before), before[len(before)-1].Key)
	}

	must(t, router.Withdraw(t.Context(), before))
	if view := read(t, router); len(view.Sources) != 0 || len(view.Held) != 1 || len(d.paths) != 2 {
		t.Errorf("after the withdrawal: %+v, and %d paths", view, len(d.paths))
	}
	must(t, router.Announce(t.Context(), before))
	if !reflect.DeepEqual(read(t, router).Sources, before) {
		t.Error("the restored paths differ")
	}
}

func TestAnEditedJournalAnnouncesNoOtherPrefix(t *testing.T) {
	d := &daemon{}
	router := serve(t, d)
	good, err := sourceOf(netip.MustParsePrefix("198.18.1.0/24"), &api.Path{NlriBinary: []byte{24, 198, 18, 1}})
	must(t, err)
	edited, err := sourceOf(netip.MustParsePrefix("198.18.2.0/24"), &api.Path{NlriBinary: []byte{24, 192, 0, 2}})
	must(t, err)
	err = router.Announce(t.Context(), []piepa.Source{edited, good})
	if err == nil || !strings.Contains(err.Error(), "198.18.2.0/24 is damaged") {
		t.Errorf("got %v", err)
	}
	if sources := read(t, router).Sources; len(d.paths) != 1 || !reflect.DeepEqual(sources, []piepa.Source{good}) {
		t.Errorf("the router has %v", d.paths)
	}
}

func TestAListThatIsCutShortIsAnError(t *testing.T) {
	router := serve(t, &daemon{listFail: true})
	if _, err := router.Read(t.Context(), query); err == nil {
		t.Error("it passed for an empty table")
	}
}
