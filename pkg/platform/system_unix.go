//go:build unix

package platform

import (
	"os"
	"syscall"
)

// CanIsolate reports whether a bench may be isolated from this system.
const CanIsolate = true

var stopSignals = []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT, syscall.SIGTSTP}

var posixErrors map[syscall.Errno]syscall.Errno

// Browsers returns the places outside PATH where a Chromium may be installed.
func Browsers() []string {
	return []string{
		"/Applications/Chromium.app/Contents/MacOS/Chromium",
		"/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
	}
}

// HasUnread reports whether the kernel holds data for a socket.
func HasUnread(fd uintptr) bool {
	n, _, _ := syscall.Recvfrom(int(fd), make([]byte, 1), syscall.MSG_PEEK|syscall.MSG_DONTWAIT)
	return n > 0
}
