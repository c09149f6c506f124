// Package netpath is the only code that dials for a record: it owns the proxy, the interface,
// the resolver, the trusted roots and the address guard.
package netpath

import "net/netip"

// Options describes one network path: the config's egress section, or its dut section for the path
// through the firewall (DUT, the device under test).
type Options struct {
	Proxy             string `mapstructure:"proxy"`
	ProxyUser         string `mapstructure:"proxy_user"`
	ProxyPasswordEnv  string `mapstructure:"proxy_password_env"`
	ProxyPasswordFile string `mapstructure:"proxy_password_file"`
	ProxyKeytab       string `mapstructure:"proxy_keytab"`
	ProxyAuth         string `mapstructure:"proxy_auth"` // the only scheme to use, or empty for the best
	PAC               string `mapstructure:"pac"`        // a file or a URL
	PACClient         string `mapstructure:"pac_client"` // the address that the script takes for its own
	Interface         string `mapstructure:"interface"`
	Resolver          string `mapstructure:"resolver"`     // HOST:PORT, "proxy", or empty for the system's
	CA                string `mapstructure:"ca"`           // a PEM file of the CAs that sign on this path
	UntrustedCA       string `mapstructure:"untrusted_ca"` // the same, for origins that the firewall distrusts
}

// Proxied reports whether the options name a proxy or a PAC file.
func (o Options) Proxied() bool { return o.Proxy != "" || o.PAC != "" }

// Policy holds what is the same on every path: the config's top-level keys.
type Policy struct {
	PersonaPrefixes []netip.Prefix `mapstructure:"persona_prefixes"`
	PersonaCA       string         `mapstructure:"persona_ca"`
	AllowNets       []netip.Prefix `mapstructure:"allow_nets"`
	CAFile          string         `mapstructure:"ca_file"`
}

// DefaultPolicy returns the policy of an empty config.
func DefaultPolicy() Policy {
	return Policy{PersonaPrefixes: []netip.Prefix{netip.MustParsePrefix("200.130.0.0/16")}}
}
