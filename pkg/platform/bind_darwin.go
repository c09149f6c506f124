package platform

import (
	"cmp"
	"net"
	"syscall"
)

// BindTo makes sockets leave by iface, whatever the routing table prefers.
func BindTo(iface *net.Interface) func(network, address string, c syscall.RawConn) error {
	return func(network, _ string, c syscall.RawConn) error {
		level, option := syscall.IPPROTO_IP, syscall.IP_BOUND_IF
		if network == "tcp6" || network == "udp6" {
			level, option = syscall.IPPROTO_IPV6, syscall.IPV6_BOUND_IF
		}
		var bindErr error
		err := c.Control(func(fd uintptr) { bindErr = syscall.SetsockoptInt(int(fd), level, option, iface.Index) })
		return cmp.Or(err, bindErr)
	}
}
