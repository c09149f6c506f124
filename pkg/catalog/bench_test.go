package catalog

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"syscall"
	"testing"
	"time"

	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/sources"
)

// measure reports CPU time, which a busy machine hardly changes, and the process's peak memory.
// Run one benchmark a process for the latter.
func measure(b *testing.B, feed func(*Catalog)) {
	usage := func() (time.Duration, float64) {
		var u syscall.Rusage
		if err := syscall.Getrusage(syscall.RUSAGE_SELF, &u); err != nil {
			b.Fatal(err)
		}
		if runtime.GOOS == "darwin" {
			u.Maxrss >>= 10
		}
		return time.Duration(u.Utime.Nano() + u.Stime.Nano()), float64(u.Maxrss >> 10)
	}
	before, _ := usage()
	written := 0
	for b.Loop() {
		c := newCatalog(b, Defaults())
		feed(c)
		written = 0
		for _, err := range c.Records(&record.Run{Now: now}) {
			written++
			if err != nil {
				b.Fatal(err)
			}
		}
	}
	after, peak := usage()
	b.ReportMetric((after-before).Seconds()/float64(b.N), "cpu-s/op")
	b.ReportMetric(peak, "peak-MiB")
	b.ReportMetric(float64(written), "records")
}

// feeder refills one batch with copies, as a log reader does.
type feeder struct {
	*rand.Rand
	batch batch
	arena []byte
}

func newFeeder() *feeder { return &feeder{Rand: rand.New(rand.NewPCG(1, 2))} }

func (f *feeder) add(c *Catalog, url []byte, client string) {
	start := len(f.arena)
	f.arena = append(append(f.arena, url...), client...)
	f.batch = append(f.batch, sources.Sighting{
		URL: f.arena[start : start+len(url)], Client: f.arena[start+len(url):], Category: vendorCategory, At: noon.Unix(),
		Source: record.SourceSyslog, Evidence: record.EvidenceURL, Action: sources.ActionAllowed,
	})
	if len(f.batch) == 1000 {
		c.Add(f.batch)
		f.batch, f.arena = f.batch[:0], f.arena[:0]
	}
}

var vendorCategory = []byte("Information Technology")

func clientNames() (names []string) {
	for _, s := range crowdOf("", 0, 30_000) {
		names = append(names, string(s.Client))
	}
	return names
}

func BenchmarkRepeatedURLs(b *testing.B) {
	const distinct = 50_000
	var urls [][]byte
	for i := range distinct {
		url := fmt.Appendf(nil, "https://www.site%d.com/catalog/section-%d/page.html", i%5000, i)
		if i%3 == 0 {
			url = fmt.Appendf(url, "?view=list&page=%d", i%7)
		}
		urls = append(urls, slices.Clip(url))
	}
	clients := clientNames()
	for _, run := range []struct {
		name      string
		sightings int
		skewed    bool
	}{{"1M-zipf", 1e6, true}, {"1M-even", 1e6, false}, {"10M-even", 1e7, false}} {
		b.Run(run.name, func(b *testing.B) {
			f := newFeeder()
			zipf, order := rand.NewZipf(f.Rand, 1.01, 10, distinct-1), make([]uint16, run.sightings)
			for i := range order {
				order[i] = uint16(f.IntN(distinct))
				if run.skewed {
					order[i] = uint16(zipf.Uint64())
				}
			}
			measure(b, func(c *Catalog) {
				for _, i := range order {
					f.add(c, urls[i], clients[f.IntN(len(clients))])
				}
			})
		})
	}
}

func BenchmarkTenMillionOneOffs(b *testing.B) {
	clients := clientNames()
	for name, format := range map[string]string{
		"paths":   "https://www.site%[1]d.com/catalog/item/%[2]d/details.html?ref=%[3]d",
		"queries": "https://www.site.com/search?shop=%[1]d&q=%[2]d&page=%[3]d",
		"hosts":   "https://h%[2]d.n%[3]d.site%[1]d.com/catalog/item/details.html?view=list",
	} {
		b.Run(name, func(b *testing.B) {
			f := newFeeder()
			measure(b, func(c *Catalog) {
				var url []byte
				for i := range 10_000_000 {
					url = fmt.Appendf(url[:0], format, f.IntN(5000), i, f.IntN(1e8))
					f.add(c, url, clients[f.IntN(len(clients))])
				}
			})
		})
	}
}
