package catalog

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"pure.example/pure/internal/lab"
	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/redact"
	"pure.example/pure/pkg/sources"
)

func TestMain(m *testing.M) { lab.RunSeeded(m, 200) }

const day = 24 * 60 * 60

var (
	noon   = time.Date(2026, 3, 4, 12, 0, 0, 0, time.UTC)
	now    = noon.AddDate(0, 1, 0)
	tranco = &record.List{Name: "tranco", ID: "X1", Date: "2026-02-01"}
)

type (
	batch  = []sources.Sighting
	change = func(*sources.Sighting)
	tester interface {
		Helper()
		Fatal(...any)
		Errorf(string, ...any)
	}
)

// crowdOf gives one allowed GET by each of n clients, numbered from first. A # in url is that number.
func crowdOf(url string, first, n int, changes ...change) (b batch) {
	for i := first; i < first+n; i++ {
		s := sources.Sighting{
			URL: []byte(strings.ReplaceAll(url, "#", fmt.Sprint(i))), Client: fmt.Appendf(nil, "10.9.%d.%d", i/200, i%200),
			At:     noon.Unix(),
			Source: record.SourceSyslog, Evidence: record.EvidenceURL, Action: sources.ActionAllowed, Method: sources.MethodGet,
		}
		for _, change := range changes {
			change(&s)
		}
		b = append(b, s)
	}
	return b
}

func listed(url string, rank int32) batch {
	return batch{{URL: []byte(url), Source: record.SourceCurated, Evidence: record.EvidenceList, List: tranco, Rank: rank,
		SchemeGuessed: true}}
}

func asThreat(s *sources.Sighting)  { s.Action = sources.ActionThreat }
func asBlocked(s *sources.Sighting) { s.Action = sources.ActionBlocked }
func asUnknown(s *sources.Sighting) {
	s.Action, s.Method = sources.ActionUnknown, sources.MethodUnknown
}
func asPost(s *sources.Sighting)  { s.Method = sources.MethodOther }
func bySNI(s *sources.Sighting)   { s.Evidence, s.Method = record.EvidenceSNI, sources.MethodUnknown }
func byDNS(s *sources.Sighting)   { s.Evidence, s.Method = record.EvidenceDNS, sources.MethodUnknown }
func nextDay(s *sources.Sighting) { s.At += day }
func by(client string) change {
	return func(s *sources.Sighting) { s.Client = []byte(client) }
}

func newCatalog(t tester, o Options, allow ...string) *Catalog {
	t.Helper()
	rules, err := redact.New(redact.Options{AllowReplay: allow})
	if err != nil {
		t.Fatal(err)
	}
	return New(o, rules)
}

func finish(t tester, c *Catalog, batches ...batch) ([]*record.Record, record.Report) {
	t.Helper()
	for _, b := range batches {
		c.Add(b)
	}
	run := &record.Run{Now: now}
	records, err := lab.Collect(c.Records(run))
	if fault.ExitCode(err) == fault.ExitRefused { // all was withheld
		run.Notef("%v", err)
	} else if err != nil {
		t.Fatal(err)
	}
	return records, run.Report()
}

// brief gives "URL hits/clients skip" for each record.
func brief(records []*record.Record) string {
	var lines []string
	for _, r := range records {
		line := fmt.Sprintf("%s %d/%d", strings.TrimPrefix(r.URL, "https://"), r.Hits, r.Clients)
		if r.Skip != nil {
			line += " " + strings.TrimSuffix(r.Skip.Reason+":"+r.Skip.Detail, ":")
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, ", ")
}

func text(t tester, v any) string {
	t.Helper()
	b, err := json.Marshal(v, json.Deterministic(true))
	if err != nil {
		t.Fatal(err)
	}
	return string(b)
}

type scenario struct {
	name string
	in   []batch
	want string
}

func play(t *testing.T, o Options, scenarios []scenario) {
	t.Helper()
	for _, s := range scenarios {
		if records, _ := finish(t, newCatalog(t, o), s.in...); brief(records) != s.want {
			t.Errorf("%s:\n got %s\nwant %s", s.name, brief(records), s.want)
		}
	}
}

func TestAnonymity(t *testing.T) {
	const a = "https://a.test"
	play(t, Defaults(), []scenario{
		{"nine withhold", []batch{crowdOf(a+"/p", 0, 9), crowdOf(a+"/p", 0, 9)}, ""},
		{"ten release", []batch{crowdOf(a+"/p", 0, 10)}, "a.test/p 10/10"},
		{"ten over two days", []batch{crowdOf(a+"/p", 0, 5), crowdOf(a+"/p", 5, 5, nextDay)}, ""},
		{"the busiest day", []batch{crowdOf(a+"/p", 0, 10), crowdOf(a+"/p", 20, 12, nextDay)}, "a.test/p 22/12"},
		{"exact below 100", []batch{crowdOf(a+"/p", 0, 99), crowdOf(a+"/p", 99, 99, nextDay)}, "a.test/p 198/99"},
		{"goes on past 100", []batch{crowdOf(a+"/p", 0, 300)}, "a.test/p 300/300"},
		{"no client is one client", []batch{crowdOf(a+"/p", 0, 50, by("")), crowdOf(a+"/p", 0, 8)}, ""},
		{"one user in four spellings", []batch{
			crowdOf(a+"/p", 0, 9), crowdOf(a+"/p", 0, 1, by("ann")), crowdOf(a+"/p", 0, 1, by("ANN")),
			crowdOf(a+"/p", 0, 1, by(`CORP\ann`)), crowdOf(a+"/p", 0, 1, by("ann@corp.test")),
		}, "a.test/p 13/10"},
		{"up to the path", []batch{crowdOf(a+"/p/?id=#", 0, 10)}, "a.test/p/ 10/10"},
		{"up to the origin", []batch{crowdOf("http://a/p#/q?id=#", 0, 10)}, "http://a/ 10/10 internal"},
		{"released visits stay put", []batch{crowdOf(a+"/p", 0, 10), crowdOf(a+"/q#", 0, 9)}, "a.test/p 10/10"},
		{"the same five twice", []batch{crowdOf(a+"/p", 0, 5), crowdOf(a+"/q", 0, 5)}, ""},
		{"forms merge in the commonest", []batch{crowdOf(a+"/p?a=1&b=2", 0, 4),
			crowdOf("https://A.test:443/p/?b=2&a=1", 4, 6)}, "a.test/p/?b=2&a=1 10/10"},
		{"a secret goes, its visits stay", []batch{crowdOf(a+"/p?token=abc#", 0, 10)}, "a.test/p 10/10"},
	})
	play(t, Options{MinClients: 150}, []scenario{
		{"a threshold over 100", []batch{crowdOf(a+"/p", 0, 150), crowdOf("https://b.test/", 0, 149)}, "a.test/p 150/150"},
	})
}

func TestClientsStayOutOfURLs(t *testing.T) {
	ann := by(`CORP\Ann.Lee`)
	play(t, Options{MinClients: 1}, []scenario{
		{"path", []batch{crowdOf("https://a.test/people/ann-lee/cv", 0, 1, ann)}, "a.test/ 1/1"},
		{"query", []batch{crowdOf("https://a.test/p?who=CORP%255Cann.lee", 0, 1, ann)}, "a.test/p 1/1"},
		{"another's visit", []batch{crowdOf("https://a.test/~ann.lee", 0, 1), crowdOf("https://b.test/", 0, 1, ann)},
			"a.test/ 1/1, b.test/ 1/1"},
		{"host", []batch{crowdOf("https://ann-lee.pages.test/p", 0, 1, ann)}, ""},
		{"address in a host", []batch{crowdOf("https://ip-10-9-0-7.nip.test/", 7, 1), crowdOf("http://10.9.0.7/p", 7, 1)},
			""},
		{"address in a path", []batch{crowdOf("https://a.test/hosts/10_9_0_7", 7, 1)}, "a.test/ 1/1"},
		{"part of a word", []batch{crowdOf("https://a.test/joann/leeds", 0, 1, ann)}, "a.test/joann/leeds 1/1"},
		{"shared account", []batch{crowdOf("https://a.test/admin", 0, 1, by("admin"))}, "a.test/admin 1/1"},
	})
}

func TestHarmfulReplay(t *testing.T) {
	const root, p = "https://a.test/", "https://a.test/p"
	play(t, Defaults(), []scenario{
		{"one threat", []batch{crowdOf(p, 0, 10), crowdOf(p, 0, 1, asThreat)}, "a.test/p 11/10 unsafe:threat"},
		{"never allowed", []batch{crowdOf(p, 0, 10, asBlocked), crowdOf(p, 0, 1, asUnknown)},
			"a.test/p 11/10 unsafe:never allowed"},
		{"blocked and allowed", []batch{crowdOf(p, 0, 10, asBlocked), crowdOf(p, 0, 1)}, "a.test/p 11/10"},
		{"no action logged", []batch{crowdOf(p, 0, 10, asUnknown)}, "a.test/p 10/10"},
		{"resolving is no allowing", []batch{crowdOf(root, 0, 10, byDNS), crowdOf(root, 0, 1, asBlocked)},
			"a.test/ 11/10 unsafe:never allowed"},
		{"only posted", []batch{crowdOf(p, 0, 10, asPost), crowdOf(p, 0, 1, asUnknown)},
			"a.test/p 11/10 unsafe:never seen as GET"},
		{"posted and fetched", []batch{crowdOf(p, 0, 10, asPost), crowdOf(p, 0, 1)}, "a.test/p 11/10"},
		{"acts on a GET", []batch{crowdOf(root+"logout?sid=x#", 0, 10)}, "a.test/logout 10/10 unsafe:logout"},
		{"an address is left to pvi", []batch{crowdOf("http://192.168.0.1/", 0, 10)}, "http://192.168.0.1/ 10/10"},

		{"a threat goes up", []batch{crowdOf(p+"#", 0, 9), crowdOf(root+"x.exe", 9, 1, asThreat)},
			"a.test/ 10/10 unsafe:threat"},
		{"and past a secret", []batch{crowdOf(p+"?token=x#", 0, 10, asThreat)}, "a.test/p 10/10 unsafe:threat"},
		{"a passed handshake does not clear it", []batch{crowdOf(root, 0, 10, bySNI), crowdOf(p+"#", 0, 10, asThreat)},
			"a.test/ 20/10 unsafe:threat"},
		{"nor do a few passed visits", []batch{crowdOf(root, 0, 1), crowdOf(p, 1, 9, asThreat)},
			"a.test/ 10/10 unsafe:threat"},
		{"a page that stands alone is its own", []batch{crowdOf(root, 0, 10), crowdOf(p, 0, 1, asThreat)}, "a.test/ 11/10"},
		{"blocks go up", []batch{crowdOf(p+"#", 0, 10, asBlocked)}, "a.test/ 10/10 unsafe:never allowed"},
		{"one block among the allowed", []batch{crowdOf(p+"#", 0, 9), crowdOf(p, 9, 1, asBlocked)}, "a.test/ 10/10"},
		{"paths do not clear their origin", []batch{crowdOf(p+"#", 0, 9), crowdOf(root, 9, 1, asBlocked)},
			"a.test/ 10/10 unsafe:never allowed"},
		{"a POST goes up to its path", []batch{crowdOf(p+"?n=#", 0, 10, asPost)}, "a.test/p 10/10 unsafe:never seen as GET"},
		{"but not to the origin", []batch{crowdOf(p+"#", 0, 10, asPost)}, "a.test/ 10/10"},

		{"listed, a threat", []batch{listed(root, 1), crowdOf(root, 0, 3, asThreat)}, "a.test/ 0/0 unsafe:threat"},
		{"listed, a threat below", []batch{listed(root, 1), crowdOf(p, 0, 3, asThreat)}, "a.test/ 0/0 unsafe:threat"},
		{"listed, never allowed", []batch{listed(root, 1), crowdOf(root, 0, 3, asBlocked)},
			"a.test/ 0/0 unsafe:never allowed"},
		{"listed, a block below", []batch{listed(root, 1), crowdOf(p, 0, 3, asBlocked)}, "a.test/ 0/0"},
	})
}

func TestAllowList(t *testing.T) {
	c := newCatalog(t, Defaults(), "https://a.test/logout", "b.test", "wiki.corp")
	records, report := finish(t, c, crowdOf("https://a.test/logout", 0, 10), crowdOf("https://a.test/signout", 0, 10),
		crowdOf("https://b.test/", 0, 10, asThreat), crowdOf("https://wiki.corp/", 0, 10))
	want := "a.test/logout 10/10, a.test/signout 10/10 unsafe:logout, b.test/ 10/10, wiki.corp/ 10/10 internal"
	if brief(records) != want {
		t.Error(brief(records))
	}
	if !slices.Equal(report.Flags, []string{redact.FlagReplayAllowed}) {
		t.Error(report.Flags)
	}
}

func TestWithheldVisitsLeaveNoTrace(t *testing.T) {
	alone, _ := finish(t, newCatalog(t, Defaults()), listed("https://a.test/", 7))
	visited, _ := finish(t, newCatalog(t, Defaults()), listed("https://a.test/", 7),
		crowdOf("https://a.test", 0, 3, func(s *sources.Sighting) { s.Category = []byte("Gambling") }))
	want := `[{"url":"https://a.test/","key":"https://a.test/","host":"a.test","site":"a.test","rank":1,` +
		`"sources":["curated"],"evidence":"list",` +
		`"as_of":"2026-02-01T00:00:00Z","list":{"name":"tranco","id":"X1","date":"2026-02-01","rank":7},` +
		`"scheme_guessed":true}]`
	if text(t, alone) != want || text(t, visited) != want {
		t.Errorf("alone %s\nvisited %s", text(t, alone), text(t, visited))
	}
}

func TestFieldsAndRank(t *testing.T) {
	in := func(source record.Source, category string) change {
		return func(s *sources.Sighting) { s.Source, s.Category = source, []byte(category) }
	}
	records, report := finish(t, newCatalog(t, Options{MinClients: 2}),
		batch{{URL: []byte("https://typed.test/"), Source: record.SourceManual},
			{URL: []byte("https://cut.test/"), Source: record.SourceManual, Rank: 9}},
		listed("https://b.test/", 2), listed("https://c.test/", 1), listed("https://www.shop.test/", 3),
		crowdOf("https://www.shop.test/", 0, 2, in(record.SourcePcap, "Finance"), bySNI, nextDay),
		crowdOf("https://www.shop.test/", 0, 2, in(record.SourceSyslog, "Shopping"),
			func(s *sources.Sighting) { s.Hits = 5 }),
		crowdOf("https://undated.test/", 0, 2, func(s *sources.Sighting) { s.At = 0 }),
		crowdOf("https://undated.test/rare", 0, 1), crowdOf("https://lonely.test/?token=x", 0, 1), crowdOf("https://", 0, 1))
	var got []string
	for _, r := range records {
		got = append(got, fmt.Sprint(r.Rank, " ", r.Site, " ", r.Hits, r.Sources, " ", r.Evidence, " ",
			r.AsOf.Format(time.DateOnly), " ", r.Category))
	}
	if want := []string{
		"1 shop.test 12 [syslog pcap curated] url 2026-03-05 shopping", "2 undated.test 3 [syslog] url 2026-03-04 ",
		"3 c.test 0 [curated] list 2026-02-01 ", "4 b.test 0 [curated] list 2026-02-01 ",
		"5 cut.test 0 [manual] list 2026-04-04 ",
		"6 typed.test 0 [manual] list 2026-04-04 ",
	}; !slices.Equal(got, want) {
		t.Errorf("%q", got)
	}
	want := map[string]int64{CountEvents: 14, CountInvalid: 1, CountCleaned: 1, CountRolledUp: 1, CountWithheld: 1,
		CountWithheldURLs: 2}
	if text(t, report.Counts) != text(t, want) || !slices.Equal(report.Flags, []string{FlagMinClientsLowered}) ||
		len(report.Notes) > 0 {
		t.Errorf("%+v", report)
	}
}

func TestSaysWhenAllIsWithheld(t *testing.T) {
	_, report := finish(t, newCatalog(t, Options{}), crowdOf("https://a.test/#", 0, 3))
	if len(report.Notes) != 1 || !strings.Contains(report.Notes[0], "needs 10 distinct") ||
		!strings.Contains(report.Notes[0], "--min-clients 3") {
		t.Errorf("%q", report.Notes)
	}
}

func TestCategories(t *testing.T) {
	for text, want := range map[string]string{
		"Finance and Banking": "finance", "financial-services": "finance", "Search Engines and Portals": "search",
		"Job Search":          "business",
		"command-and-control": "threat", "News and Media": "news", "Streaming Media and Download": "streaming",
		"web-based-email":                     "email",
		"computer-and-internet-info,low-risk": "technology", "Business Services,Health and Medicine": "health",
		"Unrated": "", "any": "",
		"content-delivery-networks": "infrastructure", "Social Networking": "social",
	} {
		if got := vocabulary[categoryOf(text)]; got != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
	for _, name := range vocabulary[1:] {
		if got := vocabulary[categoryOf(name)]; got != name {
			t.Errorf("%s maps to %q", name, got)
		}
	}
}
