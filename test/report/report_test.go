//go:build lab

// Package report compares runs through real Squid, and reads the report in real Chromium.
package report

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"pure.example/pure/internal/lab"
)

func TestMain(m *testing.M) {
	lab.Seal()
	os.Exit(m.Run())
}

type seen struct {
	Errors, Requests, Changes, Found []string
	Headline, Text, Busiest, Blocked string
	Injected, Rows                   int
	SearchMS                         float64
}

// look opens report.html. REPORT_PICTURES names a folder for a screenshot and a print of it.
func look(t *testing.T, sh *lab.Shell, search string) (s seen) {
	script, _ := filepath.Abs("testdata/look.cjs")
	line := fmt.Sprintf("%s node %s %s $PWD/report.html %s", lab.NodePath(t), script, lab.Tool(t, "chromium"), search)
	if dir := os.Getenv("REPORT_PICTURES"); dir != "" {
		line += " " + filepath.Join(dir, t.Name())
	}
	if err := json.Unmarshal([]byte(sh.Run(0, line).Stdout), &s, json.MatchCaseInsensitiveNames(true)); err != nil {
		t.Fatal(err)
	}
	if len(s.Errors)+len(s.Requests)+s.Injected > 0 {
		t.Errorf("console %q, requests %q, %d injected elements", s.Errors, s.Requests, s.Injected)
	}
	return s
}

func TestAChangeOfPolicyIsNamedExactly(t *testing.T) {
	n := lab.StartSealed(t)
	squid := lab.StartSquid(t, n,
		"acl a dstdomain -n freed.test\nhttp_access deny a !CONNECT\nacl b ssl::server_name opened.test\nssl_bump splice b")
	sh := lab.NewShell(t, "pvp: {issue_ratio: 0.5}\n"+n.Config("", lab.SquidURL))
	var in string
	for i, name := range []string{"blocked", "bank", "freed", "opened", "same", "news", "shop"} {
		in += fmt.Sprintf(`{"url":"%s.test","clients":%d,"hits":%d,"category":%q}`+"\n", name, 70-10*i, 900-100*i,
			[]string{"news", "finance", "shopping"}[i%3])
	}
	lab.WriteFile(sh.Dir, "in", in)
	sh.Run(0, "pure pvi in --save base && pure pvp base --save before")
	for range 20 {
		if r := sh.Run(0, "pure pvp base --save again && pure diff before again"); r.Stdout != "" {
			t.Fatalf("nothing changed, and diff gives %s", r.Stdout)
		}
	}

	squid.SetPolicy(
		"acl a dstdomain -n blocked.test\nhttp_access deny a !CONNECT\nacl b ssl::server_name bank.test\nssl_bump splice b",
	)
	sh.Run(0, "pure pvp base --save after && pure plan after --out run --label firmware=7.6")
	sh.Run(5, "pure diff before after >changes")
	const want = "blocked https://blocked.test/ bypassed https://bank.test/ allowed https://freed.test/ decrypted " +
		"https://opened.test/ " +
		"downgraded https://opened.test/"
	if got := strings.Join(strings.Fields(sh.Run(0, "jq -r '.diff.change, .url' changes").Stdout), " "); got != want {
		t.Errorf("diff gives %s", got)
	}
	sh.Run(
		0,
		`jq -n --arg plan "$(jq -r .id run/plan.json)" '{$plan, verdict: "valid", exit: 0, expect: "active", `+
			`began: "2027-01-01T10:00:00Z", ended: "2027-01-01T10:09:00Z",
		timeline: [range(10) as $n | ("same.test", "shop.test") | {at: "2027-01-01T10:0\($n):00Z", phase: "during", `+
			`host: ., mode: "active"}]}' >run/result.json`,
	)
	sh.Run(0, "pure report run --before before")
	s := look(t, sh, "BANK")
	if len(s.Changes) != 10 || s.Changes[4] != "downgraded" ||
		s.Headline != "3 of 7 URLs got worse since the earlier run." ||
		s.Busiest != "900" ||
		!strings.HasPrefix(s.Blocked, "1 shown of 1") ||
		len(s.Found) != 1 ||
		!strings.Contains(s.Text, `pure check 'https://blocked.test/' --proxy`) {
		t.Errorf("%+v", s)
	}
}

func TestFiftyThousandURLsAndHostileText(t *testing.T) {
	const hostile = `=1+1"'</script><img src=x onerror=alert(1)><iframe src=//a.test>${alert(2)}` + "`\x1b[2J\u202e"
	text, _ := json.Marshal(hostile)
	var in strings.Builder
	for i := range 50_000 {
		fmt.Fprintf(&in,
			`{"url":"https://s%d.test/page","hits":%[1]d,"pvp":{"outcome":"ok","decrypt":"active","delta_ms":%d}}`+"\n", i,
			i%90)
	}
	in.WriteString(
		strings.ReplaceAll(
			`{"url":"https://evil.test/';touch%20pwned;'$(touch%20pwned)</script>","category":@,"pvi":{"verdict":"both",`+
				`"title":@},`+
				`"pvp":{"outcome":"blocked","issue":true,"cause":@,"evidence":@,"remedy":@,`+
				`"hops":[{"url":"https://evil.test/","host":"evil.test","tls":{"issuer":@}}]}}`,
			"@",
			string(text),
		),
	)
	sh := lab.NewShell(t, "")
	lab.WriteFile(sh.Dir, "in", in.String())
	sh.Run(0, "pure report in")
	s := look(t, sh, "evil")
	const escaped = `<img src=x onerror=alert(1)><iframe src=//a.test>${alert(2)}` + "`" + `\x1b[2J\u202e`
	if s.Rows != 100 || s.Busiest != "49999" || len(s.Found) != 1 || !strings.Contains(s.Found[0], escaped) ||
		strings.Count(s.Text, escaped) != 4 {
		t.Errorf("%+v", s)
	}
	t.Logf("a search of 50,000 URLs took %.0f ms", s.SearchMS)

	// The command that reproduces it gives the URL back, and does nothing else.
	_, command, _ := strings.Cut(s.Text, "pure check ")
	command = regexp.MustCompile(`^('[^']*'|\\')+`).FindString(command)
	if url := sh.Run(0, "printf %s "+command).Stdout; !slices.ContainsFunc(s.Found,
		func(cell string) bool { return strings.HasPrefix(cell, strings.TrimSpace(url)) }) ||
		!strings.Contains(url, "';touch") {
		t.Errorf("the command prints %q", url)
	}
	table := sh.Run(0,
		"tail -n 1 in >one; sed s/blocked/ok/ one >old; pure diff old one -o csv; pure diff old one -o table; true").Stdout
	if strings.ContainsAny(table, "\x1b\u202e") || strings.Contains(table, `,"=1+1`) ||
		!strings.Contains(table, `,"'=1+1`) {
		t.Errorf("%q", table)
	}
}
