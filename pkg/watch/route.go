package watch

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"slices"

	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/netpath"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/verbose"
)

// CheckRoutes refuses a load whose packets would leave by another interface than the firewall's.
// An engine cannot be bound to one, so it follows the machine's routes. The hosts that no check has
// dialled are looked up, up to MaxHosts of them.
func (t *Test) CheckRoutes(ctx context.Context, name string, records record.Stream) error {
	iface, err := net.InterfaceByName(name)
	if err != nil {
		return fault.Usagef("there is no network interface %q", name).WithHint("Name one that this machine has")
	}
	own, err := iface.Addrs()
	if err != nil {
		return err
	}
	checked, lookedUp := map[netip.Addr]bool{}, map[string]bool{}
	return record.Each(records, func(r *record.Record) error {
		addrs := dialled(r)
		if len(addrs) == 0 && !lookedUp[r.Host] && len(lookedUp) < t.MaxHosts {
			lookedUp[r.Host] = true
			var trace netpath.Trace
			err := t.Client.Path.Check(ctx, r.Host, &trace)
			if err == nil {
				addrs = append(addrs, trace.Address)
			}
		}
		for _, addr := range addrs {
			if checked[addr] {
				continue
			}
			verbose.Log("route check", "host", r.Host, "address", addr, "interface", name)
			if !leavesFrom(addr, own) {
				return &fault.Refusal{
					Gate: "route",
					Figures: fmt.Sprintf("the route to %s (%s) does not leave by %s, so the load would miss the firewall",
						r.Host, addr, name),
					Hint: "Route the plan's hosts through that interface, or start pure run in a network namespace that does",
				}
			}
			checked[addr] = true
		}
		return nil
	})
}

// dialled returns the addresses of the record's last visit.
func dialled(r *record.Record) (addrs []netip.Addr) {
	visits := r.Visits()
	if len(visits) == 0 {
		return nil
	}
	for _, hop := range visits[len(visits)-1].Hops {
		if addr, err := netip.ParseAddr(hop.Address); err == nil {
			addrs = append(addrs, addr)
		}
	}
	return addrs
}

// leavesFrom reports whether the route to addr has one of own as its source. Connecting a UDP
// socket picks the route, and sends nothing.
func leavesFrom(addr netip.Addr, own []net.Addr) bool {
	conn, err := net.DialUDP("udp", nil, net.UDPAddrFromAddrPort(netip.AddrPortFrom(addr, 443)))
	if err != nil {
		return false
	}
	defer conn.Close()
	source, _ := conn.LocalAddr().(*net.UDPAddr)
	return slices.ContainsFunc(own, func(a net.Addr) bool {
		network, ok := a.(*net.IPNet)
		return ok && network.IP.Equal(source.IP)
	})
}
