package platform

import (
	"strings"

	"golang.org/x/sys/windows/registry"
)

// userProxy reads the settings that Edge follows. "Automatically detect settings" is on by default, and so
// is not taken as a wish for WPAD.
func userProxy() (s ProxySettings) {
	const settings = `Software\Microsoft\Windows\CurrentVersion\Internet Settings`
	key, err := registry.OpenKey(registry.CURRENT_USER, settings, registry.QUERY_VALUE)
	if err != nil {
		return s
	}
	defer key.Close()
	list := func(name string) []string {
		text, _, _ := key.GetStringValue(name)
		return strings.Fields(strings.ReplaceAll(strings.ToLower(text), ";", " "))
	}
	s.PAC, _, _ = key.GetStringValue("AutoConfigURL")
	if enabled, _, _ := key.GetIntegerValue("ProxyEnable"); enabled == 0 {
		return s
	}
	for _, entry := range list("ProxyServer") {
		switch scheme, address, perScheme := strings.Cut(entry, "="); {
		case !perScheme:
			s.HTTP, s.HTTPS = entry, entry
		case scheme == "http":
			s.HTTP = address
		case scheme == "https":
			s.HTTPS = address
		}
	}
	s.BypassPatterns = list("ProxyOverride")
	return s
}
