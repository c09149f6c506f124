package platform

import (
	"errors"
	"math/bits"
	"net"
	"strings"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// HasUnread reports whether the kernel holds data for a socket.
func HasUnread(fd uintptr) bool {
	const fionread = 0x4004667f
	var unread, size uint32
	err := windows.WSAIoctl(windows.Handle(fd), fionread, nil, 0, (*byte)(unsafe.Pointer(&unread)), 4, &size, nil, 0)
	return err == nil && unread > 0
}

// BindTo returns the control function that ties a socket to an interface.
func BindTo(iface *net.Interface) func(network, address string, c syscall.RawConn) error {
	const unicastInterface = 31 // IP_UNICAST_IF and IPV6_UNICAST_IF
	return func(network, _ string, c syscall.RawConn) error {
		level, index := windows.IPPROTO_IP, int(bits.ReverseBytes32(uint32(iface.Index))) // IPv4 wants network order
		if strings.HasSuffix(network, "6") {
			level, index = windows.IPPROTO_IPV6, iface.Index
		}
		var bindErr error
		err := c.Control(func(fd uintptr) {
			bindErr = windows.SetsockoptInt(windows.Handle(fd), level, unicastInterface, index)
		})
		return errors.Join(err, bindErr)
	}
}
