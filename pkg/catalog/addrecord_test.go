package catalog

import (
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"pure.example/pure/pkg/record"
)

func addLines(t tester, c *Catalog, lines ...string) {
	t.Helper()
	for _, line := range lines {
		r := &record.Record{}
		if err := json.Unmarshal([]byte(line), r); err != nil {
			t.Fatal(err)
		}
		if err := c.AddRecord(r); err != nil {
			t.Fatal(err)
		}
	}
}

func TestRecordsMerge(t *testing.T) {
	const (
		p       = `{"url":"https://a.test/p","sources":["syslog"],"hits":40,"clients":12`
		few     = `{"url":"https://a.test/p","sources":["syslog"],"hits":9,"clients":9`
		threat  = `,"skip":{"by":"discover","reason":"unsafe","detail":"threat"}}`
		blocked = `,"skip":{"by":"discover","reason":"unsafe","detail":"never allowed"}}`
		waf     = `,"pvi":{"verdict":"skip","at":"2026-03-01T00:00:00Z"},"skip":{"by":"pvi","reason":"waf"}}`
		passed  = `,"pvi":{"verdict":"both","at":"2026-03-02T00:00:00Z"}}`
	)
	for _, s := range []struct {
		name  string
		lines []string
		log   batch
		want  string
	}{
		{"twice", []string{p + "}", p + "}"}, nil, "a.test/p 40/12"},
		{"with the log they came from", []string{p + "}"}, crowdOf("https://a.test/p", 0, 12), "a.test/p 40/12"},
		{"nine twice", []string{few + "}", few + "}"}, crowdOf("https://a.test/p", 20, 5), ""},
		{"no count of clients", []string{`{"url":"https://a.test/p","sources":["pcap"]}`}, nil, ""},
		{"listed and under the threshold",
			[]string{`{"url":"https://a.test/","sources":["syslog","curated"],"hits":3,"clients":3}`}, nil, "a.test/ 0/0"},
		{"a block outlives a merge", []string{p + blocked, p + passed}, crowdOf("https://a.test/p", 0, 1),
			"a.test/p 40/12 unsafe:never allowed"},
		{"a withheld threat goes up", []string{few + threat, `{"url":"a.test"}`}, nil, "a.test/ 0/0 unsafe:threat"},
		{"a threat outranks pvi's skip", []string{p + waf}, crowdOf("https://a.test/p", 0, 1, asThreat),
			"a.test/p 40/12 unsafe:threat"},
		{"pvi's skip stays", []string{p + waf, p + "}"}, nil, "a.test/p 40/12 waf"},
		{"until a later check", []string{p + waf, p + passed}, nil, "a.test/p 40/12"},
		{"a persona stays", []string{p + `,"skip":{"by":"pvi","reason":"persona"}}`, p + passed}, nil,
			"a.test/p 40/12 persona"},
		{"a secret", []string{`{"url":"https://a.test/p?token=x"` + threat}, nil, "a.test/p 0/0 unsafe:threat"},
	} {
		for range 2 {
			c := newCatalog(t, Defaults())
			addLines(t, c, s.lines...)
			if records, _ := finish(t, c, s.log); brief(records) != s.want {
				t.Errorf("%s:\n got %s\nwant %s", s.name, brief(records), s.want)
			}
			slices.Reverse(s.lines)
		}
	}
}

func TestRecordKeepsItsSections(t *testing.T) {
	c := newCatalog(t, Defaults())
	addLines(t, c, `{"url":"https://a.test/p/","key":"wrong","host":"wrong","category":"our own","force":true,"mine":[1],`+
		`"pvi":{"verdict":"both","title":"Hi ann@corp.test","final_url":"https://a.test/q?sid=s3cr3t",`+
		`"hops":[{"url":"https://a.test/q?sid=s3cr3t","host":"a.test"}]},"trail":[{"stage":"pvi"}]}`,
		`{"url":"https://b.test/?password=s3cr3t","note":"s3cr3t","pvi":{"verdict":"both","detail":"s3cr3t"}}`)
	records, _ := finish(t, c)
	want := `{"url":"https://a.test/p/","key":"https://a.test/p","host":"a.test","site":"a.test","category":"our ` +
		`own","rank":1,"sources":["manual"],` +
		`"evidence":"list","as_of":"2026-04-04T12:00:00Z","force":true,"pvi":{"verdict":"both",` +
		`"final_url":"https://a.test/q","title":"Hi [redacted]",` +
		`"hops":[{"url":"https://a.test/q","host":"a.test"}]},"trail":[{"stage":"pvi"}],"mine":[1]}`
	if len(records) != 2 || text(t, records[0]) != want || strings.Contains(text(t, records), "s3cr3t") {
		t.Error(text(t, records))
	}
}

func TestRecordWithABadURL(t *testing.T) {
	err := newCatalog(t, Defaults()).AddRecord(&record.Record{URL: "ftp://s3cr3t.test"})
	if err == nil || strings.Contains(err.Error(), "s3cr3t") {
		t.Error(err)
	}
}
