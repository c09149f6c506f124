package netpath

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/netip"
	"slices"
	"syscall"
	"time"

	"pure.example/pure/pkg/platform"
	"pure.example/pure/pkg/record"
)

// maxAttempts is how many of a host's addresses are dialled.
const maxAttempts = 3

// direct tries the addresses in turn, within one timeout.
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

// dialFailure is classifyError for a dial to target. A router's "unreachable" and a missing local route give
// the same error, so it asks the routing table by connecting a UDP socket, which sends nothing.
func (p *Path) dialFailure(ctx context.Context, target netip.AddrPort, err error) error {
	if kind := Explain(err, record.PhaseConnect).Kind; ctx.Err() == nil &&
		(kind == record.KindNoRoute || kind == record.KindNetwork) {
		socket, routeErr := p.dialer.DialUDP(ctx, "udp", netip.AddrPort{}, target)
		switch {
		case routeErr == nil:
			_ = socket.Close()
		// For UDP this error means that there is no source address, as where IPv6 is turned off.
		case shortage(routeErr) == nil || platform.IsErrno(routeErr, syscall.EADDRNOTAVAIL):
			return &Error{record.KindNoRoute, record.PhaseConnect, DetailNoLocalRoute}
		default:
			err = routeErr
		}
	}
	return classifyError(ctx, err, record.PhaseConnect)
}

// dialOrder gives IPv6 the second attempt, for a machine that has no IPv4. addrs has IPv4 first.
func dialOrder(addrs []netip.Addr) []netip.Addr {
	if i := slices.IndexFunc(addrs, netip.Addr.Is6); i > 1 {
		return []netip.Addr{addrs[0], addrs[i], addrs[1]}
	}
	return addrs[:min(len(addrs), maxAttempts)]
}
