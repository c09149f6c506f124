// Package cost times URLs in interleaved rounds, directly and through the firewall. It writes the times
// into the records; package summary makes the figures of them. Start at measure.
package cost

import (
	"time"

	"pure.example/pure/pkg/fault"
)

// maxPairs keeps a run from becoming a load test of other people's sites.
const maxPairs = 100

// Options is the config's cost section.
type Options struct {
	Concurrency int           `mapstructure:"concurrency"`
	Timeout     time.Duration `mapstructure:"timeout"`
	Pairs       int           `mapstructure:"pairs"`     // warm ones, for each URL
	PerSite     int           `mapstructure:"per_site"`  // the most URLs of one site
	SiteRate    float64       `mapstructure:"site_rate"` // the most requests a second to one site
	Pages       int           `mapstructure:"pages"`     // how many hosts get a page timed in Chromium
	Budget      time.Duration `mapstructure:"budget"`    // for the delay of the first byte; 0 is none
}

// Defaults returns the options of an empty config.
func Defaults() Options {
	return Options{Concurrency: 64, Timeout: 10 * time.Second, Pairs: 6, PerSite: 5, SiteRate: 2}
}

// Check returns a usage error for options that no run can have.
func (o Options) Check() error {
	switch {
	case o.Pairs < 1 || o.Pairs > maxPairs:
		return fault.Usagef("the number of pairs is %d", o.Pairs).
			WithHint("Give 1 to %d; more sites narrow an interval better than more pairs do", maxPairs)
	case o.PerSite < 1:
		return fault.Usagef("the number of URLs for a site is %d", o.PerSite).WithHint("Give 1 or more")
	case o.SiteRate < 0.01:
		return fault.Usagef("the rate for a site is %v", o.SiteRate).WithHint("Give 0.01 or more requests a second")
	case o.Concurrency < 1:
		return fault.Usagef("the concurrency is %d", o.Concurrency).WithHint("Give 1 or more")
	}
	return nil
}
