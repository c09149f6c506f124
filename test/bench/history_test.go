//go:build bench

package bench

import (
	"bytes"
	"context"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"pure.example/pure/internal/env"
	"pure.example/pure/internal/lab"
	"pure.example/pure/internal/pipe"
	"pure.example/pure/pkg/record"
)

// BenchmarkHistory times the commands that read the store, after 30 and 365 nightly runs of discover and
// pvi on 10,000 URLs. pvi visits them once. Each night then stores those records with its own date and other
// counts, through the code that ends every stage, so the indexes are as a real year leaves them.
func BenchmarkHistory(b *testing.B) {
	const urls, nights = 10_000, 365
	sh, _ := pviLab(b, lab.NginxAddress, urls, urls/20)
	sh.Run(0, "pure pvi urls.txt --state first --save checked.ndjson")
	var checked []*record.Record
	for r, err := range record.Stored(strings.NewReader(sh.Read("checked.ndjson"))) {
		if err != nil {
			b.Fatal(err)
		}
		checked = append(checked, r)
	}
	var now time.Time
	var out bytes.Buffer
	e := &env.Env{Clock: func() time.Time { return now }, Stdout: &out, Stderr: &out}
	if err := e.Configure("", map[string]any{"state": sh.Dir + "/state/pure", "quiet": true}); err != nil {
		b.Fatal(err)
	}
	var trail record.Trail
	for night := 1; night <= nights; night++ {
		now = time.Now().AddDate(0, 0, night-nights)
		for _, stage := range []string{record.StageDiscover, record.StagePVI} {
			records := make([]*record.Record, urls)
			for i, first := range checked {
				r, baseline := *first, *first.PVI
				r.Hits, r.AsOf, baseline.At = int64(1+(i*31+night*17)%1000), e.Now(), e.Now()
				r.PVI, r.Trail = nil, ""
				if stage == record.StagePVI {
					r.PVI, r.Trail = &baseline, trail
				}
				records[i] = &r
			}
			out.Reset()
			err := pipe.Produce(b.Context(), e, stage,
				func(context.Context, record.Stream, *record.Run) record.Stream { return record.Of(records...) })
			if err != nil {
				b.Fatal(err)
			}
			trail = record.Trail(gjson.GetBytes(out.Bytes(), "trail").Raw)
		}
		if night == 30 || night == nights {
			measureHistory(b, sh, night)
		}
	}
}

// measureHistory puts the indexes back after each command, so that none gains from the one before it.
func measureHistory(b *testing.B, sh *lab.Shell, nights int) {
	for _, c := range []struct{ name, line, want string }{
		{"catalog", "pure catalog --top 20", `(?s)^(\{"url[^\n]*"verdict":"both"[^\n]*\n){20}`},
		{"pvi", "pure pvi urls.txt --max-age 400d --save reused.ndjson", "reused 10,?000"},
		{"report", "pure report checked.ndjson", "report.html"},
		{"verify", "pure audit verify", "intact"},
		{"small", "echo a.test | pure discover", "a.test"},
	} {
		sh.Run(0, "cp -a state/pure/index index")
		cost := measure(b, sh, c.line+" >out 2>err")
		sh.Run(0, "rm -r state/pure/index && mv index state/pure/index")
		if said := sh.Read("out") + sh.Read("err"); !regexp.MustCompile(c.want).MatchString(said) {
			b.Fatalf("%s said %.500s", c.line, said)
		}
		b.Logf("%s after %d nights: %+v", c.name, nights, cost)
		cost.report(b, fmt.Sprint(c.name, "-", nights))
	}
}

// BenchmarkTrends times history, and a page with its trends, on a store of 1,000 runs of pvp.
func BenchmarkTrends(b *testing.B) {
	n := lab.StartSealed(b)
	n.DUT.Set("h1.test", lab.Rule{Action: lab.Block})
	sh := lab.NewShell(b, n.Config("", n.DUT.URL))
	sh.Run(0, "seq -f h%g.test 5 | pure pvi --pages 0 >base")
	for range 10 {
		sh.Run(0, "for i in $(seq 100); do pure pvp base --pages 0 --quiet --label run=$i >checked; done")
	}
	sh.Run(0, "test $(pure history | wc -l) = 1000")
	for i, c := range sideBySide(b, sh, 3, "pure history -o table >/dev/null", "pure report checked --before last") {
		c.report(b, []string{"history", "report"}[i])
	}
}
