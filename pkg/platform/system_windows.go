package platform

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	_ "time/tzdata" // Windows has no zones by their IANA names

	"golang.org/x/sys/windows"
)

// CanIsolate is false, as a closed console leaves a process only seconds to restore the network.
const CanIsolate = false

// PipesKeepOnlyASCII is true, as PowerShell 5.1 damages all other text that goes through | or >.
const PipesKeepOnlyASCII = true

var stopSignals = []os.Signal{os.Interrupt, syscall.SIGTERM}

// StateHome returns the folder for programs' data, which a roaming profile does not copy to a server.
func StateHome() (string, error) { return os.UserCacheDir() }

// ConfigHome returns the folder for programs' settings.
func ConfigHome() (string, error) { return os.UserConfigDir() }

// SameVariable reports whether two names stand for one environment variable.
func SameVariable(a, b string) bool { return strings.EqualFold(a, b) }

// EnableEscapes makes a terminal follow escape sequences, and reports whether it does.
func EnableEscapes(terminal *os.File) bool {
	var mode uint32
	console := windows.Handle(terminal.Fd())
	return windows.GetConsoleMode(console, &mode) == nil &&
		windows.SetConsoleMode(console, mode|windows.ENABLE_VIRTUAL_TERMINAL_PROCESSING) == nil
}

// Browsers returns the places outside PATH where a Chromium may be installed. Edge is one.
func Browsers() (paths []string) {
	for _, program := range []string{`Microsoft\Edge\Application\msedge.exe`, `Google\Chrome\Application\chrome.exe`} {
		for _, variable := range []string{"ProgramFiles(x86)", "ProgramFiles", "LocalAppData"} {
			if dir := os.Getenv(variable); dir != "" {
				paths = append(paths, filepath.Join(dir, program))
			}
		}
	}
	return paths
}

// BrowserEnvironment returns the variables of a browser that keeps its temporary files in dir. The user's own
// folders stay, as Windows cannot look up its known folders without them.
func BrowserEnvironment(dir string) []string {
	environ := []string{"TEMP=" + dir, "TMP=" + dir}
	for _, name := range []string{
		"PATH", "SystemDrive", "SystemRoot", "windir", "ProgramData", "ProgramFiles", "ProgramFiles(x86)",
		"ProgramW6432", "UserProfile", "AppData", "LocalAppData",
	} {
		if value, set := os.LookupEnv(name); set {
			environ = append(environ, name+"="+value)
		}
	}
	return environ
}

// EnableColour makes a console show colours, and reports whether it can.
func EnableColour(terminal *os.File) bool { return EnableEscapes(terminal) }
