//go:build bench

package bench

import (
	"fmt"
	"io"
	"strings"
	"testing"
)

// namedKeys are the fields of a vendor that pure does not know.
var namedKeys = strings.Fields("timestamp device src_ip src_port dst_ip dst_port method url category action " +
	"bytes_out bytes_in rule")

func namedValues(v visit, n int) []string {
	return []string{
		"2026-10-19T" + v.clock + "Z", "edge-01", v.client, "51234", "203.0.113.10", "443", "GET",
		"https://" + v.host + v.path, "Technology", "allowed", "517", fmt.Sprint(n), "web-out",
	}
}

func namedPairs(format, separator string) func(visit, int) string {
	return func(v visit, n int) string {
		values := namedValues(v, n)
		for i, value := range values {
			values[i] = fmt.Sprintf(format, namedKeys[i], value)
		}
		return strings.Join(values, separator)
	}
}

// millerRank counts each URL's hits and clients, and sorts by hits.
const millerRank = ` --onidx count-distinct -f url,src_ip then stats1 -a sum,count -f count -g url ` +
	`then sort -nr count_sum then cut -o -f count_sum,count_count,url fw.log`

// BenchmarkNamedFields runs the shared reader on a million lines of an unknown vendor, beside Miller and jq.
func BenchmarkNamedFields(b *testing.B) {
	for _, form := range []struct {
		name, header string
		line         func(visit, int) string
		peers        [][2]string
	}{
		{"CSV", strings.Join(namedKeys, ",") + "\n",
			func(v visit, n int) string { return strings.Join(namedValues(v, n), ",") },
			[][2]string{{"mlr", "mlr --icsv" + millerRank}}},
		{"Pairs", "", namedPairs("%s=%s", " "), [][2]string{{"mlr", "mlr --idkvp --ifs space" + millerRank}}},
		{"JSON", "", func(v visit, n int) string { return "{" + namedPairs("%q:%q", ",")(v, n) + "}" },
			[][2]string{
				{"mlr", "mlr --ijsonl" + millerRank}, {"jq", `jq -r '.src_ip + " " + .url' fw.log | ` + rankPairs},
			}},
	} {
		b.Run(form.name, func(b *testing.B) {
			sh := logShell(b, func(w io.Writer) {
				_, _ = io.WriteString(w, form.header)
				writeLog(w, form.line, 1_000_000)
			})
			names, lines := []string{"pure"}, []string{"pure discover fw.log >pure.out"}
			for _, peer := range form.peers {
				names, lines = append(names, peer[0]), append(lines, peer[1]+" >"+peer[0]+".out")
			}
			for i, c := range sideBySide(b, sh, 3, lines...) {
				c.report(b, names[i])
			}
			for _, name := range names[1:] {
				hits := sh.Run(0, `grep -m1 /page.html pure.out | jq .hits; head -n1 `+name+`.out | cut -d' ' -f1`).Stdout
				if pair := strings.Fields(hits); len(pair) != 2 || pair[0] != pair[1] {
					b.Errorf("the top URL's hits are %q beside %s", pair, name)
				}
			}
		})
	}
}
