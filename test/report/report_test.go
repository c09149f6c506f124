//go:build lab

package report

import (
	"encoding/csv"
	"fmt"
	"os"
	"path/filepath"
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
	Faults, Changes, Found, Commands []string
	Headline, Text                   string
	Rows, PrintedRows                int
}

// browse runs a script of testdata on report.html.
func browse(t *testing.T, sh *lab.Shell, name, args string) (s seen) {
	t.Helper()
	script, _ := filepath.Abs("testdata/" + name)
	line := fmt.Sprintf("%s node %s %s $PWD/report.html %s", lab.NodePath(t), script, lab.Tool(t, "chromium"), args)
	if err := json.Unmarshal([]byte(sh.Run(0, line).Stdout), &s, json.MatchCaseInsensitiveNames(true)); err != nil {
		t.Fatal(err)
	}
	if len(s.Faults) > 0 {
		t.Errorf("%s", strings.Join(s.Faults, "\n"))
	}
	return s
}

// REPORT_PICTURES names a folder for screenshots of each look, and a print.
func TestEveryLookIsAccessible(t *testing.T) {
	sh, pictures := lab.NewShell(t, ""), ""
	if dir := os.Getenv("REPORT_PICTURES"); dir != "" {
		pictures = filepath.Join(dir, "report")
	}
	lab.WriteFile(sh.Dir, "report.html", written(t, upgradePage(t)))
	if s := browse(t, sh, "looks.cjs", pictures); s.PrintedRows != sites {
		t.Errorf("%d rows are printed", s.PrintedRows)
	}
}

func TestThePageWorksByKeyboardAndKeepsItsStateInTheAddress(t *testing.T) {
	sh := lab.NewShell(t, "")
	lab.WriteFile(sh.Dir, "report.html", written(t, upgradePage(t)))
	browse(t, sh, "keyboard.cjs", "")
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
	s := browse(t, sh, "search.cjs", "BANK")
	if len(s.Changes) != 5 || s.Headline != "3 of 7 URLs got worse since the earlier run." || len(s.Found) != 1 {
		t.Errorf("%+v", s)
	}
	wantAll(t, strings.Join(s.Changes, " "), "The firewall now blocks 1 URL.", "Decryption stopped for 1 URL.",
		"The firewall no longer blocks 1 URL.", "Decryption began for 1 URL.", "Weaker protocols")
	wantAll(t, s.Text, `pure check 'https://blocked.test/' --proxy`, "HTTP 200HTTP 403")

	shared := sh.Run(0, "pure report run --before before --no-urls --out -").Stdout
	wantAll(t, readable(shared), s.Headline, "Trends", "Host 2")
	if strings.Contains(shared, ".test") || strings.Contains(shared, "finance") {
		t.Errorf("--no-urls gives %s", readable(shared))
	}
}

func TestUsersTextStaysText(t *testing.T) {
	const hostile = `=1+1;@a"'</script><img src=x onerror=alert(1)><iframe src=//a.test>${alert(2)}` + "`\x1b[2J\u202e"
	text, _ := json.Marshal(hostile)
	var in strings.Builder
	for i := range 5_000 {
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
	s := browse(t, sh, "search.cjs", "evil")
	const escaped = `<img src=x onerror=alert(1)><iframe src=//a.test>${alert(2)}` + "`" + `\x1b[2J\u202e`
	if s.Rows != 50 || len(s.Found) != 1 || !strings.Contains(s.Found[0], escaped) ||
		strings.Count(s.Text, escaped) != 5 || len(s.Commands) != 1 {
		t.Fatalf("%+v", s)
	}

	// The command that reproduces it gives the URL back, and does nothing else.
	url := sh.Run(0, "printf %s "+strings.TrimPrefix(s.Commands[0], "pure check ")).Stdout
	if !strings.HasPrefix(s.Found[0], url) || !strings.Contains(url, "';touch") {
		t.Errorf("the command prints %q", url)
	}
	saved, err := csv.NewReader(strings.NewReader(strings.TrimPrefix(sh.Read("urls.csv"), "\ufeff"))).ReadAll()
	if err != nil || len(saved) != 2 || saved[1][slices.Index(saved[0], "url")] != url {
		t.Fatalf("the CSV is %q: %v", saved, err)
	}
	for _, column := range []string{"title", "category"} {
		if cell := saved[1][slices.Index(saved[0], column)]; !strings.HasPrefix(cell, `'=1+1;'@a"`) {
			t.Errorf("the CSV has the %s %q", column, cell)
		}
	}
	table := sh.Run(0,
		"tail -n 1 in >one; sed s/blocked/ok/ one >old; pure diff old one -o csv; pure diff old one -o table; true").Stdout
	if strings.ContainsAny(table, "\x1b\u202e") || strings.Contains(table, `,"=1+1`) ||
		!strings.Contains(table, `,"'=1+1`) {
		t.Errorf("%q", table)
	}
}
