// Package config reads pure.yaml, the environment and flags into each package's own Options.
package config

import (
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"unicode"

	"pure.example/pure/pkg/browser"
	"pure.example/pure/pkg/catalog"
	"pure.example/pure/pkg/category"
	"pure.example/pure/pkg/expect"
	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/netpath"
	"pure.example/pure/pkg/piepa"
	"pure.example/pure/pkg/plan"
	"pure.example/pure/pkg/platform"
	"pure.example/pure/pkg/probe"
	"pure.example/pure/pkg/redact"
	"pure.example/pure/pkg/sources/api"
	"pure.example/pure/pkg/sources/lists"
	"pure.example/pure/pkg/sources/logs"
	"pure.example/pure/pkg/waf"
)

// The modes.
const (
	ModeProduction = "production"
	ModeLab        = "lab"
)

// Config is every setting. Its keys are the mapstructure tags.
type Config struct {
	Mode     string   `mapstructure:"mode"`
	Scope    string   `mapstructure:"scope"`
	State    string   `mapstructure:"state"`
	Operator string   `mapstructure:"operator"`
	TestID   string   `mapstructure:"test_id"`
	Labels   []string `mapstructure:"labels"` // K=V; viper would lower-case a map's keys
	Quiet    bool     `mapstructure:"quiet"`
	Verbose  bool     `mapstructure:"verbose"`

	MinCoverage float64 `mapstructure:"min_coverage"` // the share of the input that a passing result has tested

	Policy     netpath.Policy   `mapstructure:",squash"`
	Redact     redact.Options   `mapstructure:",squash"`
	Categories category.Options `mapstructure:",squash"`

	Egress   netpath.Options `mapstructure:"egress"`
	DUT      netpath.Options `mapstructure:"dut"`
	Bypass   netpath.Options `mapstructure:"bypass"` // read it through BypassPath
	Discover catalog.Options `mapstructure:"discover"`
	Plan     plan.Options    `mapstructure:"plan"`
	Probe    probe.Options   `mapstructure:"probe"`
	Logs     logs.Options    `mapstructure:"logs"`
	Lists    lists.Cut       `mapstructure:"lists"`
	API      api.Options     `mapstructure:"api"`
	Browser  browser.Options `mapstructure:"browser"`
	WAF      waf.Options     `mapstructure:"waf"`
	Expect   expect.Rules    `mapstructure:"expect"`
	Piepa    piepa.Options   `mapstructure:"piepa"`

	Sections map[string]any `mapstructure:",remain"` // the options that AddSection has added, by name
}

// Default returns the settings of an empty config.
func Default() Config {
	return Config{
		Mode:     ModeProduction,
		Scope:    "default",
		Policy:   netpath.DefaultPolicy(),
		Discover: catalog.Defaults(),
		API:      api.Defaults(),
		Plan:     plan.Defaults(),
		Probe:    probe.Defaults(),
		Browser:  browser.Defaults(),
		Piepa:    piepa.Defaults(),

		MinCoverage: 0.8,
	}
}

// LabelMap returns the labels by name. The last of a name wins.
func (c *Config) LabelMap() map[string]string {
	labels := map[string]string{}
	for _, label := range c.Labels {
		name, value, _ := strings.Cut(label, "=")
		labels[name] = value
	}
	return labels
}

// complete checks the top-level keys, and fills in those that depend on the machine.
func (c *Config) complete() error {
	c.Mode = strings.ToLower(c.Mode)
	if c.Mode != ModeProduction && c.Mode != ModeLab {
		return fault.Usagef("mode is %q", c.Mode).WithHint("Use production or lab")
	}
	if c.Scope == "" || strings.ContainsFunc(c.Scope, unicode.IsControl) {
		return fault.Usagef("scope is %q", c.Scope).WithHint("Name the customer or site that the data belongs to")
	}
	if !(c.MinCoverage >= 0 && c.MinCoverage <= 1) {
		return fault.Usagef("min_coverage is %v", c.MinCoverage).WithHint("Give a share from 0 to 1, such as 0.8")
	}
	for _, label := range c.Labels {
		if strings.Index(label, "=") < 1 {
			return fault.Usagef("label %q has no name", label).WithHint("Write it as NAME=VALUE")
		}
	}
	if c.State == "" {
		c.State = xdg("XDG_STATE_HOME", platform.StateHome)
	}
	if c.Operator == "" {
		c.Operator = "uid " + strconv.Itoa(os.Getuid())
		if u, err := user.Current(); err == nil {
			c.Operator = u.Username
		}
	}
	return nil
}

// xdg returns pure's folder below a base directory, or "" for a user with no home.
func xdg(variable string, fallback func() (string, error)) string {
	if base := os.Getenv(variable); base != "" {
		return filepath.Join(base, "pure")
	}
	base, err := fallback()
	if err != nil {
		return ""
	}
	return filepath.Join(base, "pure")
}
