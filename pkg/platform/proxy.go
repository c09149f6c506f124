package platform

import "golang.org/x/net/http/httpproxy"

// ProxySettings is how the system sends requests: by a PAC file, by fixed proxies, or directly if it is zero.
type ProxySettings struct {
	PAC         string
	HTTP, HTTPS string
	Bypass      string // in the form of no_proxy
	// BypassPatterns have * and ?, and <local> stands for names without a dot.
	BypassPatterns []string
}

// IsSet reports whether the settings name a PAC file or a proxy.
func (s ProxySettings) IsSet() bool { return s.PAC != "" || s.HTTP != "" || s.HTTPS != "" }

// SystemProxy returns what the environment's proxy variables say, or else the user's settings.
func SystemProxy() ProxySettings {
	env := httpproxy.FromEnvironment()
	if s := (ProxySettings{HTTP: env.HTTPProxy, HTTPS: env.HTTPSProxy, Bypass: env.NoProxy}); s.IsSet() {
		return s
	}
	return userProxy()
}
