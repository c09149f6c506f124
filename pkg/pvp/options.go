// Package pvp is the check through the firewall: it fetches a URL that way, and compares the visit
// with the baseline that pvi took on the open internet. Start at testRecord.
package pvp

import (
	"time"

	"pure.example/pure/pkg/fault"
)

// Options is the config's pvp section.
type Options struct {
	Concurrency int           `mapstructure:"concurrency"`
	Timeout     time.Duration `mapstructure:"timeout"`
	IssueRatio  float64       `mapstructure:"issue_ratio"`
	NoBaseline  bool          `mapstructure:"no_baseline"`
	Pages       int           `mapstructure:"pages"` // how many hosts get a page loaded whole

	// Thorough makes every check on every URL: it loads each page whole, and reads a download to its end.
	Thorough bool `mapstructure:"-"`
}

// Defaults returns the options of an empty config.
func Defaults() Options {
	return Options{Concurrency: 512, Timeout: 10 * time.Second, IssueRatio: 0.20, Pages: 100}
}

// Check returns a usage error for options that no run can have.
func (o Options) Check() error {
	switch {
	case !(o.IssueRatio >= 0 && o.IssueRatio <= 1):
		return fault.Usagef("the issue ratio is %v", o.IssueRatio).
			WithHint("Give a share from 0 to 1, such as 0.2")
	case o.Pages < 0:
		return fault.Usagef("the number of pages is %d", o.Pages).
			WithHint("Give 0 or more")
	case o.Concurrency < 1:
		return fault.Usagef("the concurrency is %d", o.Concurrency).
			WithHint("Give 1 or more")
	}
	return nil
}
