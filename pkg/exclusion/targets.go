package exclusion

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"
	"time"

	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/result"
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
		Name: "zscaler", DefaultName: "pure-no-decrypt", wildcard: zscalers, prefix: ".", maxEntries: 25_000,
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

func (e Entry) comment() string {
	text := e.Cause
	if e.Clients > 0 {
		text += ", " + result.Counted(e.Clients, "client")
	}
	if !e.Seen.IsZero() {
		text += ", " + e.Seen.UTC().Format(time.DateOnly)
	}
	return text
}

// objectName is the same for a host in every run, so that a second import updates the first.
func (e Entry) objectName() string {
	sum := sha256.Sum256(fmt.Append(nil, e.Host, e.Wildcard))
	return fmt.Sprintf("pure-%.20s-%x", e.Host, sum[:4])
}

func writePANOS(t *Target, w *strings.Builder, name string, entries []Entry) {
	fmt.Fprintf(w, "set profiles custom-url-category %q type \"URL List\"\n", name)
	for _, e := range entries {
		fmt.Fprintf(w, "set profiles custom-url-category %q list [ %s/ ]\n", name, t.spell(e))
	}
}

// writeEDL ends each entry with a slash, since before PAN-OS 10.2 one without it also matches longer names.
func writeEDL(t *Target, w *strings.Builder, _ string, entries []Entry) {
	for _, e := range entries {
		fmt.Fprintf(w, "%s/\n", t.spell(e))
	}
}

func writeFortiGate(t *Target, w *strings.Builder, profile string, entries []Entry) {
	w.WriteString("config firewall wildcard-fqdn custom\n")
	for _, e := range entries {
		fmt.Fprintf(w, "    edit %q\n        set wildcard-fqdn %q\n        set comment %q\n    next\n",
			e.objectName(), t.spell(e), e.comment())
	}
	fmt.Fprintf(w, "end\nconfig firewall ssl-ssh-profile\n    edit %q\n        config ssl-exempt\n", profile)
	for _, e := range entries {
		fmt.Fprintf(w, "            edit 0\n                set type wildcard-fqdn\n"+
			"                set wildcard-fqdn %q\n            next\n", e.objectName())
	}
	w.WriteString("        end\n    next\nend\n")
}

func writeFMC(t *Target, w *strings.Builder, _ string, entries []Entry) {
	w.WriteString("NAME,DN\n")
	for _, e := range entries {
		fmt.Fprintf(w, "%s,CN=%s\n", e.objectName(), t.spell(e))
	}
}

// writeZscaler writes the body of a request for a custom URL category. Go quotes these ASCII names as JSON does.
func writeZscaler(t *Target, w *strings.Builder, name string, entries []Entry) {
	var urls []string
	for _, e := range entries {
		urls = append(urls, fmt.Sprintf("\n    %q", t.spell(e)))
	}
	fmt.Fprintf(w, "{\n  \"configuredName\": %q,\n  \"customCategory\": true,\n  \"superCategory\": \"USER_DEFINED\",\n"+
		"  \"urls\": [%s\n  ]\n}\n", name, strings.Join(urls, ","))
}

func writeSquid(t *Target, w *strings.Builder, _ string, entries []Entry) {
	for _, e := range entries {
		fmt.Fprintf(w, "# %s\n%s\n", e.comment(), t.spell(e))
	}
}

func writeMitmproxy(_ *Target, w *strings.Builder, _ string, entries []Entry) {
	if len(entries) == 0 {
		w.WriteString("ignore_hosts: []\n")
		return
	}
	w.WriteString("ignore_hosts:\n")
	for _, e := range entries {
		subdomains := ""
		if e.Wildcard {
			subdomains = `.+\.`
		}
		fmt.Fprintf(w, "  - '^%s%s:\\d+$' # %s\n", subdomains, regexp.QuoteMeta(e.Host), e.comment())
	}
}
