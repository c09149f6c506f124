// Package plan picks and weights the URLs of a test, and writes them into a folder that says where they
// came from. It goes by the visits of PVI, the baseline on the open internet, and of PVP, the check
// through the firewall.
package plan

import (
	"time"

	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/filter"
)

// maxVisits keeps the product of a visit's number and the stride exact in JavaScript's floating point.
const maxVisits = 90_000_000

// Options is the config's plan section.
type Options struct {
	Top              int           `mapstructure:"top"`      // 0 keeps all
	PerSite          int           `mapstructure:"per_site"` // 0 keeps all
	Filter           filter.Filter `mapstructure:",squash"`
	AllowCategories  []string      `mapstructure:"allow_categories"`
	AcknowledgeStale bool          `mapstructure:"acknowledge_stale"`

	Rate     float64       `mapstructure:"rate"`      // page visits a second, over all sites
	SiteRate float64       `mapstructure:"site_rate"` // the most requests a second that one site gets
	Duration time.Duration `mapstructure:"duration"`
	Flatten  bool          `mapstructure:"flatten"` // under a cap, keep the rate and change the mix
	Runners  int           `mapstructure:"runners"` // pods of the k6-operator's TestRun

	MaxFailed   float64       `mapstructure:"max_failed"`   // a share of the requests
	MaxSlowdown time.Duration `mapstructure:"max_slowdown"` // of the 95th percentile
}

// Defaults returns the options of an empty config. The rates are low, since the sites are other people's.
// Top also bounds memory, which holds a little of each picked record.
func Defaults() Options {
	return Options{
		Top: 100_000, Rate: 10, SiteRate: 2, Duration: time.Minute, Runners: 1,
		MaxFailed: 0.01, MaxSlowdown: time.Second,
	}
}

// Check reports options that no plan can meet.
func (o Options) Check() error {
	if o.Rate <= 0 || o.SiteRate <= 0 || o.Duration <= 0 || o.Runners <= 0 {
		return fault.Usagef("a plan's rate, site rate, duration and runners must be above zero").
			WithHint("Raise the one that is zero, or leave it out")
	}
	if o.Rate*o.Duration.Seconds() > maxVisits {
		return fault.Usagef("a plan has at most %d visits", maxVisits).WithHint("Lower --rate or --duration")
	}
	if o.MaxFailed >= 1 {
		return fault.Usagef("plan.max_failed is %v", o.MaxFailed).
			WithHint("Give a share below 1, such as 0.01 for 1%%")
	}
	_, err := o.Filter.Parse()
	return err
}
