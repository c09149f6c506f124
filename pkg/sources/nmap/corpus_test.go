//go:build corpus

package nmap

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pure.example/pure/internal/lab"
)

func TestCorpus(t *testing.T) {
	xmls, _ := filepath.Glob(lab.Corpus(t, "nmap", "*.xml"))
	grepables, _ := filepath.Glob(lab.Corpus(t, "nmap", "*.gnmap"))
	if len(xmls) == 0 || len(grepables) == 0 {
		t.Fatal("no samples")
	}
	for _, file := range append(xmls, grepables...) {
		text, _ := os.ReadFile(file)
		labels, err := os.ReadFile(strings.TrimSuffix(file, filepath.Ext(file)) + ".expected.tsv")
		if err != nil {
			t.Fatal(err)
		}
		urls, _, _, err := read(t, string(text))
		if err != nil || !Sniff(text) {
			t.Errorf("%s: %v", file, err)
		}
		var allowed []string
		for line := range strings.Lines(string(labels)) {
			row, grepable := strings.Split(line, "\t"), slices.Contains(grepables, file)
			if grepable && strings.HasPrefix(row[2], "XML only") {
				continue
			}
			allowed = append(allowed, row[0])
			if (row[1] == "required" || grepable && strings.Contains(row[2], "required from the .gnmap")) &&
				!slices.Contains(urls, row[0]) {
				t.Errorf("%s lacks %s", file, row[0])
			}
		}
		for _, url := range urls {
			if !slices.Contains(allowed, url) {
				t.Errorf("%s gave %s", file, url)
			}
		}
	}
}
