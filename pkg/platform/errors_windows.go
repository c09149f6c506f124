package platform

import (
	"syscall"

	"golang.org/x/sys/windows"
)

// posixErrors has two names for most network errors, as an overlapped call may end with either.
var posixErrors = map[syscall.Errno]syscall.Errno{
	windows.WSAECONNREFUSED:           syscall.ECONNREFUSED,
	windows.ERROR_CONNECTION_REFUSED:  syscall.ECONNREFUSED,
	windows.ERROR_PORT_UNREACHABLE:    syscall.ECONNREFUSED,
	windows.WSAECONNRESET:             syscall.ECONNRESET,
	windows.ERROR_NETNAME_DELETED:     syscall.ECONNRESET,
	windows.WSAECONNABORTED:           syscall.ECONNRESET,
	windows.ERROR_CONNECTION_ABORTED:  syscall.ECONNRESET,
	windows.WSAETIMEDOUT:              syscall.ETIMEDOUT,
	windows.ERROR_SEM_TIMEOUT:         syscall.ETIMEDOUT,
	windows.WSAENETUNREACH:            syscall.ENETUNREACH,
	windows.ERROR_NETWORK_UNREACHABLE: syscall.ENETUNREACH,
	windows.WSAEHOSTUNREACH:           syscall.EHOSTUNREACH,
	windows.ERROR_HOST_UNREACHABLE:    syscall.EHOSTUNREACH,
	windows.WSAENETDOWN:               syscall.ENETDOWN,
	windows.WSAEACCES:                 syscall.EACCES,
	windows.WSAEMFILE:                 syscall.EMFILE,
	windows.WSAEADDRNOTAVAIL:          syscall.EADDRNOTAVAIL,
	windows.WSAEADDRINUSE:             syscall.EADDRINUSE,
	windows.WSAENOBUFS:                syscall.ENOBUFS,
	windows.WSANO_DATA:                syscall.ENODATA,
	windows.ERROR_NOT_ENOUGH_MEMORY:   syscall.ENOMEM,
	windows.WSAESHUTDOWN:              syscall.EPIPE,
	windows.ERROR_BROKEN_PIPE:         syscall.EPIPE,
	windows.ERROR_NO_DATA:             syscall.EPIPE,
	windows.ERROR_PIPE_NOT_CONNECTED:  syscall.EPIPE,
	windows.ERROR_DISK_FULL:           syscall.ENOSPC,
	windows.ERROR_HANDLE_DISK_FULL:    syscall.ENOSPC,
	windows.ERROR_DISK_QUOTA_EXCEEDED: syscall.EDQUOT,
	windows.ERROR_WRITE_PROTECT:       syscall.EROFS,
}
