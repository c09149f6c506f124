package category

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestTheLongestSuffixDecides(t *testing.T) {
	table, _ := Load(Options{})
	for host, want := range map[string]row{
		"www.itau.com.br": {"finance", false}, "receita.fazenda.gov.br": {"government", false},
		"www.caixa.gov.br": {"finance", false},
		"mail.google.com":  {"email", false}, "akamai.net": {"infrastructure", true},
		"a1.akamai.net": {"infrastructure", false},
		"xvideos.com.":  {"adult", false}, "notgoogle.com": {}, "192.0.2.1": {},
	} {
		if category, noSite := table.Lookup(host); (row{category, noSite}) != want {
			t.Errorf("%s: %q, %v", host, category, noSite)
		}
	}
}

func TestNoSuffixHasTwoRows(t *testing.T) {
	seen := map[string]bool{}
	for _, suffixes := range builtin {
		for suffix := range strings.FieldsSeq(strings.ReplaceAll(suffixes, "!", "")) {
			if seen[suffix] {
				t.Errorf("%s is there twice", suffix)
			}
			seen[suffix] = true
		}
	}
	if len(seen) < 400 {
		t.Errorf("%d suffixes", len(seen))
	}
}

func TestUsersFilesAsTheySaveThem(t *testing.T) {
	load := func(text string) (*Table, error) {
		file := filepath.Join(t.TempDir(), "own.csv")
		if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		return Load(Options{Files: []string{file}})
	}
	for _, text := range []string{
		"google.com,partners\n", "\ufeffOur sites;\r\n\r\nSuffix;Category\r\n\"*.Google.com\";\"Partners\"\r\n;\r\n",
		"# ours\n.google.com\tpartners",
	} {
		table, err := load(text)
		if err != nil {
			t.Fatalf("%q: %v", text, err)
		}
		if category, _ := table.Lookup("mail.google.com"); category != "partners" {
			t.Errorf("%q: %q", text, category)
		}
	}
	if _, err := load("a.test,news\nb.test\n"); err == nil || !strings.Contains(err.Error(), "line 2") {
		t.Error(err)
	}
}
