package bench

import (
	"net/netip"
	"strings"
	"time"

	"pure.example/pure/internal/env"
	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/netpath"
	"pure.example/pure/pkg/piepa"
	"pure.example/pure/pkg/piepa/frr"
	"pure.example/pure/pkg/piepa/gobgp"
	"pure.example/pure/pkg/piepa/kube"
	"pure.example/pure/pkg/piepa/vyos"
)

// routerKinds is the table of BGP back ends.
var routerKinds = []struct {
	kind string
	open func(piepa.RouterOptions, time.Duration) (piepa.Router, error)
}{
	{"gobgp", gobgp.New},
	{"frr", frr.New},
	{"vyos", vyos.New},
}

func openRouter(o piepa.RouterOptions, timeout time.Duration) (piepa.Router, error) {
	var kinds []string
	for _, k := range routerKinds {
		if strings.EqualFold(k.kind, o.Kind) {
			return k.open(o, timeout)
		}
		kinds = append(kinds, k.kind)
	}
	return nil, fault.Errorf("its kind is %q", o.Kind).WithHint("Use one of %s", strings.Join(kinds, ", "))
}

// Open returns a bench with a client for each part that o describes. It sends nothing.
func Open(e *env.Env, o piepa.Options, prefixes []netip.Prefix, sameRouters bool) (*piepa.Bench, error) {
	if _, err := o.Check(false); err != nil {
		return nil, err
	}
	b := &piepa.Bench{Options: o}
	for _, p := range prefixes {
		b.Prefixes = append(b.Prefixes, netpath.Unmap(p)) // a router knows it only as IPv4
	}
	if len(prefixes) == 0 && o.Absent == "" {
		return nil, fault.Usagef("persona_prefixes is empty").
			WithHint("List the bench's networks or, with no bench at all, set piepa.absent")
	}
	var err error
	b.DNSCheck, err = piepa.NewDNSCheck(o, b.Prefixes, e.Rules.Internal)
	if err != nil {
		return nil, err
	}
	if len(o.Pods.Namespaces) > 0 {
		cluster, err := kube.New(o)
		if err != nil {
			return nil, err
		}
		b.Options, b.Pods, b.Lock = cluster.Options, cluster, cluster.Leases()
	}
	if len(o.BGP.Routers) > 0 {
		b.Routes, err = piepa.NewRoutes(o, b.Prefixes, sameRouters,
			func(r piepa.RouterOptions) (piepa.Router, error) { return openRouter(r, o.Timeout) })
	}
	return b, err
}
