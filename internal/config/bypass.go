package config

import (
	"cmp"
	"net/url"
	"strings"

	"pure.example/pure/pkg/netpath"
)

// BypassPath returns the way through the firewall undecrypted, and whether there is one. It takes dut's
// resolver where it names none. Another port of dut's proxy also takes dut's interface and credentials.
func (c *Config) BypassPath() (o netpath.Options, set bool) {
	o, dut := c.Bypass, c.DUT
	if !o.Proxied() && o.Interface == "" {
		return o, false
	}
	if o.Proxied() || dut.Resolver != netpath.ResolveByProxy {
		o.Resolver = cmp.Or(o.Resolver, dut.Resolver)
	}
	if host := proxyHost(o.Proxy); host == "" || host != proxyHost(dut.Proxy) {
		return o, true
	}
	o.Interface = cmp.Or(o.Interface, dut.Interface)
	if o.ProxyUser == "" {
		o.ProxyUser, o.ProxyKeytab, o.ProxyAuth = dut.ProxyUser, dut.ProxyKeytab, dut.ProxyAuth
		o.ProxyPasswordEnv, o.ProxyPasswordFile = dut.ProxyPasswordEnv, dut.ProxyPasswordFile
	}
	return o, true
}

// proxyHost takes a proxy with or without its scheme, as netpath does.
func proxyHost(proxy string) string {
	if !strings.Contains(proxy, "://") {
		proxy = "http://" + proxy
	}
	u, err := url.Parse(proxy)
	if err != nil {
		return ""
	}
	return strings.ToLower(u.Hostname())
}
