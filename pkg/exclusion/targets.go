package exclusion

import (
	"fmt"
	"regexp"
	"strings"

	"pure.example/pure/pkg/fault"
)

// Target is a product's import format.
type Target struct {
	Name        string
	DefaultName string // of the category or profile that the list goes into; empty if the format names none

	wildcard            depth
	prefix              string // of a wildcard
	maxEntries, maxHost int    // 0 if there is no limit
	write               func(t *Target, w *strings.Builder, name string, entries []Entry)
}

// Targets is the table of formats. Where a vendor does not say how deep a wildcard reaches, it is one label.
var Targets = []*Target{
	{
		Name: "panos", DefaultName: "pure-no-decrypt", wildcard: anyDepth, prefix: "*.", maxEntries: 25_000,
		write: writePANOS,
	},
	{Name: "panos-edl", wildcard: anyDepth, prefix: "*.", maxEntries: 50_000, write: writeEDL},
	{
		Name: "fortigate", DefaultName: "custom-deep-inspection", wildcard: oneLabel, prefix: "*.", maxEntries: 255,
		write: writeFortiGate,
	},
	{Name: "cisco-fmc", wildcard: oneLabel, prefix: "*.", maxEntries: 1000, maxHost: 64, write: writeFMC},
	{
		Name: "zscaler", DefaultName: "pure-no-decrypt", wildcard: fiveLabels, prefix: ".", maxEntries: 25_000,
		write: writeZscaler,
	},
	{Name: "squid", wildcard: withApex, prefix: ".", write: writeSquid},
	{Name: "mitmproxy", wildcard: anyDepth, write: writeMitmproxy},
}

// TargetNames returns the names of the targets, with a bar between them.
func TargetNames() string {
	var names []string
	for _, t := range Targets {
		names = append(names, t.Name)
	}
	return strings.Join(names, "|")
}

// TargetNamed returns the target with this name, in any letter case.
func TargetNamed(name string) (*Target, error) {
	for _, t := range Targets {
		if strings.EqualFold(t.Name, name) {
			return t, nil
		}
	}
	return nil, fault.Usagef("no target is called %q", name).WithHint("Use --for %s", TargetNames())
}

var objectName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._ -]{0,30}$`)

// Format returns the list of entries from Needs. name is that of the category or profile.
func (t *Target) Format(entries []Entry, name string) (string, error) {
	if t.DefaultName != "" && !objectName.MatchString(name) {
		return "", fault.Usagef("%q cannot name a category or profile", name).
			WithHint("Give --name up to 31 letters, digits, spaces, dots, hyphens and underscores")
	}
	if t.maxEntries > 0 && len(entries) > t.maxEntries {
		return "", fault.Errorf("the list has %d entries, and %s takes %d", len(entries), t.Name, t.maxEntries).
			WithHint("Try --widen, or give only the busiest records: pure discover --top N")
	}
	var text strings.Builder
	t.write(t, &text, name, entries)
	return text.String(), nil
}

// Fitting returns the entries whose names the target can hold, and adds the others to leftOut.
func (t *Target) Fitting(entries []Entry, leftOut map[string]string) (fitting []Entry) {
	for _, e := range entries {
		if t.maxHost > 0 && len(t.spell(e)) > t.maxHost {
			leftOut[t.spell(e)] = fmt.Sprintf("%s takes names of up to %d characters", t.Name, t.maxHost)
		} else {
			fitting = append(fitting, e)
		}
	}
	return fitting
}

func (t *Target) spell(e Entry) string {
	if e.Wildcard {
		return t.prefix + e.Host
	}
	return e.Host
}
