//go:build lab

// Package checks shows each row of the table of checks against real inspectors, in a sealed namespace.
package checks

import (
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"pure.example/pure/internal/lab"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/result"
)

func TestMain(m *testing.M) {
	lab.Seal()
	os.Exit(m.Run())
}

// bench is a baseline, and the folder that holds it as base.ndjson.
type bench struct {
	*lab.Internet
	sh *lab.Shell
}

func newBench(t *testing.T, n *lab.Internet, flags string, urls ...string) bench {
	t.Helper()
	sh := lab.NewShell(t, n.Config("", ""))
	lab.WriteFile(sh.Dir, "urls.txt", strings.Join(urls, "\n"))
	sh.Run(0, "pure pvi urls.txt --save base.ndjson "+flags)
	return bench{n, sh}
}

// shell returns the bench's shell for a subtest, which must be the one to fail.
func (b bench) shell(t *testing.T) *lab.Shell {
	own := lab.NewShell(t, "")
	own.Dir, own.Env = b.sh.Dir, b.sh.Env
	return own
}

// run is the output of pvp.
type run struct {
	byHost  map[string]*record.Record
	summary string
}

func (b bench) pvp(t *testing.T, way lab.Way, flags string) run {
	t.Helper()
	res := b.shell(t).Run(0, way.Command("pure pvp base.ndjson --issue-ratio 1 "+flags))
	lab.WriteFile(b.sh.Dir, "out.ndjson", res.Stdout)
	return run{byHost(t, res.Stdout), res.Stderr}
}

// curl is the judge. It trusts the firewall and the origin.
func (b bench) curl(t *testing.T, way lab.Way, args string) lab.Result {
	t.Helper()
	sh := b.shell(t)
	sh.Run(0, "cat "+b.DUTCA+" "+b.OriginCA+" >both.pem")
	return sh.Try(way.Command("curl -sS --cacert both.pem " + args))
}

func byHost(t *testing.T, ndjson string) map[string]*record.Record {
	t.Helper()
	all, err := lab.Collect(record.Stored(strings.NewReader(ndjson)))
	if err != nil {
		t.Fatal(err)
	}
	hosts := map[string]*record.Record{}
	for _, r := range all {
		hosts[r.Host] = r
	}
	return hosts
}

// want compares a host's findings with one id, and all that fail, each as "severity id cause".
func (r run) want(t *testing.T, host, id string, want ...string) {
	t.Helper()
	p := r.byHost[host].PVP
	if !p.Tested() {
		t.Fatalf("%s is untested: %+v %+v", host, p, r.byHost[host].Skip)
	}
	var got []string
	for _, f := range p.Findings {
		if f.ID == id || f.Severity == result.SeverityFail {
			got = append(got, strings.TrimSpace(fmt.Sprint(f.Severity, " ", f.ID, " ", f.Cause)))
		}
	}
	if !slices.Equal(got, want) {
		t.Errorf("%s: %q, want %q\n%+v\n%s\n%s", host, got, want, p.Findings, p.Checks, r.byHost[host].PVI.Checks)
	}
}

func serve(mediaType, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", mediaType)
		w.Header().Set("Access-Control-Allow-Origin", "*")
		_, _ = fmt.Fprint(w, body)
	}
}

func page(body string) http.HandlerFunc {
	return serve("text/html", "<!doctype html><html><head><title>A page</title></head><body>"+body+"</body></html>")
}
