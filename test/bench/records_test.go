//go:build bench

package bench

import (
	"fmt"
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

// BenchmarkChecked runs the commands that rank on records that pvi and pvp have checked. Those of 1,000 URLs on
// 50 hosts are repeated under other names. In the second run of diff, every host is bypassed.
func BenchmarkChecked(b *testing.B) {
	for _, thousands := range []int{100, 1000} {
		b.Run(fmt.Sprint(thousands*1000), func(b *testing.B) {
			sh, _ := throughSquid(b, 1000, 50)
			sh.Env = append(sh.Env, "PURE_MODE=lab", "PURE_STATE=large")
			sh.Run(0, fmt.Sprintf(`for i in $(seq %d); do sed "s/\.site\.test/.s$i.test/g" pure.out; done | pure discover >all`,
				thousands))
			sh.Run(0, `sed 's/"active"/"bypass"/g' all >later; test $(wc -l <all) = `+fmt.Sprint(thousands*1000))
			for _, c := range [][2]string{
				{"plan", "pure plan all --out run"}, {"catalog", "pure catalog"}, {"diff", "pure diff all later || test $? = 5"},
				{"report", "pure report later --before all"},
				{"table", "pure snapshot cat $(pure snapshot list -o csv | grep ,discover, | cut -d, -f1) -o table"},
			} {
				measure(b, sh, "exec >/dev/null; "+c[1]).report(b, c[0])
			}
		})
	}
}
