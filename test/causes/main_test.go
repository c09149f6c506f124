//go:build lab

// Package causes runs check, ca and pvp against five real inspectors, with curl and openssl as judges.
package causes

import (
	"os"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"pure.example/pure/internal/lab"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/result"
)

func TestMain(m *testing.M) {
	lab.Seal()
	os.Exit(m.Run())
}

// verdicts returns each host's outcome and cause, and whether it is excluded or its site is down.
func verdicts(t *testing.T, ndjson string) map[string]string {
	t.Helper()
	all, err := lab.Collect(record.Stored(strings.NewReader(ndjson)))
	if err != nil {
		t.Fatal(err)
	}
	hosts := map[string]string{}
	for _, r := range all {
		if r.PVP == nil {
			hosts[r.Host] = "untested"
			continue
		}
		text := string(r.PVP.Outcome) + " " + r.PVP.Cause
		if r.HostToExclude() != "" {
			text += " exclude"
		}
		if r.PVP.Has(result.SiteDown) {
			text += " down"
		}
		hosts[r.Host] = strings.Join(strings.Fields(text), " ")
		t.Logf("%s: %s", r.Host, r.PVP.Evidence)
	}
	return hosts
}

func want(t *testing.T, got, want map[string]string) {
	t.Helper()
	for host := range want {
		if got[host] != want[host] {
			t.Errorf("%s: %q, want %q", host, got[host], want[host])
		}
	}
}

// findings returns a result's verdict, and its findings other than the downgrades and delays of any inspector.
func findings(t *testing.T, text string) string {
	t.Helper()
	var res result.Result
	if err := json.Unmarshal([]byte(text), &res); err != nil {
		t.Fatal(err, text)
	}
	words := []string{string(res.Verdict)}
	for _, f := range res.Findings {
		if f.ID != "downgrade" && f.ID != "slow" && f.ID != "forged-chain" && f.ID != "ca-expiring" {
			words = append(words, f.ID)
		}
	}
	return strings.Join(words, " ")
}

// baseline runs pvi on the hosts' front pages, by a clean proxy that pvp can ask again.
func baseline(t *testing.T, n *lab.Internet, hosts ...string) string {
	t.Helper()
	sh := lab.NewShell(t, n.Config(n.Egress.URL, ""))
	sh.Run(0, "echo "+strings.Join(hosts, " ")+" | tr ' ' '\\n' | pure pvi --depth fetch --save base.ndjson")
	return sh.Dir + "/base.ndjson"
}

func throughFirewall(t *testing.T, n *lab.Internet, way lab.Way, base string) map[string]string {
	t.Helper()
	sh := lab.NewShell(t, n.Config(n.Egress.URL, ""))
	return verdicts(t, sh.Run(0, way.Command("pure pvp --issue-ratio 1 "+base)).Stdout)
}

// curlGets reports whether curl gets the site's own page that way.
func curlGets(t *testing.T, n *lab.Internet, way lab.Way, host string) bool {
	line := way.Command("curl -s -m 20 --cacert "+n.Dir+"/both.pem https://"+host+"/") + " | grep -q 'Welcome to'"
	return lab.NewShell(t, "").Try("cat "+n.DUTCA+" "+n.OriginCA+" >"+n.Dir+"/both.pem; "+line).Code == 0
}
