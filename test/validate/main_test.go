//go:build lab

// Package validate runs pvi and pvp against real Squid, nginx and Chromium, in a sealed namespace.
package validate

import (
	"os"
	"strings"
	"testing"

	"pure.example/pure/internal/lab"
	"pure.example/pure/pkg/record"
)

func TestMain(m *testing.M) {
	lab.Seal()
	os.Exit(m.Run())
}

func records(t *testing.T, ndjson string) []*record.Record {
	t.Helper()
	all, err := lab.Collect(record.Stored(strings.NewReader(ndjson)))
	if err != nil {
		t.Fatal(err)
	}
	return all
}

func byHost(t *testing.T, ndjson string) map[string]*record.Record {
	t.Helper()
	hosts := map[string]*record.Record{}
	for _, r := range records(t, ndjson) {
		hosts[r.Host] = r
	}
	return hosts
}

// bothWays runs a test through Squid as a proxy and inline. pure turns arguments into a command line.
func bothWays(t *testing.T, test func(t *testing.T, inline bool, pure func(args string) string)) {
	t.Run("proxy", func(t *testing.T) {
		test(t, false, func(args string) string { return "pure " + args + " --proxy " + lab.SquidURL })
	})
	t.Run("inline", func(t *testing.T) {
		test(t, true, func(args string) string { return lab.Inline + "pure " + args })
	})
}

// baseline runs pvi on the URLs, and leaves urls.txt and base.ndjson in a new shell's folder.
func baseline(t *testing.T, n *lab.Internet, urls ...string) *lab.Shell {
	t.Helper()
	sh := lab.NewShell(t, n.Config("", ""))
	lab.WriteFile(sh.Dir, "urls.txt", strings.Join(urls, "\n"))
	sh.Run(0, "pure pvi urls.txt --save base.ndjson")
	return sh
}

// rebind returns sh for a subtest, which must be the one to fail.
func rebind(t *testing.T, sh *lab.Shell) *lab.Shell {
	own := lab.NewShell(t, "")
	own.Dir, own.Env = sh.Dir, sh.Env
	return own
}

func words(parts ...string) string {
	return strings.Join(strings.Fields(strings.Join(parts, " ")), " ")
}

// finding is a record's outcome, decrypt mode and cause.
func finding(r *record.Record) string {
	if r.PVP == nil {
		return "untested"
	}
	return words(string(r.PVP.Outcome), string(r.PVP.Decrypt), r.PVP.Cause)
}

func wantFindings(t *testing.T, got map[string]*record.Record, want map[string]string) {
	t.Helper()
	for host, want := range want {
		if r := got[host]; finding(r) != want {
			t.Errorf("%s: %s, want %s\n%+v %+v", host, finding(r), want, r.PVP, r.Skip)
		}
	}
}
