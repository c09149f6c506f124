//go:build unix

package platform

import (
	"os"
	"path/filepath"
	"syscall"
)

// CanIsolate reports whether a bench may be isolated from this system.
const CanIsolate = true

// PipesKeepOnlyASCII reports whether the system's shell may damage other text that goes through | or >.
const PipesKeepOnlyASCII = false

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

// BrowserEnvironment returns the variables of a browser that keeps its files, and its trust store, in dir.
func BrowserEnvironment(dir string) []string {
	return []string{"HOME=" + dir, "TMPDIR=" + dir, "TMP=" + dir, "PATH=" + os.Getenv("PATH")}
}

// StateHome returns the folder for programs' data.
func StateHome() (string, error) { return belowHome(".local/state") }

// ConfigHome returns the folder for programs' settings.
func ConfigHome() (string, error) { return belowHome(".config") }

func belowHome(dir string) (string, error) {
	home, err := os.UserHomeDir()
	return filepath.Join(home, dir), err
}

// SameVariable reports whether two names stand for one environment variable.
func SameVariable(a, b string) bool { return a == b }

// EnableEscapes makes a terminal follow escape sequences, and reports whether it does.
func EnableEscapes(*os.File) bool { return true }

// EnableColour reports whether a terminal shows colours.
func EnableColour(*os.File) bool { return os.Getenv("TERM") != "dumb" }
