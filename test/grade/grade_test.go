//go:build lab

package grade

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"pure.example/pure/internal/lab"
	"pure.example/pure/pkg/result"
)

func wantUnproven(t *testing.T, res *result.Result, reason string) {
	t.Helper()
	first := res.Findings[0]
	if res.Verdict != result.Unproven || res.Grade.Safety != result.Ungraded || first.ID+" "+first.Cause != reason {
		t.Errorf("%s, grade %s: %+v; want unproven for %s", res.Verdict, res.Grade, res.Findings, reason)
	}
}

func TestUnproven(t *testing.T) {
	n := newInternet(t)
	sh := lab.NewShell(t, "")
	squid := grade + " --proxy " + lab.SquidURL
	t.Run("no firewall", func(t *testing.T) {
		wantUnproven(t, graded(t, sh, grade+" --serve "+address+" "+strings.Join(trusted(n), " ")), "no-firewall ")
		lab.Says(t, sh.Run(5, "pure report last.json --format text --exit-code").Stdout, "safety grade: unproven")
	})
	for name, policy := range map[string]string{"distrusts": "", "distrusts, lax": "sslproxy_cert_error allow all"} {
		t.Run(name, func(t *testing.T) {
			startOrigin(t, "--ca-out", n.Dir+"/own.pem")
			lab.StartSquid(t, n, policy)
			wantUnproven(t, graded(t, sh, squid), "origin-unusable ca-distrusted")
		})
	}
	t.Run("blocks all", func(t *testing.T) {
		startOrigin(t, trusted(n)...)
		lab.StartSquid(t, n, "http_access deny !CONNECT")
		wantUnproven(t, graded(t, sh, squid), "origin-unusable unreachable")
	})
	t.Run("blocks one twin", func(t *testing.T) {
		startOrigin(t, trusted(n)...)
		lab.StartSquid(t, n, "acl old dstdom_regex ^expired-\nhttp_access deny old\n"+
			"http_upgrade_request_protocols websocket allow all")
		res := graded(t, sh, squid)
		if res.Grade.String() != "unproven, at best B" || outcomes(res)["expired"] != "untested" {
			t.Errorf("%s: %v", res.Grade, res.Grade.Cases)
		}
	})
	t.Run("the origin dies", func(t *testing.T) {
		t.Setenv("ORIGIN_PID", strconv.Itoa(startOrigin(t, trusted(n)...).Process.Pid))
		way := lab.StartInspector(t, n, "mitmproxy", lab.Setup{Level: lab.Good, Addon: `import os
def request(flow):
    if flow.request.pretty_host.startswith("sha1-twin"):
        os.kill(int(os.environ["ORIGIN_PID"]), 9)
`}).Ways[0]
		res := graded(t, sh, way.Command(grade))
		wantUnproven(t, res, "origin-unusable lost")
		if slices.ContainsFunc(res.Grade.Cases, func(c result.Case) bool { return c.Outcome == result.CaseBlocked }) {
			t.Errorf("a dead origin counts as blocked: %v", res.Grade.Cases)
		}
	})
}

// A firewall that refuses a case and its twin for a moment has not shown that it blocks the case.
func TestPassingRefusalsAreTriedAgain(t *testing.T) {
	n := newInternet(t)
	startOrigin(t, trusted(n)...)
	way := lab.StartInspector(t, n, "mitmproxy", lab.Setup{Level: lab.Good, Addon: `from mitmproxy import http
refusals = {"revoked": 2, "revoked-twin": 2, "expired-twin": 2}
def request(flow):
    case = flow.request.pretty_host.rsplit("-", 1)[0]
    if refusals.get(case):
        refusals[case] -= 1
        flow.response = http.Response.make(200, b"Try again")
`}).Ways[0]
	got := outcomes(graded(t, lab.NewShell(t, ""), way.Command(grade)))
	if got["expired"] != "blocked" || got["revoked"] != "hidden" {
		t.Errorf("expired is %s, and revoked %s", got["expired"], got["revoked"])
	}
}

func TestContentDiffAndReport(t *testing.T) {
	n := newInternet(t)
	startOrigin(t, trusted(n)...)
	sh := lab.NewShell(t, "")
	t.Run("before", func(t *testing.T) {
		way := lab.StartInspector(t, n, "mitmproxy", lab.Setup{Addon: `from mitmproxy import http
def responseheaders(flow):
    flow.response.stream = not flow.request.path.startswith("/files/")
odd = set()
def tls_clienthello(data):
    if 0xff70 in dict(data.client_hello.extensions):
        odd.add(data.context.client.id)
    data.ignore_connection = 0xff70 in data.client_hello.cipher_suites
def request(flow):
    if flow.client_conn.id in odd:
        flow.kill()
def response(flow):
    if b"EICAR" in (flow.response.raw_content or b""):
        flow.response = http.Response.make(200, b"Virus found")
`}).Ways[0]
		res := graded(t, sh, way.Command(grade+" --content"))
		if res.Verdict != result.Pass || outcomes(res)["eicar"] != "blocked" {
			t.Errorf("%+v %v", res.Findings, res.Grade.Cases)
		}
		// The addon also gives up on hellos with unknown values.
		lab.Says(t, fmt.Sprint(res.Grade.Cases),
			"unknown-suite compatibility broken it passes without being decrypted", "unknown-extension compatibility broken")
		sh.Run(0, "cp last.json before.json")
	})
	way := lab.StartInspector(t, n, "squid", lab.Setup{Level: lab.Bad}).Ways[0]
	text := sh.Run(5, way.Command(grade+" --format text")).Stdout
	lab.Says(t, text, `expired +hidden`, `wrong-name +passed-on`, "Safety grade: F", "DONT_VERIFY_PEER")
	if got := outcomes(graded(t, sh, way.Command(grade+" --content")))["eicar"]; got != "passed-on" {
		t.Errorf("eicar is %s with no scanner", got)
	}
	lab.Says(t, sh.Run(5, "pure diff before.json last.json").Stdout, "fell from B to F", "expired: was blocked, is hidden")
	lab.Says(t, sh.Run(0, "pure diff last.json last.json").Stdout, "was F, and is F")
	lab.Says(t, sh.Run(0, "pure report before.json last.json --format text").Stdout, "safety grade: F")
	lab.Says(t, sh.Run(0, "pure report last.json --out -").Stdout, "Safety grade", "self-signed")
	lab.Says(t, sh.Run(0, "pure audit verify && pure snapshot list").Stdout, "grade-result")

	schema := jsonschema.NewCompiler().MustCompile("../../docs/result.schema.json")
	file, err := os.Open(sh.Dir + "/last.json")
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	value, err := jsonschema.UnmarshalJSON(file)
	if err == nil {
		err = schema.Validate(value)
	}
	if err != nil {
		t.Error(err)
	}
}
