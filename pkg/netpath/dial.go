package netpath

import (
	"context"
	"net"
	"net/http"
	"net/netip"
	"time"

	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/verbose"
)

// Trace is what a dial showed, whether or not it succeeded.
type Trace struct {
	Address      netip.Addr // dialled, refused or, behind a proxy, resolved
	DNS, Connect time.Duration
	Auth         time.Duration // spent on signing in to the proxy, and no part of Connect
	ProxyStatus  int           // of a refused CONNECT
	ProxyHeader  http.Header   // of that refusal
	Authorized   bool          // the CONNECT carried credentials
}

// Dial connects to hostport under the address guard, through a tunnel if there is a proxy.
func (p *Path) Dial(ctx context.Context, hostport string) (net.Conn, error) {
	return p.DialTrace(ctx, hostport, &Trace{})
}

// DialTrace is Dial, and fills t.
func (p *Path) DialTrace(ctx context.Context, hostport string, t *Trace) (net.Conn, error) {
	p, err := p.For(ctx, "https", hostport, "/")
	if err != nil {
		return nil, err
	}
	return p.dial(ctx, hostport, t, p.tunnel)
}

// DialHTTP is DialTrace for plain HTTP. Behind a proxy it returns a connection to the proxy
// itself, on which requests for hostport alone go in absolute form, each through Authorize.
// The path must come from For.
func (p *Path) DialHTTP(ctx context.Context, hostport string, t *Trace) (net.Conn, error) {
	return p.dial(ctx, hostport, t, func(ctx context.Context, _ string, t *Trace) (net.Conn, error) {
		return p.dialProxy(ctx, t)
	})
}

// dial applies the address guard, and then chooses the route: through the proxy, or direct.
func (p *Path) dial(
	ctx context.Context, hostport string, t *Trace, viaProxy func(context.Context, string, *Trace) (net.Conn, error),
) (net.Conn, error) {
	host, portText, err := net.SplitHostPort(hostport)
	port, portErr := parsePort(portText)
	if err != nil || portErr != nil {
		return nil, &Error{record.KindAddress, record.PhaseGuard, "not a host and port"}
	}
	addrs, err := p.resolve(ctx, host, t)
	if err != nil {
		return nil, err
	}
	var conn net.Conn
	switch {
	case p.router != nil:
		return nil, fault.Unexpectedf("no route was chosen for a request")
	case p.proxy != nil:
		conn, err = viaProxy(ctx, hostport, t)
	case len(addrs) == 0 && p.names == nil:
		return nil, fault.Errorf("the route to a host is DIRECT, and --resolver proxy leaves no way to look it up").
			WithHint("Name a resolver as HOST:PORT")
	case len(addrs) == 0:
		err = &Error{Kind: record.KindNXDomain, Phase: record.PhaseDNS}
	default:
		conn, err = p.direct(ctx, addrs, port, t)
	}
	if verbose.On() {
		verbose.Log("connect", "to", hostport, "address", t.Address, "path", p.name, "took", t.Connect,
			"failure", KindOf(err))
	}
	return conn, err
}

// ListenUDP returns a socket on the path's interface and the guarded address of host, for QUIC.
// A proxied path has none.
func (p *Path) ListenUDP(ctx context.Context, host string, port uint16) (net.PacketConn, net.Addr, error) {
	if p.Proxied() {
		return nil, nil, &Error{record.KindNoRoute, record.PhaseProxy, "UDP does not go through a proxy"}
	}
	addrs, err := p.resolve(ctx, host, &Trace{})
	if err != nil {
		return nil, nil, err
	}
	network := "udp6"
	if addrs[0].Is4() {
		network = "udp4"
	}
	conn, err := (&net.ListenConfig{Control: p.dialer.Control}).ListenPacket(ctx, network, ":0")
	if err != nil {
		return nil, nil, classifyError(ctx, err, record.PhaseConnect)
	}
	return conn, net.UDPAddrFromAddrPort(netip.AddrPortFrom(addrs[0], port)), nil
}
