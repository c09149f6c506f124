package logs

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding/unicode"

	"pure.example/pure/pkg/input"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/sources"
)

func readURLs(t *testing.T, text string) ([]string, map[string]int64, error) {
	var mu sync.Mutex
	urls, run := []string{}, &record.Run{Now: now}
	err := NewReader(Options{})(t.Context(), input.Text(strings.NewReader(text)), run, func(batch []sources.Sighting) {
		mu.Lock()
		defer mu.Unlock()
		for _, s := range batch {
			urls = append(urls, string(s.URL))
		}
	})
	slices.Sort(urls)
	return urls, run.Report().Counts, err
}

// mixed returns records of three vendors, enough for several blocks, and their URLs.
func mixed() (lines, urls []string) {
	for i := range 4000 {
		host := fmt.Sprintf("h%d.test", i)
		urls = append(urls, "http://"+host+"/é")
		lines = append(lines, [...]string{
			"<118>" + ftdLine("URL: http://"+host+"/é"),
			panLine("THREAT", map[int]string{32: `"` + host + `/é"`}),
			fortiLine("webfilter", `service="HTTP" hostname="`+host+`" url="/é"`),
		}[i%3])
	}
	slices.Sort(urls)
	return lines, urls
}

func TestFramings(t *testing.T) {
	lines, want := mixed()
	counted := func(extra int, end string) func(string) string {
		return func(l string) string { return fmt.Sprintf("%d %s%s", len(l)+extra, l, end) }
	}
	for name, frame := range map[string]func(string) string{
		"LF":           func(l string) string { return l + "\n" },
		"CRLF":         func(l string) string { return l + "\r\n\r\n" },
		"CR":           func(l string) string { return l + "\r" },
		"NUL":          func(l string) string { return l + "\x00" },
		"NUL LF":       func(l string) string { return l + "\x00\n" },
		"rsyslog's CR": func(l string) string { return l + "#015\n" },
		"RFC 5424": func(l string) string {
			return "<14>1 2031-01-09T08:00:00Z relay - - - [m id=\"1\"] \ufeff" + l +
				"\n"
		},
		"counted":         counted(0, ""),
		"counted with LF": counted(1, "\n"),
		"counted, saved":  counted(0, "\n"),
		"stale and short": counted(-9, "\n"),
		"stale and long":  counted(2, "\n"),
	} {
		var text strings.Builder
		for _, line := range lines {
			text.WriteString(frame(line))
		}
		got, counts, err := readURLs(t, text.String())
		if err != nil || !slices.Equal(got, want) || counts["log lines"] != int64(len(lines)) {
			t.Errorf("%s: %d of %d URLs, %v, %v", name, len(got), len(want), counts, err)
		}
	}
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.Join(lines, "\r\n"))
	if err != nil {
		t.Fatal(err)
	}
	if got, _, err := readURLs(t, wide); err != nil || !slices.Equal(got, want) {
		t.Errorf("UTF-16: %d of %d URLs, %v", len(got), len(want), err)
	}
}

func TestEveryLineIsCounted(t *testing.T) {
	good := ftdLine("URL: http://a.test/")
	got, counts, err := readURLs(t, strings.Join([]string{
		good, strings.Repeat("x", 3*input.MaxLine) + good, "noise", ftdLine("DstPort: 22"),
		strings.Repeat("y", input.MaxLine+1),
		fortiLine("webfilter", `hostname="b.test" url="/cu`), good,
	}, "\n"))
	want := "map[log lines:7 log lines not recognised:1 log lines too long:2 log lines with a cut-off URL:1 log " +
		"lines without a URL:1]"
	if err != nil || len(got) != 3 || fmt.Sprint(counts) != want {
		t.Errorf("got %q, %v, %v", got, counts, err)
	}
}

func TestNothingRecognised(t *testing.T) {
	_, _, err := readURLs(t, "alice at 10.1.1.1 went to http://a.test/\n")
	if !errors.Is(err, ErrUnrecognised) || !strings.Contains(err.Error(), "PAN-OS") ||
		strings.Contains(err.Error(), "alice") {
		t.Errorf("got %v", err)
	}
}

func TestBrokenInputIsAnError(t *testing.T) {
	broken := io.MultiReader(strings.NewReader(ftdLine("URL: http://a.test/")), iotest.ErrReader(io.ErrUnexpectedEOF))
	if err := NewReader(Options{})(t.Context(), broken, &record.Run{}, func([]sources.Sighting) {}); !errors.Is(err,
		io.ErrUnexpectedEOF) {
		t.Errorf("got %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := NewReader(Options{})(ctx, strings.NewReader("x"), &record.Run{}, nil); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func BenchmarkRead(b *testing.B) {
	for name, line := range map[string]string{
		"FortiGate": `<189>date=2031-01-09 time=08:00:00 devname="edge-fw-01" devid="FG100FTK00000001" ` +
			`eventtime=1925712000123456789 tz="-0300" ` +
			`logid="0317013312" type="utm" subtype="webfilter" eventtype="ftgd_allow" level="notice" vd="root" policyid=12 ` +
			`poluuid="00000000-1111-2222-3333-444444444444" policytype="policy" sessionid=#1234 srcip=10.1.2.3 ` +
			`srcport=5# srccountry="Reserved" ` +
			`srcintf="port2" srcintfrole="lan" dstip=192.0.2.10 dstport=443 dstcountry="United States" dstintf="wan1" ` +
			`dstintfrole="wan" proto=6 ` +
			`httpmethod="GET" service="HTTPS" hostname="www.site#.test" agent="Mozilla/5.0 (Windows NT 10.0; Win64; ` +
			`x64)" profile="default" ` +
			`action="passthrough" reqtype="direct" url="https://www.site#.test/articles/#/index.html" sentbyte=# ` +
			`rcvdbyte=0 direction="outgoing" ` +
			`msg="URL belongs to an allowed category in policy" ratemethod="domain" cat=52 catdesc="Information Technology"`,
		"PAN-OS": panLine("THREAT", map[int]string{32: `"www.site#.test/articles/#"`, 34: "news", 64: "get",
			110: "2031-01-09T08:00:00.120-03:00"}),
		"Pairs": "timestamp=2031-01-09T08:00:00Z device=edge-01 src_ip=10.1.2.3 src_port=5# dst_ip=192.0.2.1 dst_port=443 " +
			"method=GET url=https://www.site#.test/articles/# category=News action=allowed bytes_out=# bytes_in=9 rule=web",
		"JSON": `{"timestamp":"2031-01-09T08:00:00Z","device":"edge-01","src_ip":"10.1.2.3","src_port":5#,` +
			`"dst_ip":"192.0.2.1","dst_port":443,"method":"GET","url":"https://www.site#.test/articles/#",` +
			`"category":"News","action":"allowed","bytes_out":#,"bytes_in":9,"rule":"web"}`,
		"FTD": ftdLine("DstIP: 192.0.2.1, SrcPort: 5#, DstPort: 443, Protocol: tcp, IngressInterface: inside, " +
			"EgressInterface: outside, ACPolicy: Default, " +
			"Prefilter Policy: Default Prefilter Policy, User: Not Found, ApplicationProtocol: HTTPS, InitiatorBytes: #, " +
			"URLCategory: News, URL: https://www.site#.test"),
	} {
		const lines = 50000
		var text []byte
		for i := range lines {
			text = append(append(text, strings.ReplaceAll(line, "#", fmt.Sprint(i*i%9973>>(i%7)))...), '\n')
		}
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				if err := NewReader(Options{})(b.Context(), bytes.NewReader(text), &record.Run{Now: now},
					func([]sources.Sighting) {}); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*lines), "ns/line")
		})
	}
}
