//go:build bench

package bench

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"pure.example/pure/internal/lab"
)

// watcher is a running probe-decrypt --watch.
type watcher struct {
	b       *testing.B
	proc    string
	samples *bufio.Scanner
}

func startWatch(b *testing.B, n *lab.Internet, interval string) watcher {
	cmd := lab.NewShell(b, n.Config("", n.DUT.URL)).Command(
		"exec pure probe-decrypt --watch --quiet --metrics 127.0.0.1:9464 --interval " + interval,
	)
	out, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	return watcher{b, fmt.Sprintf("/proc/%d/", cmd.Process.Pid), bufio.NewScanner(out)}
}

// take waits for so many decrypted samples, and scrapes once.
func (w watcher) take(samples int) {
	for range samples {
		if !w.samples.Scan() || !bytes.Contains(w.samples.Bytes(), []byte(`"mode":"active"`)) {
			w.b.Fatalf("sample: %s", w.samples.Bytes())
		}
	}
	response, err := http.Get("http://127.0.0.1:9464/metrics")
	if err != nil {
		w.b.Fatal(err)
	}
	defer response.Body.Close()
	_, _ = io.Copy(io.Discard, response.Body)
}

// number returns the first figure that follows label in a file.
func (w watcher) number(file, label string) float64 {
	text, _ := os.ReadFile(file)
	_, rest, _ := strings.Cut(string(text), label)
	n, err := strconv.ParseFloat(append(strings.Fields(rest), "")[0], 64)
	if err != nil {
		w.b.Fatal(file, err)
	}
	return n
}

func (w watcher) privateMiB() float64 { return w.number(w.proc+"status", "RssAnon:") / 1024 }

func (w watcher) cpuSeconds() (sum float64) {
	threads, _ := filepath.Glob(w.proc + "task/*/schedstat")
	for _, file := range threads {
		sum += w.number(file, "") / 1e9
	}
	return sum
}

// BenchmarkWatch measures probe-decrypt --watch --metrics on one target behind the lab's decrypting
// proxy. Each sample is a full handshake and a HEAD request. Private memory is RssAnon.
//
// "paced" takes 20 samples at one a second, 60 times the default rate, with a scrape after each, and
// reports the CPU time of all threads over the wall time. "100000" takes that many samples with no
// pause and a scrape after each hundred, and reports the highest memory in the first and the last tenth.
func BenchmarkWatch(b *testing.B) {
	n := lab.StartSealed(b)
	b.Run("paced", func(b *testing.B) {
		w := startWatch(b, n, "1s")
		w.take(1)
		began, before := time.Now(), w.cpuSeconds()
		for range 20 {
			w.take(1)
		}
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(1000*(w.cpuSeconds()-before)/time.Since(began).Seconds(), "millicores")
		b.ReportMetric(w.privateMiB(), "private-MiB")
	})
	b.Run("100000", func(b *testing.B) {
		const samples, batch = 100_000, 100
		w := startWatch(b, n, "1ms")
		var peaks [10]float64
		var peak float64
		for done := 0; done < samples; done += batch {
			w.take(batch)
			n.Origin.Reset()
			tenth := &peaks[done*len(peaks)/samples]
			*tenth = max(*tenth, w.privateMiB())
			peak = max(peak, *tenth)
		}
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(1000*w.cpuSeconds()/samples, "cpu-ms/sample")
		b.ReportMetric(peaks[0], "first-tenth-MiB")
		b.ReportMetric(peaks[len(peaks)-1], "last-tenth-MiB")
		b.ReportMetric(peak, "peak-MiB")
	})
}
