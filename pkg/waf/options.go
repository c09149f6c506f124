// Package waf tells what a response is: a bot defence, a firewall's block page, a login wall or a page.
package waf

import "net/netip"

// Options is the config's waf section.
type Options struct {
	SignatureFiles []string       `mapstructure:"signature_files"`
	Sinkholes      []netip.Prefix `mapstructure:"sinkholes"` // beside the vendors' own
}
