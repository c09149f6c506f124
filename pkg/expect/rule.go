// Package expect holds the config's rules for what the firewall's policy should do.
package expect

import (
	"path"
	"slices"
	"strings"

	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/normalize"
	"pure.example/pure/pkg/record"
)

// Rule says what should happen to the URLs that it matches. With neither host nor category it matches all.
type Rule struct {
	Host     string `mapstructure:"host"` // * stands for any run of characters
	Category string `mapstructure:"category"`
	Outcome  string `mapstructure:"outcome"`
	Decrypt  string `mapstructure:"decrypt"`
}

// Rules is the config's expect list. The first rule that matches and names an outcome decides
// the outcome, and likewise for the decrypt mode.
type Rules []Rule

var (
	outcomes = []record.Outcome{
		"", record.OutcomeOK, record.OutcomeBlocked, record.OutcomeTLSError, record.OutcomeUnreachable, record.OutcomeChanged,
	}
	modes = []record.Mode{"", record.ModeActive, record.ModeBypass}
)

// Parse returns the rules in the form that Check needs, or a usage error for one that can never hold.
func (rules Rules) Parse() (Rules, error) {
	parsed := make(Rules, len(rules))
	for i, rule := range rules {
		for _, field := range []*string{&rule.Host, &rule.Category, &rule.Outcome, &rule.Decrypt} {
			*field = strings.ToLower(strings.TrimSpace(*field))
		}
		host, ok := parseHost(rule.Host)
		switch n := i + 1; {
		case !ok:
			return nil, fault.Usagef("expect rule %d: the host %q is no name", n, rule.Host).
				WithHint(`Write it as shop.example or "*.shop.example"`)
		case rule.Outcome == "" && rule.Decrypt == "":
			return nil, fault.Usagef("expect rule %d: it expects nothing", n).WithHint("Give it an outcome or a decrypt mode")
		case !slices.Contains(outcomes, record.Outcome(rule.Outcome)):
			return nil, fault.Usagef("expect rule %d: there is no outcome %q", n, rule.Outcome).
				WithHint("Use ok, blocked, tls-error, unreachable or changed")
		case !slices.Contains(modes, record.Mode(rule.Decrypt)):
			return nil, fault.Usagef("expect rule %d: the decrypt mode is %q", n, rule.Decrypt).WithHint("Use active or bypass")
		}
		rule.Host = host
		parsed[i] = rule
	}
	return parsed, nil
}

func parseHost(pattern string) (string, bool) {
	const star = "wildcard0" // stands in while the name is put into ASCII
	if pattern == "" {
		return "", true
	}
	u, err := normalize.Parse(strings.ReplaceAll(pattern, "*", star))
	ok := err == nil && u.Path == "/" && u.Port == "" && !u.HasQuery && pattern[0] != '.'
	return strings.TrimSuffix(strings.ReplaceAll(u.Host, star, "*"), "."), ok
}

// Matches reports whether the rule covers host, met on a visit to r. A record's category speaks
// only for hosts of its own site.
func (rule Rule) Matches(r *record.Record, host string) bool {
	if rule.Category != "" &&
		(!strings.EqualFold(rule.Category, r.Category) || host != r.Host && normalize.Site(host) != r.Site) {
		return false
	}
	fits, _ := path.Match(rule.Host, strings.TrimSuffix(host, "."))
	return fits || rule.Host == ""
}

// Outcome returns the outcome that the rules want for host, or nothing.
func (rules Rules) Outcome(r *record.Record, host string) record.Outcome {
	for _, rule := range rules {
		if rule.Outcome != "" && rule.Matches(r, host) {
			return record.Outcome(rule.Outcome)
		}
	}
	return ""
}

// Decrypt returns the decrypt mode that the rules want for host, or nothing.
func (rules Rules) Decrypt(r *record.Record, host string) record.Mode {
	for _, rule := range rules {
		if rule.Decrypt != "" && rule.Matches(r, host) {
			return record.Mode(rule.Decrypt)
		}
	}
	return ""
}

// String returns the rule as the config has it.
func (rule Rule) String() string {
	var parts []string
	for _, key := range [][2]string{
		{"host", rule.Host}, {"category", rule.Category}, {"outcome", rule.Outcome}, {"decrypt", rule.Decrypt},
	} {
		if key[1] != "" {
			parts = append(parts, key[0]+": "+key[1])
		}
	}
	return "{" + strings.Join(parts, ", ") + "}"
}
