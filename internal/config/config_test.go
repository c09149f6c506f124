package config

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/pvp"
)

func load(t *testing.T, text string, flags map[string]any) (*Config, error) {
	file := filepath.Join(t.TempDir(), FileName)
	if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return Load(file, flags)
}

func TestFlagBeatsEnvironmentBeatsFile(t *testing.T) {
	t.Setenv("PURE_SCOPE", "env")
	t.Setenv("PURE_PVP_TIMEOUT", "3s")
	t.Setenv("PURE_ALLOW_NETS", "10.0.0.0/8, 192.0.2.1")
	t.Setenv("PURE_PVP", "stray")
	c, err := load(t, "scope: file\ntest_id: 42\npvp: {timeout: 1s, concurrency: 3}\n", map[string]any{"scope": "flag"})
	if err != nil {
		t.Fatal(err)
	}
	got := fmt.Sprintln(c.Scope, c.TestID, pvpOptions(c).Timeout, pvpOptions(c).Concurrency, pvpOptions(c).IssueRatio,
		c.Policy.AllowNets, c.Policy.PersonaPrefixes, c.Mode)
	if want := "flag 42 3s 3 0.2 [10.0.0.0/8 192.0.2.1/32] [200.130.0.0/16] production\n"; got != want {
		t.Errorf("got %q", got)
	}
}

func TestFilesAreFoundBesideTheConfig(t *testing.T) {
	c, err := load(t, "\ufeffdut: {ca: dut.pem}\r\nca_file: /abs.pem\r\npersona_ca: ''\r\n", nil)
	if err != nil || !filepath.IsAbs(c.DUT.CA) || c.Policy.CAFile != "/abs.pem" || c.Policy.PersonaCA != "" {
		t.Errorf("%+v, %v", c, err)
	}
}

func TestKeytabAndPACFileAreFoundBesideTheConfig(t *testing.T) {
	c, err := load(t, "dut: {pac: office.pac, proxy_keytab: ann.keytab}\n"+
		"egress: {pac: 'http://wpad.test/wpad.dat'}\nbypass: {pac: 'file:///etc/office.pac'}\n", nil)
	if err != nil {
		t.Fatal(err)
	}
	if !filepath.IsAbs(c.DUT.PAC) || !filepath.IsAbs(c.DUT.ProxyKeytab) {
		t.Errorf("they depend on the working directory: %+v", c.DUT)
	}
	if c.Egress.PAC != "http://wpad.test/wpad.dat" || c.Bypass.PAC != "file:///etc/office.pac" {
		t.Errorf("the URLs became %q and %q", c.Egress.PAC, c.Bypass.PAC)
	}
}

func TestMistakesAreNamed(t *testing.T) {
	for text, want := range map[string]string{
		"scoop: acme":                     "unknown key scoop",
		"dut: {proxi: ''}":                "unknown key dut.proxi",
		"dut:\n  proxi:\n":                "unknown key dut.proxi",
		"dut: {proxy_password: hunter2}":  "unknown key dut.proxy_password",
		"pvp: {timeout: 30}":              "a number and a unit",
		"pvp: {concurrency: true}":        "pvp.concurrency",
		"pvp: {concurrency: 1.5}":         "pvp.concurrency",
		"pvp: {issue_ratio: .nan}":        "pvp.issue_ratio",
		"discover: {top: -1}":             "negative",
		"persona_prefixes: [200.130/16]":  "not a network",
		"mode: prod":                      "production or lab",
		"scope: a\nscope: b":              "already defined",
		"dut: {proxy: 'http://fw:8080'\n": "line",
	} {
		_, err := load(t, text, nil)
		if fault.ExitCode(err) != fault.ExitUsage || !strings.Contains(err.Error(), want) ||
			strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: %v", text, err)
		}
	}
}

func TestDurationsInDays(t *testing.T) {
	for text, want := range map[string]time.Duration{"7d": 168 * time.Hour, "1d12h": 36 * time.Hour,
		"90s": 90 * time.Second, "0": 0} {
		if got, err := ParseDuration(text); got != want || err != nil {
			t.Errorf("%s: %v, %v", text, got, err)
		}
	}
}

var pvpOptions = AddSection("pvp", pvp.Defaults())
