package logs

import (
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"pure.example/pure/pkg/input"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/sources"
)

func exported(t testing.TB, o Options, text string) (string, error) {
	var mu sync.Mutex
	var got []string
	err := NewReader(o)(t.Context(), input.Text(strings.NewReader(text)), &record.Run{Now: now},
		func(batch []sources.Sighting) {
			mu.Lock()
			defer mu.Unlock()
			for _, s := range batch {
				got = append(got, describe(s))
			}
		})
	slices.Sort(got)
	return strings.Join(got, "|"), err
}

var exports = []string{
	"Time,Source IP,URL,Action\n2031-01-09 08:00:00,10.1.1.1,\"http://a.test/x,y\",allow\n" +
		"2031-01-13 08:00:00,10.1.1.1,http://b.test/x,deny\n",
	"Time,Client,URL,Action,Hits\r2031-01-09 08:00:00,10.1.1.1,\"http://a.test/x,y\",allow,1.0\r" +
		"2031-01-13 08:00:00,10.1.1.1,http://b.test/x,deny,1\r",
	"\ufeffsep=;\r\nWeb report;;;\r\n\r\nURL;SRC_IP;ACTION;Date;Time\r\n" +
		"http://a.test/x,y;10.1.1.1;Allow;09/01/2031;8:00\r\n;;;;\r\n" +
		"http://b.test/x;10.1.1.1;Deny;13/01/2031;08:00\r\nTotal;2\r\n",
	"@timestamp\tsource.ip\turl.full\tevent.action\nJan 9, 2031 @ 08:00:00.000\t10.1.1.1\thttp://a.test/x,y\t" +
		"allowed\n1/13/31 8:00 AM\t10.1.1.1\thttp://b.test/x\tblocked\n",
	"Domain,Receive Time,Threat/Content Type,Source address,Source User,URL/Filename,Action\n" +
		"1,2031/01/09 08:00:00,url,10.1.1.1,,\"http://a.test/x,y\",alert\n" +
		"1,2031/01/09 08:00:00,virus,10.1.1.1,,setup.com,deny\n" +
		"1,47861.333333,url,10.1.1.1:50000,-,http://b.test/x,block-url\n",
	"_raw,host,source\n\"" + squidAt + "TCP_MISS/200 9 - http://a.test/x,y -\",fw.test,udp\n" +
		"1926057600.000 1 10.1.1.1 TCP_DENIED/403 9 - http://b.test/x -,fw.test,udp\n",
}

func TestExportsAsPeopleSaveThem(t *testing.T) {
	const want = "http://a.test/x,y url allowed|http://b.test/x url blocked at=2031-01-13 08:00:00"
	for _, text := range exports {
		if got, err := exported(t, Options{}, text); got != want || err != nil {
			t.Errorf("%s\ngot %s, %v", text, got, err)
		}
	}
}

func TestStrangeHeadersAndAmbiguousDates(t *testing.T) {
	const text = "Wann,Wer,Wohin\n09/01/2031 08:00,10.1.1.1,http://a.test/x\n"
	named := Options{URLColumn: "wohin", ClientColumn: "Wer", TimeColumn: "Wann"}
	if _, err := exported(t, Options{}, text); err == nil || !strings.Contains(err.Error(), "--url-column") {
		t.Error(err)
	}
	if _, err := exported(t, named, text); err == nil ||
		!strings.Contains(err.Error(), `line 2: the date "09/01/2031 08:00" can have`) {
		t.Error(err)
	}
	named.DateOrder = "dmy"
	if got, err := exported(t, named, text); got != "http://a.test/x url unknown" || err != nil {
		t.Errorf("%s, %v", got, err)
	}
	if _, err := exported(t, named, text+"01/13/2031,10.1.1.1,http://a.test/\n"); err == nil ||
		!strings.Contains(err.Error(), "line 3") {
		t.Error(err)
	}
}

func TestDateSpellings(t *testing.T) {
	want := time.Date(2031, 3, 14, 15, 4, 0, 0, time.UTC).Unix()
	for _, text := range []string{
		"2031-03-14T15:04:00Z", "2031-03-14T12:04:00.123-03:00", "2031/3/14 15:04", "14.03.2031 15:04",
		"3/14/2031 3:04:00 PM", "14-Mar-31 15:04",
		"March 14th, 2031 3:04 p.m.", "Fri Mar 14 15:04:00 2031", "14/Mar/2031:16:04:00 +0100", "14 de março de 2031 15:04",
		"2031-03-14 16:04:00 UTC+01:00",
		"1931267040", "1931267040000", "1931267040.5", "47921,627777778", "47921 15:04",
		"14Mar2031 15:04:00",
	} {
		if got, _, err := readDate(text, orderUnknown); got != want || err != nil {
			t.Errorf("%s: %v, %v", text, time.Unix(got, 0).UTC(), err)
		}
	}
}

// FuzzFiles reaches what the fuzzer of single records cannot: exports, Zeek's headers and JSON documents.
func FuzzFiles(f *testing.F) {
	for _, text := range append(exports, "#fields\tts\thost\turi\tmethod\n1\ta.test\t/\tGET\n",
		`{"records":[{"id.orig_h":"1","query":"a.b"}]}`, "[\n{\"message\":\"x\"}]") {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		got, err := exported(t, Options{}, text)
		if got != "" && err == nil && !strings.HasPrefix(got, "http") {
			t.Errorf("gave %q", got)
		}
	})
}
