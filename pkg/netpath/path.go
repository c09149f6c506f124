package netpath

import (
	"crypto/x509"
	"net"
	"net/netip"
	"time"

	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/platform"
)

// The audit flags of a path.
const (
	FlagAllowNet      = "allow-net"
	FlagResolverProxy = "resolver-proxy"
)

// ResolveByProxy is the value of Options.Resolver that leaves names to the proxy.
const ResolveByProxy = "proxy"

// Path is one way to the internet. It is safe for concurrent use.
type Path struct {
	name        string
	policy      Policy
	timeout     time.Duration
	internal    func(host string) bool
	dialer      net.Dialer
	proxy       *proxy  // nil without one
	router      *router // chooses the proxy for each URL, if it is set
	route       string  // what a router chose
	credentials *credentials
	names       *dnsCache // nil where the proxy resolves
	roots       func() *x509.CertPool

	own      *Path // for ownHosts
	ownHosts []string
	// lookupOptional lets a name that our resolver does not know go to the proxy, which may know it.
	lookupOptional bool

	iface, resolverName string
	link                *health // of the proxy or, without one, of the way to servers
}

// New checks the options and returns their path; it sends nothing. Each phase of a connection
// gets timeout. A name for which internal is true is refused without a query.
func New(o Options, policy Policy, timeout time.Duration, internal func(host string) bool) (*Path, error) {
	if timeout <= 0 {
		return nil, fault.Errorf("the timeout is %s", timeout).WithHint("Give a positive one, such as 10s")
	}
	p := &Path{name: "direct", policy: policy, timeout: timeout, internal: internal}
	p.iface, p.link = o.Interface, &health{}
	p.dialer.KeepAlive = -1
	var err error
	p.roots, err = Roots(policy.CAFile)
	if err != nil {
		return nil, err
	}
	if o.Interface != "" {
		iface, err := net.InterfaceByName(o.Interface)
		if err != nil {
			return nil, fault.Errorf("there is no network interface %q", o.Interface).
				WithHint("Name one that this machine has")
		}
		p.name, p.dialer.Control = "interface "+o.Interface, platform.BindTo(iface)
	}
	err = p.setProxy(o)
	if err != nil {
		return nil, err
	}
	switch o.Resolver {
	case ResolveByProxy:
		if !p.Proxied() {
			return nil, fault.Errorf("--resolver proxy needs a proxy").
				WithHint("Set --proxy, or name a resolver as HOST:PORT")
		}
	case "":
		p.names, p.resolverName = newDNSCache(systemLookup), "this machine's resolver"
	default:
		server, err := resolverAddress(o.Resolver)
		if err != nil {
			return nil, err
		}
		p.names, p.resolverName = newDNSCache(server.lookup), "the resolver "+string(server)
	}
	return p, nil
}

// String is "direct", "interface NAME", "proxy URL" or "pac SOURCE". It holds no credentials.
func (p *Path) String() string { return p.name }

// Proxied reports whether the path leads through a proxy, or may for some URLs.
func (p *Path) Proxied() bool { return p.proxy != nil || p.router != nil }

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
