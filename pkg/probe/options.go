// Package probe tells whether a firewall decrypts a connection. DUT, the device under test, is that firewall.
package probe

import (
	"fmt"
	"strconv"
	"time"

	"pure.example/pure/pkg/fault"
)

// Options is the config's probe section.
type Options struct {
	NGFWPattern   string `mapstructure:"ngfw_ca_subject_pattern"` // empty: the common vendors
	PersonaIssuer string `mapstructure:"persona_ca_issuer"`

	Target      string        `mapstructure:"probe_target"`
	Interval    Seconds       `mapstructure:"poll_interval_seconds"`
	Samples     int           `mapstructure:"samples"`   // handshakes for one verdict
	MaxHosts    int           `mapstructure:"max_hosts"` // that are watched
	Concurrency int           `mapstructure:"concurrency"`
	Timeout     time.Duration `mapstructure:"timeout"`

	IntervalGiven bool `mapstructure:"-"` // Interval is the user's choice, even if it equals the default
}

// Defaults returns the options of an empty config.
func Defaults() Options {
	return Options{
		PersonaIssuer: "persona-ca-issuer", Target: "shop.persona.internal:443", Interval: 60,
		Samples: 12, MaxHosts: 100, Concurrency: 16, Timeout: 5 * time.Second,
	}
}

// Check returns a usage error for options that nothing can be sampled with.
func (o Options) Check() error {
	const day = 24 * 60 * 60
	switch {
	case !(o.Interval >= 0.001 && o.Interval <= day):
		return fault.Usagef("the interval is %v seconds", o.Interval).WithHint("Give one from 1ms to 24h")
	case o.Samples < 1 || o.MaxHosts < 1 || o.Concurrency < 1:
		return fault.Usagef("probe.samples is %d, probe.max_hosts %d and probe.concurrency %d", o.Samples, o.MaxHosts,
			o.Concurrency).
			WithHint("Give 1 or more for each")
	}
	return nil
}

// Seconds is a length of time, written as a bare number or with a unit.
type Seconds float64

// UnmarshalText reads "60" or "1m".
func (s *Seconds) UnmarshalText(text []byte) error {
	n, err := strconv.ParseFloat(string(text), 64)
	if err != nil {
		d, err := time.ParseDuration(string(text))
		if err != nil {
			return fmt.Errorf("%q is not a length of time: write seconds, or a number and a unit such as 500ms", text)
		}
		n = d.Seconds()
	}
	*s = Seconds(n)
	return nil
}

// Duration converts s.
func (s Seconds) Duration() time.Duration { return time.Duration(float64(s) * float64(time.Second)) }
