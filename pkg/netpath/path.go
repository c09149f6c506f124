package netpath

import (
	"cmp"
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"syscall"
	"time"

	"pure.example/pure/pkg/record"
)

// The audit flags of a path.
const (
	FlagAllowNet      = "allow-net"
	FlagResolverProxy = "resolver-proxy"
)

// ResolveByProxy is the value of Options.Resolver that leaves names to the proxy.
const ResolveByProxy = "proxy"

// maxAttempts is how many of a host's addresses are dialled.
const maxAttempts = 3

// Path is one way to the internet. It is safe for concurrent use.
type Path struct {
	name     string
	policy   Policy
	timeout  time.Duration
	internal func(host string) bool
	dialer   net.Dialer
	proxy    *proxy // nil without one
	names    *names // nil where the proxy resolves
	roots    func() *x509.CertPool

	iface, resolverName string
	link                *health // of the proxy or, without one, of the way to servers
}

// New checks the options and returns their path; it sends nothing. Each phase of a connection
// gets timeout. A name for which internal is true is refused without a query.
func New(o Options, policy Policy, timeout time.Duration, internal func(host string) bool) (*Path, error) {
	if timeout <= 0 {
		return nil, fmt.Errorf("the timeout is %s; give a positive one, such as 10s", timeout)
	}
	p := &Path{name: "direct", policy: policy, timeout: timeout, internal: internal}
	p.iface, p.link = o.Interface, &health{}
	p.dialer.KeepAlive = -1
	var err error
	if p.roots, err = Roots(policy.CAFile); err != nil {
		return nil, err
	}
	if o.Interface != "" {
		iface, err := net.InterfaceByName(o.Interface)
		if err != nil {
			return nil, fmt.Errorf("there is no network interface %q; name one that this machine has", o.Interface)
		}
		p.name, p.dialer.Control = "interface "+o.Interface, bindTo(iface)
	}
	if o.Proxy != "" {
		if p.proxy, err = newProxy(o, policy); err != nil {
			return nil, err
		}
		p.name = "proxy " + p.proxy.url
	}
	switch o.Resolver {
	case ResolveByProxy:
		if p.proxy == nil {
			return nil, errors.New("--resolver proxy needs a proxy; set --proxy, or name a resolver as HOST:PORT")
		}
	case "":
		p.names, p.resolverName = newNames(systemLookup), "this machine's resolver"
	default:
		server, err := resolverAddress(o.Resolver)
		if err != nil {
			return nil, err
		}
		p.names, p.resolverName = newNames(server.lookup), "the resolver "+string(server)
	}
	return p, nil
}

// String is "direct", "interface NAME" or "proxy URL". It holds no credentials.
func (p *Path) String() string { return p.name }

// Proxied reports whether the path leads through a proxy.
func (p *Path) Proxied() bool { return p.proxy != nil }

// Timeout is the deadline of each phase.
func (p *Path) Timeout() time.Duration { return p.timeout }

// WithTimeout returns the same path with another deadline for each phase.
func (p *Path) WithTimeout(timeout time.Duration) *Path {
	q := *p
	q.timeout = timeout
	return &q
}

// Judge applies the path's address guard to addr.
func (p *Path) Judge(addr netip.Addr) AddressClass { return p.policy.Judge(addr) }

// Retry makes the next dial to host rest on a new lookup, if the last one failed.
func (p *Path) Retry(ctx context.Context, host string) {
	if p.names != nil {
		p.names.retry(ctx, strings.TrimSuffix(host, "."), p.timeout)
	}
}

// Check applies the address guard to host and fills t, without connecting.
func (p *Path) Check(ctx context.Context, host string, t *Trace) error {
	_, err := p.resolve(ctx, host, t)
	return err
}

// ListenUDP returns a socket on the path's interface and the guarded address of host, for QUIC.
// A proxied path has none.
func (p *Path) ListenUDP(ctx context.Context, host string, port uint16) (net.PacketConn, net.Addr, error) {
	if p.proxy != nil {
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
		return nil, nil, blame(ctx, err, record.PhaseConnect)
	}
	return conn, net.UDPAddrFromAddrPort(netip.AddrPortFrom(addrs[0], port)), nil
}

// Roots returns the embedded public roots and those of the policy's CA file.
func (p *Path) Roots() *x509.CertPool { return p.roots() }

// Flags returns an audit flag for each way past the address rule that is set.
func (p *Path) Flags() []string {
	var flags []string
	if len(p.policy.AllowNets) > 0 {
		flags = append(flags, FlagAllowNet)
	}
	if p.names == nil {
		flags = append(flags, FlagResolverProxy)
	}
	return flags
}

// Trace is what a dial showed, whether or not it succeeded.
type Trace struct {
	Address      netip.Addr // dialled, refused or, behind a proxy, resolved
	DNS, Connect time.Duration
	ProxyStatus  int         // of a refused CONNECT
	ProxyHeader  http.Header // of that refusal
	Authorized   bool        // the CONNECT carried credentials
}

// Dial connects to hostport under the address guard, through a tunnel if there is a proxy.
func (p *Path) Dial(ctx context.Context, hostport string) (net.Conn, error) {
	return p.DialTrace(ctx, hostport, &Trace{})
}

// DialTrace is Dial, and fills t.
func (p *Path) DialTrace(ctx context.Context, hostport string, t *Trace) (net.Conn, error) {
	return p.dial(ctx, hostport, t, p.tunnel)
}

// DialHTTP is DialTrace for plain HTTP. Behind a proxy it returns a connection to the proxy
// itself, on which requests for hostport alone go in absolute form, each through Authorize.
func (p *Path) DialHTTP(ctx context.Context, hostport string, t *Trace) (net.Conn, error) {
	return p.dial(ctx, hostport, t, func(ctx context.Context, _ string, t *Trace) (net.Conn, error) {
		return p.dialProxy(ctx, t)
	})
}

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
	if p.proxy != nil {
		return viaProxy(ctx, hostport, t)
	}
	return p.direct(ctx, addrs, port, t)
}

// resolve returns the addresses of host if the guard lets all of them pass.
func (p *Path) resolve(ctx context.Context, host string, t *Trace) ([]netip.Addr, error) {
	var addrs []netip.Addr
	var lookupErr error
	name := strings.ToLower(strings.TrimSuffix(host, "."))
	switch literal, err := netip.ParseAddr(host); {
	case err == nil:
		addrs = []netip.Addr{literal.Unmap()}
	case !isName(name):
		return nil, &Error{record.KindAddress, record.PhaseGuard, "neither a host name nor an address in its usual form"}
	case p.internal(name):
		return nil, &Error{record.KindInternal, record.PhaseGuard, "an internal name"}
	case p.names == nil:
		return nil, nil
	default:
		start := time.Now()
		addrs, lookupErr = p.names.lookup(ctx, name, p.timeout)
		t.DNS = time.Since(start)
	}
	if addr, refusal := p.policy.check(addrs); refusal != nil {
		t.Address = addr
		return nil, refusal
	}
	// Half an answer will do where we dial it ourselves; a proxy might dial the other half.
	if lookupErr != nil && (len(addrs) == 0 || p.proxy != nil) {
		return nil, lookupErr
	}
	t.Address = addrs[0]
	return addrs, nil
}

// isName rejects what would break a CONNECT line, and what a proxy could read as an address,
// such as 0x7f.1.
func isName(name string) bool {
	last := name[strings.LastIndexByte(name, '.')+1:]
	if hex, ok := strings.CutPrefix(last, "0x"); ok && strings.Trim(hex, "0123456789abcdef") == "" {
		return false
	}
	return strings.Trim(last, "0123456789") != "" && strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789-_.") == ""
}

func (p *Path) direct(ctx context.Context, addrs []netip.Addr, port uint16, t *Trace) (net.Conn, error) {
	addrs = dialOrder(addrs)
	deadline := time.Now().Add(p.timeout)
	var first, unrouted error
	for i, addr := range addrs {
		start, dialer := time.Now(), p.dialer
		dialer.Deadline = deadline
		if i < len(addrs)-1 {
			dialer.Deadline = start.Add(deadline.Sub(start) / 2)
		}
		target := netip.AddrPortFrom(addr, port)
		conn, err := dialer.DialTCP(ctx, "tcp", netip.AddrPort{}, target)
		if err == nil {
			t.Address, t.Connect = addr, time.Since(start)
			p.link.noteSuccess(target.String())
			return conn, nil
		}
		t.Connect += time.Since(start)
		err = p.dialFailure(ctx, target, err)
		switch failure, ofHost := errors.AsType[*Error](err); {
		case !ofHost:
			return nil, err
		case failure.Detail == DetailNoLocalRoute: // another address may tell more of the site
			unrouted = err
		default:
			first = cmp.Or(first, err)
		}
	}
	return nil, cmp.Or(first, unrouted)
}

// dialFailure is blame for a dial to target. A router's "unreachable" and a missing local route give
// the same error, so it asks the routing table by connecting a UDP socket, which sends nothing.
func (p *Path) dialFailure(ctx context.Context, target netip.AddrPort, err error) error {
	if kind := Explain(err, record.PhaseConnect).Kind; ctx.Err() == nil && (kind == record.KindNoRoute || kind == record.KindNetwork) {
		socket, routeErr := p.dialer.DialUDP(ctx, "udp", netip.AddrPort{}, target)
		switch {
		case routeErr == nil:
			_ = socket.Close()
		// For UDP this error means that there is no source address, as where IPv6 is turned off.
		case shortage(routeErr) == nil || errors.Is(routeErr, syscall.EADDRNOTAVAIL):
			return &Error{record.KindNoRoute, record.PhaseConnect, DetailNoLocalRoute}
		default:
			err = routeErr
		}
	}
	return blame(ctx, err, record.PhaseConnect)
}

// dialOrder gives IPv6 the second attempt, for a machine that has no IPv4. addrs has IPv4 first.
func dialOrder(addrs []netip.Addr) []netip.Addr {
	if i := slices.IndexFunc(addrs, netip.Addr.Is6); i > 1 {
		return []netip.Addr{addrs[0], addrs[i], addrs[1]}
	}
	return addrs[:min(len(addrs), maxAttempts)]
}

// blame turns err into the host's failure, unless the run was stopped or this machine is at fault.
func blame(ctx context.Context, err error, phase string) error {
	if err := cmp.Or(context.Cause(ctx), shortage(err)); err != nil {
		return err
	}
	return Explain(err, phase)
}
