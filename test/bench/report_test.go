//go:build bench

package bench

import (
	"bufio"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"pure.example/pure/internal/lab"
)

// checkedRecord takes the URL, its host, its number, the outcome, the decrypt mode and the added time.
const checkedRecord = `{"url":"%[1]s","rank":%[3]d,"hits":%[3]d,"clients":9,"category":"news",` +
	`"pvi":{"verdict":"both","path":"direct","depth":"fetch","status":200,"title":"The front page of aisle %[3]d",` +
	`"hops":[{"url":"%[1]s","host":"%[2]s","status":200,"tls":{"version":"TLS 1.3","issuer":"CN=Public CA"}}]},` +
	`"pvp":{%[4]s,"decrypt":"%[5]s","delta_ms":%[6]d,"path":"proxy http://fw.test:8080","status":200,` +
	`"hops":[{"url":"%[1]s","host":"%[2]s","status":200,"tls":{"issuer":"CN=Firewall CA","decrypt":"%[5]s"}}]}}` + "\n"

// writeChecked writes a run with ten URLs on each host. In the later run nearly every URL has changed.
func writeChecked(b *testing.B, name string, urls int, later bool) {
	file, err := os.Create(name)
	if err != nil {
		b.Fatal(err)
	}
	defer file.Close()
	w := bufio.NewWriter(file)
	for i := range urls {
		host, outcome, mode := fmt.Sprintf("www.s%d.test", i/10), `"outcome":"ok"`, "active"
		if later && i%10 == 0 {
			outcome = `"outcome":"blocked","issue":true`
		} else if later && i > 100 {
			mode = "bypass"
		}
		fmt.Fprintf(w, checkedRecord, fmt.Sprintf("https://%s/aisle/%d", host, i), host, i+1, outcome, mode, i%90)
	}
	if err := w.Flush(); err != nil {
		b.Fatal(err)
	}
}

// BenchmarkReport measures the making of the page and, at 100,000 URLs, its use in Chromium.
func BenchmarkReport(b *testing.B) {
	for _, urls := range []int{100_000, 1_000_000} {
		b.Run(fmt.Sprint(urls), func(b *testing.B) {
			sh := lab.NewShell(b, "")
			writeChecked(b, filepath.Join(sh.Dir, "before"), urls, false)
			writeChecked(b, filepath.Join(sh.Dir, "after"), urls, true)
			measure(b, sh, "pure report after").report(b, "alone")
			measure(b, sh, "pure report after --before before").report(b, "before")
			if urls > 100_000 {
				return
			}
			script, _ := filepath.Abs("../report/testdata/speed.cjs")
			line := fmt.Sprintf("%s node %s %s $PWD/report.html", lab.NodePath(b), script, lab.Tool(b, "chromium"))
			speed := gjson.Parse(sh.Run(0, line).Stdout)
			if !strings.HasSuffix(speed.Get("count").Str, "of 100,000") || len(speed.Get("faults").Array()) > 0 {
				b.Fatal(speed)
			}
			for _, name := range []string{"open", "filter", "sort"} {
				b.ReportMetric(speed.Get(name+"MS").Num, name+"-ms")
			}
			b.ReportMetric(float64(len(sh.Read("report.html")))/(1<<20), "page-MiB")
		})
	}
}
