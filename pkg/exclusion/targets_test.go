package exclusion

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"pure.example/pure/pkg/harm"
	"pure.example/pure/pkg/record"
)

func failing(host, cause string) *record.Record {
	return &record.Record{URL: "https://" + host + "/", Host: host, Hits: 10, Decryption: &record.Decryption{
		Failed: []record.LogFailure{{Cause: cause, Count: 90, Clients: 40}},
		Last:   time.Date(2031, 1, 9, 8, 0, 0, 0, time.UTC),
	}}
}

func pinned(hosts string) *Needs {
	n := new(Needs)
	for host := range strings.FieldsSeq(hosts) {
		n.Add(failing(host, record.LogPinned))
	}
	return n
}

func spelled(t *Target, entries []Entry) string {
	var names []string
	for _, e := range entries {
		names = append(names, t.spell(e))
	}
	return strings.Join(names, " ")
}

func TestEachTargetMatchesItsGoldenFileAndReadsBack(t *testing.T) {
	n := pinned("api.chat.test a.sync.test b.sync.test c.sync.test")
	entries, _ := n.Entries()
	for _, target := range Targets {
		got, err := target.Format(n.Widen(entries, target), target.DefaultName)
		want, _ := os.ReadFile("testdata/" + target.Name + ".golden")
		if err != nil || got != string(want) {
			t.Errorf("%s: %v\n%s", target.Name, err, got)
		}
		patterns, err := ReadList(strings.ReplaceAll(got, "\n", "\r\n"))
		for host, want := range map[string]bool{
			"api.chat.test": true, "d.sync.test": true, "chat.test": false, "api.chat.test.other.test": false,
			"async.test": false,
		} {
			if len(patterns) != 2 || slices.ContainsFunc(patterns, func(p Pattern) bool { return p.covers(host) }) != want {
				t.Errorf("%s, read back, and %s: %+v, %v", target.Name, host, patterns, err)
			}
		}
	}
}

func TestWhatIsNeverExcluded(t *testing.T) {
	n := pinned(`ok.test bad.test evil.test expired.test 192.0.2.1 *.test -x.test a.test";reboot $(id).test`)
	n.Add(failing("bad.test", record.LogBadCertificate))
	n.Add(failing("chain.test", record.LogMissingIntermediate))
	n.Add(failing("popular.test", record.LogClientLacksCA))
	n.Add(failing("busy.test", record.LogResources))
	n.Add(&record.Record{Host: "evil.test", Skip: &record.Skip{Reason: record.ReasonUnsafe, Detail: harm.Threat.String()}})
	n.Add(&record.Record{Host: "expired.test", PVI: &record.PVI{
		Visit: record.Visit{Failure: &record.Failure{Kind: record.KindCertExpired}},
	}})
	entries, leftOut := n.Entries()
	if got := spelled(Targets[0], entries); got != "ok.test" || leftOut["evil.test"] != heldThreat ||
		leftOut["expired.test"] != heldCertificate || leftOut["chain.test"] != heldIntermediate {
		t.Errorf("%s; left out: %q", got, leftOut)
	}
}

func TestWiden(t *testing.T) {
	for _, c := range [][3]string{
		{"panos", "a.x.test b.x.test", ""},
		{"panos", "a.x.test b.x.test c.d.x.test x.test", "x.test *.x.test"},
		{"squid", "a.x.test b.x.test c.d.x.test x.test", ".x.test"},
		{"cisco-fmc", "a.x.test b.x.test c.d.x.test", ""},
		{"panos", "a.eu.x.test b.eu.x.test c.eu.x.test", "*.eu.x.test"},
		{"panos", "a.co.uk b.co.uk c.co.uk", ""},
		{"panos", "a.github.io b.github.io c.github.io", ""},
		{"panos", "a.g.akamai.net b.g.akamai.net c.g.akamai.net", ""},
		{"panos", "a.held.test b.held.test c.held.test", ""},
	} {
		target, _ := TargetNamed(c[0])
		n := pinned(c[1])
		n.Add(failing("d.held.test", record.LogBadCertificate))
		entries, _ := n.Entries()
		if got := spelled(target, n.Widen(entries, target)); got != c[2] && (c[2] != "" || got != c[1]) {
			t.Errorf("%q: %s", c, got)
		}
	}
}

func TestLimits(t *testing.T) {
	fmc, _ := TargetNamed("Cisco-FMC")
	if _, err := fmc.Format(make([]Entry, 1001), ""); err == nil {
		t.Error("1,001 entries were taken")
	}
	leftOut := map[string]string{}
	if got := fmc.Fitting([]Entry{{Host: strings.Repeat("a", 60) + ".test"}, {Host: "a.test"}}, leftOut); len(got) != 1 {
		t.Error(got, leftOut)
	}
	if _, err := Targets[0].Format(nil, "a\"\ncommit"); err == nil {
		t.Error("a name with a command was taken")
	}
}

func TestReview(t *testing.T) {
	var traffic Traffic
	for host := range strings.FieldsSeq("a.x.test b.x.test c.x.test one.y.test d1.cloudfront.net z.test") {
		traffic.Add(failing(host, record.LogPinned))
	}
	traffic.Add(&record.Record{URL: "https://rest.test/", Host: "rest.test", Hits: 40})
	traffic.Add(&record.Record{URL: "http://z.test/", Host: "z.test", Hits: 500})
	patterns, err := ReadList("# old\n*.x.test/\nA.X.test\n\n*.y.test\n*.cloudfront.net\n*.co.uk\n" +
		"z.test\nz.test/\n*.e.x.test")
	if err != nil {
		t.Fatal(err)
	}
	rows, share := traffic.Review(patterns)
	var got []string
	for _, r := range rows {
		got = append(got, fmt.Sprint(r.Share, r.Notes))
	}
	want := "0.3 []; 0.1 [repeated]; 0.1 [too-wide]; 0.1 [too-wide shared-cdn]; 0 [unused too-wide]; 0.1 []; " +
		"0.1 [repeated]; 0 [unused repeated]"
	if strings.Join(got, "; ") != want || share != 0.6 {
		t.Error(strings.Join(got, "; "), share)
	}
	for _, text := range []string{"", "Dear colleague, see below", `{"urls": [`, "ignore_hosts: ['(']"} {
		if _, err := ReadList(text); err == nil {
			t.Errorf("%q was read as a list", text)
		}
	}
}
