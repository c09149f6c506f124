// Package gobgp withdraws and announces the local paths of a GoBGP 3 daemon, through its gRPC API.
package gobgp

import (
	"context"
	"crypto/tls"
	"errors"
	"slices"
	"time"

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
		if err := stream.Send(&api.AddPathStreamRequest{TableType: api.TableType_GLOBAL, Paths: some}); err != nil {
			break // the reason comes with the reply
		}
	}
	_, err = stream.CloseAndRecv()
	return errors.Join(damaged, err)
}
