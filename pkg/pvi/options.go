// Package pvi takes the baseline: it finds out whether a URL works on the open internet, away from
// the firewall.
package pvi

import (
	"slices"
	"time"

	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/fetch"
)

// DepthBrowser is the depth that goes beyond those of package fetch.
const DepthBrowser = "browser"

// Options is the config's pvi section.
type Options struct {
	Concurrency int           `mapstructure:"concurrency"`
	Timeout     time.Duration `mapstructure:"timeout"`
	Depth       string        `mapstructure:"depth"`   // tls, head, fetch or browser
	MaxAge      time.Duration `mapstructure:"max_age"` // of a baseline that is reused; 0: none is
	Pages       int           `mapstructure:"pages"`   // how many hosts get a page loaded whole

	// Thorough makes every check on every URL: it loads each page whole, and reads a download to its end.
	Thorough bool `mapstructure:"-"`
}

// Defaults returns the options of an empty config.
func Defaults() Options {
	return Options{Concurrency: 512, Timeout: 10 * time.Second, Depth: DepthBrowser, Pages: 100}
}

// Check returns a usage error for options that no run can have.
func (o Options) Check() error {
	switch {
	case o.Depth != DepthBrowser && !slices.Contains(depths, o.Depth):
		return fault.Usagef("there is no depth %q", o.Depth).WithHint("As the depth, use tls, head, fetch or browser")
	case o.Pages < 0:
		return fault.Usagef("the number of pages is %d", o.Pages).WithHint("Give 0 or more")
	case o.Concurrency < 1:
		return fault.Usagef("the concurrency is %d", o.Concurrency).WithHint("Give 1 or more")
	}
	return nil
}

var depths = []string{fetch.DepthTLS, fetch.DepthHead, fetch.DepthFetch}
