//go:build bench

package bench

import (
	"bufio"
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/tidwall/gjson"

	"pure.example/pure/internal/lab"
)

// harShell holds big.har: the entries of the public sample files, repeated up to a size.
func harShell(b *testing.B, size int) *lab.Shell {
	files, _ := filepath.Glob(lab.Corpus(b, "har", "*.har"))
	var entries []gjson.Result
	for _, file := range files {
		text, _ := os.ReadFile(file)
		entries = append(entries, gjson.GetBytes(bytes.TrimPrefix(text, []byte("\ufeff")), "log.entries.@ugly").Array()...)
	}
	sh := lab.NewShell(b, "")
	file, err := os.Create(filepath.Join(sh.Dir, "big.har"))
	if err != nil || len(entries) == 0 {
		b.Fatal(len(entries), err)
	}
	defer file.Close()
	out, separator := bufio.NewWriter(file), `{"log":{"version":"1.2","entries":[`
	for i := 0; size > 0; i++ {
		n, _ := out.WriteString(separator + entries[i%len(entries)].Raw)
		size, separator = size-n, ",\n"
	}
	_, _ = out.WriteString("]}}\n")
	if err := errors.Join(out.Flush(), file.Sync()); err != nil {
		b.Fatal(err)
	}
	return sh
}

// BenchmarkHAR cleans 200 MB at each level. jq only lists the URLs, or only strips cookies and three headers.
func BenchmarkHAR(b *testing.B) {
	const strip = `jq -c '.log.entries |= map((.request, .response) |= (select(.) | .cookies = [] | .headers |` +
		`= (. // [] | ` +
		`map(select(.name | ascii_downcase | IN("cookie", "set-cookie", "authorization") | not)))))' big.har >jq.har`
	clean := func(level string) string {
		return "pure sanitize-har big.har --out clean.har --level " + level + " >/dev/null"
	}
	names := []string{"aggressive", "jq-list", "medium", "light", "jq-strip"}
	for i, c := range sideBySide(b, harShell(b, 200e6), 3,
		clean("aggressive"), "jq -r '.log.entries[].request.url' big.har >/dev/null", clean("medium"), clean("light"),
		strip) {
		c.report(b, names[i])
	}
}

// BenchmarkHARMemory cleans 2 GB.
func BenchmarkHARMemory(b *testing.B) {
	sh := harShell(b, 2e9)
	for _, level := range []string{"aggressive", "light"} {
		measure(b, sh, "pure sanitize-har big.har --out clean.har --level "+level+" >/dev/null").report(b, level)
	}
}
