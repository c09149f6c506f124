package platform

import (
	"cmp"
	"net"
	"syscall"
)

// BindTo makes sockets leave by iface, whatever the routing table prefers.
func BindTo(iface *net.Interface) func(network, address string, c syscall.RawConn) error {
	return func(_, _ string, c syscall.RawConn) error {
		var bindErr error
		err := c.Control(func(fd uintptr) { bindErr = syscall.BindToDevice(int(fd), iface.Name) })
		return cmp.Or(err, bindErr)
	}
}
