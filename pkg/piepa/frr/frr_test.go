package frr

import (
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"pure.example/pure/pkg/piepa"
)

var query = piepa.Query{Prefixes: []netip.Prefix{netip.MustParsePrefix("198.51.100.0/24")}}

// These replies all come with exit 0, and none shows that a route is gone.
func TestRepliesThatProveNothing(t *testing.T) {
	const summary = `{"default":{"ipv4Unicast":{"routerId":"10.0.0.1",` +
		`"peers":{"10.0.0.2":{"state":"Established"}}}}}` + "\n"
	const block = "router bgp 65001\n neighbor 10.0.0.2 password hunter2\nexit\n"
	for says, replies := range map[string][2]string{
		"no BGP summary":      {"{\n}\n" + block, ""},
		"no `router bgp`":     {summary + "hostname r1\n", ""},
		"No such neighbor":    {summary + block, `{"routes":{}} {"warning":"No such neighbor in this view/vrf"}`},
		"advertised-routes j": {summary + block, `{"routes":{}}`},
	} {
		dir := t.TempDir()
		for i, name := range []string{"first", "second"} {
			if err := os.WriteFile(filepath.Join(dir, name), []byte(replies[i]), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		r, _ := New(
			piepa.RouterOptions{
				Command: []string{"sh", "-c", `case $2 in *summary*) cat "$0/first";; *) cat "$0/second";; esac`, dir},
			},
			time.Minute,
		)
		if _, err := r.Read(t.Context(), query); err == nil || !strings.Contains(err.Error(), says) ||
			strings.Contains(err.Error(), "hunter2") {
			t.Errorf("want %q, got %v", says, err)
		}
	}
}

func TestAJournalRunsNoOtherCommand(t *testing.T) {
	for line, valid := range map[string]bool{
		`network 198.51.100.0/24 route-map X`:   true,
		`network 198.51.100.0/24\nwrite memory`: false,
		`network 203.0.113.0/24`:                false,
		`neighbor 10.0.0.2 shutdown`:            false,
	} {
		s := piepa.Source{
			Prefix: query.Prefixes[0],
			Data:   []byte(`{"router":"router bgp 1","family":"address-family ipv4 unicast","line":"` + line + `"}`),
		}
		if _, _, err := statementOf(s); (err == nil) != valid {
			t.Errorf("%s: %v", line, err)
		}
	}
}
