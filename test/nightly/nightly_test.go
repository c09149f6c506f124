//go:build lab

// Package nightly runs the examples of deploy/nightly, and looks at the result on a terminal.
package nightly

import (
	"os"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"pure.example/pure/internal/lab"
)

func TestMain(m *testing.M) {
	lab.Seal()
	os.Exit(m.Run())
}

// blocked returns a shell whose firewall blocks one of the sites in urls.txt.
func blocked(t *testing.T, n *lab.Internet) *lab.Shell {
	n.DUT.Set("blocked.test", lab.Rule{Action: lab.Block})
	sh := lab.NewShell(t, n.Config("", n.DUT.URL))
	sh.Env = append(sh.Env, "PURE_PVI_PAGES=0", "PURE_PVP_PAGES=0", "PURE_QUIET=true")
	lab.WriteFile(sh.Dir, "urls.txt", "blocked.test\na.test\nb.test\nc.test\nd.test\ne.test\nf.test\n")
	return sh
}

// commands returns an example's commands as one line.
func commands(t *testing.T, file string) string {
	text, err := os.ReadFile("../../deploy/nightly/" + file)
	if err != nil {
		t.Fatal(err)
	}
	return strings.Join(regexp.MustCompile(`(?m)pure (pvi|report) .*--.*$`).FindAllString(
		regexp.MustCompile(`(?m)^#.*`).ReplaceAllString(string(text), ""), -1), " && ")
}

func TestExamples(t *testing.T) {
	n := lab.StartSealed(t)
	sh := blocked(t, n)
	cron := "METRICS=.; " + commands(t, "crontab")
	lab.Says(t, sh.Run(0, cron).Stdout, "FAIL: ", "blocked.test")
	if r := sh.Run(0, "sleep 1; "+cron); r.Stdout+r.Stderr != "" {
		t.Errorf("the second night has no news, and cron would mail %+v", r)
	}
	sh.Run(0, "promtool check metrics < pure.prom")

	sh = blocked(t, n)
	sh.Run(5, "GITHUB_STEP_SUMMARY=summary; "+commands(t, "github-actions.yaml"))
	lab.Says(t, sh.Read("summary"), "# FAIL: ")
	sh.Run(5, commands(t, "gitlab-ci.yaml"))
	lab.Says(t, sh.Read("junit.xml"), "<failure")
}

func TestAlerts(t *testing.T) {
	lab.Says(t, lab.Run(t, "promtool", "test", "rules", "testdata/alerts_test.yaml"), "SUCCESS")
}

func TestOnATerminal(t *testing.T) {
	sh := blocked(t, lab.StartSealed(t))
	sh.Run(0, "pure pvi urls.txt | pure pvp > checked")
	const onTerminal = "TERM=xterm script -qc 'pure report checked --format text' /dev/null"
	if got := sh.Run(0, onTerminal).Stdout; !strings.HasPrefix(got, "\x1b[1;31mFAIL") {
		t.Errorf("the verdict is not first, or not red: %q", got)
	}
	for line := range strings.Lines(sh.Run(0, "NO_COLOR=1 "+onTerminal).Stdout) {
		long := utf8.RuneCountInString(strings.TrimRight(line, "\r\n")) > 80 && !strings.Contains(line, "reproduce: ")
		if long || strings.Contains(line, "\x1b") {
			t.Errorf("too long, or coloured: %q", line)
		}
	}
}
