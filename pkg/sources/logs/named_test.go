package logs

import (
	"bytes"
	"encoding/csv"
	"errors"
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"pure.example/pure/pkg/input"
	"pure.example/pure/pkg/sources"
)

// writers write one record's names and values in each syntax of the shared reader.
var writers = map[string]func(names, values []string) string{
	"JSON": func(names, values []string) string { return "{" + joinPairs(names, values, "%q:%q", ",") + "}" },
	"JSON, wrapped": func(names, values []string) string {
		return `{"_source":{` + joinPairs(names, values, "%q: %q", ", ") + "}}"
	},
	"pairs":          func(names, values []string) string { return "<14>gw " + joinPairs(names, values, "%s=%q", " ") },
	"pairs, bare":    func(names, values []string) string { return joinPairs(names, values, "%s=%s", " ") },
	"pairs, commas":  func(names, values []string) string { return joinPairs(names, values, "%s=%q", ", ") },
	"pairs, rsyslog": func(names, values []string) string { return joinPairs(names, values, "%s=%s", "#011") },
	"CEF": func(names, values []string) string {
		return "CEF:0|A|B|1|1|n|3|" + joinPairs(names, values, "%s=%s", " ")
	},
	"LEEF": func(names, values []string) string {
		return "LEEF:2.0|A|B|1|1|x5E|" + joinPairs(names, values, "%s=%s", "^")
	},
	"ELFF":       func(names, values []string) string { return "#Fields: " + table(' ', names, values) },
	"commas":     func(names, values []string) string { return table(',', names, values) },
	"semicolons": func(names, values []string) string { return "Report\r\n\r\n" + table(';', names, values) },
	"tabs":       func(names, values []string) string { return table('\t', names, values) },
}

func joinPairs(names, values []string, format, separator string) string {
	var pairs []string
	for i, name := range names {
		pairs = append(pairs, fmt.Sprintf(format, name, values[i]))
	}
	return strings.Join(pairs, separator)
}

func table(separator rune, rows ...[]string) string {
	var text strings.Builder
	w := csv.NewWriter(&text)
	w.Comma = separator
	_ = w.WriteAll(rows)
	return text.String()
}

func seeded(t *testing.T, property func(*rapid.T)) {
	_ = flag.Set("rapid.seed", "17")
	_ = flag.Set("rapid.nofailfile", "true")
	rapid.Check(t, property)
}

func TestEverySyntaxGivesTheSameReading(t *testing.T) {
	at := time.Date(2031, 1, 19, 15, 4, 5, 0, time.UTC)
	seeded(t, func(r *rapid.T) {
		pick := func(options ...string) string { return rapid.SampledFrom(options).Draw(r, "") }
		url := rapid.StringMatching(`https?://[a-z]{1,8}\.test/[a-z]{1,4}[a-z0-9/%(){}:]{0,12}(\?[a-z]=[0-9]&b=2)?`).
			Draw(r, "url")
		action := pick("allowed", "blocked")
		stamp := at.Format(pick(time.RFC3339, time.DateTime, "02/01/2006 15:04:05", "1/2/2006 3:04:05 PM",
			"2Jan2006 15:04:05"))
		fields := rapid.Permutation([][2]string{
			{pick("url", "request", "cs-uri", "url.full"), url},
			{pick("src", "client_ip", "c-ip", "source.ip"), pick("10.1.1.1", "10.1.1.1:5000")},
			{pick("act", "action", "DeviceAction"), pick(action, strings.ToUpper(action))},
			{pick("rt", "timestamp", "event_time"), pick(stamp, fmt.Sprint(at.UnixMilli()))},
			{pick("category", "url_category"), "News and Media"},
			{"referer", "http://other.test/"},
		}).Draw(r, "fields")
		spell := rapid.SampledFrom([]func(string) string{strings.ToLower, strings.ToUpper}).Draw(r, "case")
		var names, values []string
		for _, f := range fields {
			names, values = append(names, spell(f[0])), append(values, f[1])
		}
		want := url + " url " + action + " in=News and Media at=2031-01-19 15:04:05"
		wide := rapid.Bool().Draw(r, "UTF-16")
		for syntax, write := range writers {
			text := write(names, values)
			if wide {
				text, _ = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
			}
			if got, err := exported(t, Options{}, text); got != want || err != nil {
				r.Fatalf("%s: %s\n got %s, %v\nwant %s", syntax, write(names, values), got, err, want)
			}
		}
	})
}

func TestCellsAgreeWithTheStandardLibrary(t *testing.T) {
	seeded(t, func(r *rapid.T) {
		want := rapid.SliceOfN(rapid.StringMatching(`([a",;][a", ;]{0,6}[a",;])?`), 2, 6).Draw(r, "cells")
		cells, open := splitCells(nil, bytes.TrimSpace([]byte(table(',', want))), ',')
		var p parser
		var got []string
		for _, c := range cells {
			got = append(got, string(p.cellText(c)))
		}
		if open || !slices.Equal(got, want) {
			r.Fatalf("got %q, want %q", got, want)
		}
	})
}

func TestUnknownVerdictsAreNeverAllowed(t *testing.T) {
	seeded(t, func(r *rapid.T) {
		word := rapid.StringMatching(`(not |dis|un|[a-z]{2}-)allow(ed)?|allow(ed)? [a-z]{1,5}`).Draw(r, "word")
		if actionOf([]byte(word)) == sources.ActionAllowed {
			r.Fatalf("%q is allowed", word)
		}
	})
}

// A record is read the same whichever came before it.
func TestRecordsDoNotDependOnEachOther(t *testing.T) {
	lines := []string{
		`{"category":"News","src":"10.1.1.1","url":"http://a.test/x"}`,
		`{"category":"AZFWNetworkRule","src":"10.1.1.1","url":"http://b.test/x"}`,
		`{"src":"10.1.1.1","url":"http://c.test/x","message":"seen"}`,
		`{"src":"10.1.1.1","url":"http://c.test/x","message":"` + ftdLine("URL: http://d.test/") + `"}`,
		"src=10.1.1.1 act=deny url=http://e.test/x", "src=10.1.1.1 act=allow url=http://f.test/x", "src=- act=- url=-",
	}
	for _, c := range slices.Concat(cases, vendorCases) {
		lines = append(lines, c.line)
	}
	alone := func(line string) (got []string) {
		if text, _ := exported(t, Options{}, line); text != "" {
			got = append(got, text)
		}
		return got
	}
	for _, first := range lines[:7] {
		for _, second := range lines {
			want := append(alone(first), alone(second)...)
			slices.Sort(want)
			if got, _ := exported(t, Options{}, first+"\n"+second); got != strings.Join(want, "|") {
				t.Errorf("%s\n%s\n got %s\nwant %s", first, second, got, want)
			}
		}
	}
}

func TestMisleadingColumns(t *testing.T) {
	for _, text := range []string{
		"Client,Website,Resource,Action\n10.1.1.1,a.test,printer,allow\n",
		"Client,Website,Action,Status\n10.1.1.1,a.test,allow,cached\n",
		"Client,Site,Host,Action\n10.1.1.1,Lisbon,a.test,allow\n",
	} {
		if got, err := exported(t, Options{}, text); !strings.HasPrefix(got, "https://a.test sni allowed") || err != nil {
			t.Errorf("%s\ngot %s, %v", text, got, err)
		}
	}
	_, err := exported(t, Options{URLColumn: "Wohin"}, "User,Wohin\nann,a.test\nURL,User\nb.test,ann.lee\n")
	if err == nil || !strings.Contains(err.Error(), "line 3 is a further header") {
		t.Errorf("got %v", err)
	}
}

func TestRowLimits(t *testing.T) {
	const header = "User,URL,Note\n"
	for _, text := range []string{
		header + "a,a.test," + strings.Repeat("x", 2*input.MaxLine),
		header + `a,a.test,"` + strings.Repeat(strings.Repeat("x", 4000)+"\n", 900),
		header + `a,a.test,"` + strings.Repeat("x\"\"\n", 2000),
	} {
		if _, err := exported(t, Options{}, text); !errors.Is(err, input.ErrLimit) {
			t.Errorf("%.40q: got %v", text, err)
		}
	}
}

func TestFieldsOfARecordAreBounded(t *testing.T) {
	for _, line := range []string{
		strings.Repeat("a=1 ", 200_000), "{" + strings.Repeat(`"a":1,`, 150_000), "{" + strings.Repeat(`"event":{`, 100_000),
		"CEF:0|A|B|1|1|n|3|" + strings.Repeat("aLabel=1 ", 100_000), `{"a":"` + strings.Repeat(`x"{","`, 100_000),
	} {
		p := parser{now: now}
		if result := p.parse([]byte(line)); result != unrecognised || len(p.fields) > maxFields {
			t.Errorf("%.20s: outcome %d, %d fields", line, result, len(p.fields))
		}
	}
}

func TestVendorsOwnVerdictsAndClients(t *testing.T) {
	const proxy = `date=2031-01-09 time=08:00:00 logid="0010000099" type="traffic" subtype="http-transaction" ` +
		`srcip=10.1.1.1 url="https://a.test/x" `
	for text, want := range map[string]string{
		proxy + `resptype="normal" statuscode=200`:                      "https://a.test/x url allowed",
		proxy + `resptype="generated" statuscode=403`:                   "https://a.test/x url blocked",
		proxy + `resptype="normal" utmaction="block"`:                   "https://a.test/x url blocked",
		proxy + `httpmethod="CONNECT" resptype="normal" statuscode=200`: "https://a.test sni unknown",

		zia + `"eurl":"http://a.test/x","login":"Branch"}}`:                     "http://a.test/x url unknown",
		zia + `"eurl":"http://a.test/x","login":"noauth-protocol$@corp.test"}}`: "http://a.test/x url unknown",
		zia + `"eurl":"http://a.test/?v={"a":"1","b":["c","d"]}","action":"Blocked"}}`: `http://a.test/?v={"a":"1",` +
			`"b":["c","d"]} url blocked`,
		zia + `"eurl":"http://a.test/?v={"a","action":"Blocked"}}`: "http://a.test sni blocked",

		"Jan  9 08:00:00 dnsmasq[7]: query[A] a.test from 10.1.1.1\n" +
			"Jan  9 08:00:00 dnsmasq[7]: gravity blocked a.test is 0.0.0.0": "https://a.test dns blocked guessed|" +
			"https://a.test dns unknown guessed",
	} {
		if got, err := exported(t, Options{}, text); got != want || err != nil {
			t.Errorf("%s\n got %s, %v\nwant %s", text, got, err, want)
		}
	}
}

// FuzzNamedFields starts from every syntax of the shared reader, and from every vendor's examples.
func FuzzNamedFields(f *testing.F) {
	for _, write := range writers {
		f.Add(write([]string{"url", "src", "action", "time"}, []string{"a.test/x", "10.1.1.1", "deny", "1/2/2031 8:00"}))
	}
	for _, vendors := range builtinVendors() {
		for _, v := range vendors {
			f.Add(v.Examples[0].Line)
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		got, _ := exported(t, Options{}, text)
		if got != "" && !strings.HasPrefix(got, schemeHTTP) && !strings.HasPrefix(got, schemeHTTPS) {
			t.Errorf("gave %q", got)
		}
	})
}
