//go:build bench

package bench

import (
	"testing"

	"pure.example/pure/internal/lab"
)

// BenchmarkRecords runs plan and catalog on a million records, made by discover from a top list,
// beside jq copying them.
func BenchmarkRecords(b *testing.B) {
	sh := lab.NewShell(b, "mode: lab\n")
	sh.Run(0, `awk 'BEGIN {for (i = 1; i <= 1000000; i++) printf "%d,www%d.site%d.test\n", i, i % 7, i}' >top.csv`)
	measure(b, sh, "pure discover top.csv --list-date $(date +%F) >all.ndjson && sync").report(b, "discover")
	names := []string{"jq", "plan", "catalog", "catalog-top"}
	for i, c := range sideBySide(b, sh, 1,
		"jq -c . all.ndjson >/dev/null", "pure plan all.ndjson --out run >/dev/null", "pure catalog >/dev/null",
		"pure catalog --top 100 >/dev/null") {
		c.report(b, names[i])
	}
}
