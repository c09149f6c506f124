package exclusion

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"
	"time"

	"pure.example/pure/pkg/result"
)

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
