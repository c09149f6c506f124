package catalog

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"pure.example/pure/pkg/anonymity"
	"pure.example/pure/pkg/normalize"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/sources"
)

func pick[T any](t *rapid.T, from ...T) T { return rapid.SampledFrom(from).Draw(t, "pick") }

// plainTraffic gives few URLs and few clients, so that thresholds are met and missed.
var plainTraffic = rapid.Custom(func(t *rapid.T) sources.Sighting {
	return sources.Sighting{
		URL: []byte(pick(t, "https://a.test", "https://b.test") + pick(t, "/", "/p", "/p/", "/q") +
			pick(t, "", "", "?a=1&b=2", "?b=2&a=1", "?c")),
		Client: []byte(pick(t, "", "ann.lee", "bo.chen", "cy.diaz", "10.9.0.1", "10.9.0.2")),
		At:     noon.Unix() + pick[int64](t, 0, 60, day),
		Source: record.SourceSyslog, Evidence: record.EvidenceURL,
	}
})

var anySighting = rapid.Custom(func(t *rapid.T) sources.Sighting {
	s := plainTraffic.Draw(t, "traffic")
	s.URL = append(s.URL, pick(t, "", "", "", "", "/ann.lee", "?token=s3cr3t", "/logout", "?from=10.9.0.1")...)
	s.Action = pick(t, sources.ActionAllowed, sources.ActionAllowed, sources.ActionUnknown, sources.ActionBlocked,
		sources.ActionThreat)
	s.Method = pick(t, sources.MethodGet, sources.MethodOther, sources.MethodUnknown)
	s.Source = pick(t, record.SourceSyslog, record.SourceSyslog, record.SourcePcap, record.SourceCloud)
	s.Category, s.Hits, s.SchemeGuessed = []byte(pick(t, "", "News", "Finance")), pick[int32](t, 0, 3),
		pick(t, false, true)
	if rapid.IntRange(0, 9).Draw(t, "listed") == 9 {
		return listed(pick(t, "https://a.test/", "https://b.test/p"), pick[int32](t, 1, 2))[0]
	}
	return s
})

var anyBatch = rapid.SliceOfN(anySighting, 15, 60)

// model is the anonymity rule as plainly as it can be written: "key hits/clients", sorted.
func model(t *rapid.T, events batch, k int) (want []string, withheld int64) {
	urls := make([]normalize.URL, len(events))
	for i, s := range events {
		var err error
		urls[i], err = normalize.Parse(string(s.URL))
		if err != nil {
			t.Fatal(err)
		}
	}
	done := make([]bool, len(events))
	for level, up := range []func(normalize.URL) normalize.URL{normalize.URL.Canonical, normalize.URL.WithoutQuery,
		normalize.URL.Root} {
		groups := map[string][]int{}
		for i, u := range urls {
			if key := up(u).Key(); !done[i] && int(anonymity.LevelOf(key)) == level {
				groups[key] = append(groups[key], i)
			}
		}
		for key, members := range groups {
			seenOnce, perDay, most := map[string]bool{}, map[int64]int{}, 0
			for _, i := range members {
				if d, who := events[i].At/day, fmt.Sprintf("%d %s", events[i].At/day, events[i].Client); !seenOnce[who] {
					seenOnce[who], perDay[d] = true, perDay[d]+1
					most = max(most, perDay[d])
				}
			}
			if most >= k {
				want = append(want, fmt.Sprintf("%s %d/%d", key, len(members), most))
				for _, i := range members {
					done[i] = true
				}
			}
		}
	}
	slices.Sort(want)
	return want, int64(len(slices.DeleteFunc(done, func(d bool) bool { return d })))
}

func TestAgreesWithTheModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		events, k := rapid.SliceOfN(plainTraffic, 10, 80).Draw(t, "events"), rapid.IntRange(1, 5).Draw(t, "k")
		records, report := finish(t, newCatalog(t, Options{MinClients: k}), events)
		var got []string
		for _, r := range records {
			got = append(got, fmt.Sprintf("%s %d/%d", r.Key, r.Hits, r.Clients))
		}
		slices.Sort(got)
		if want, withheld := model(t, events, k); !slices.Equal(got, want) || report.Counts[CountWithheld] != withheld {
			t.Errorf("got %q and %v, want %q and %d withheld", got, report.Counts, want, withheld)
		}
	})
}

func TestOrderCoresAndPackingChangeNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		events, o := anyBatch.Draw(t, "events"), Options{MinClients: rapid.IntRange(1, 4).Draw(t, "k")}
		want, wantReport := finish(t, newCatalog(t, o), events)

		c := newCatalog(t, o)
		c.maxUnpacked = pick(t, 0, c.maxUnpacked)
		var wg sync.WaitGroup
		for part := range slices.Chunk(rapid.Permutation(events).Draw(t, "order"), 7) {
			wg.Go(func() { c.Add(part) })
		}
		wg.Wait()
		got, report := finish(t, c)
		if text(t, got) != text(t, want) || text(t, report) != text(t, wantReport) {
			t.Errorf("got %s %v\nwant %s %v", text(t, got), report, text(t, want), wantReport)
		}
	})
}

func TestNothingPrivateGetsOut(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		events := anyBatch.Draw(t, "events")
		records, report := finish(t, newCatalog(t, Options{MinClients: rapid.IntRange(1, 4).Draw(t, "k")}), events)
		out := text(t, records) + text(t, report)
		for _, s := range append(events, sources.Sighting{Client: []byte("s3cr3t")}) {
			if len(s.Client) > 0 && strings.Contains(out, string(s.Client)) {
				t.Errorf("%s is in %s", s.Client, out)
			}
		}
	})
}

func TestThreatIsNeverReplayed(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		events := anyBatch.Draw(t, "events")
		records, _ := finish(t, newCatalog(t, Options{MinClients: rapid.IntRange(1, 4).Draw(t, "k")}), events)
		for _, s := range events {
			u, _ := normalize.Parse(string(s.URL))
			for _, r := range records {
				if s.Action == sources.ActionThreat && r.Key == u.Key() && (r.Skip == nil || r.Skip.Detail != "threat") {
					t.Errorf("%s has the skip %+v", r.URL, r.Skip)
				}
			}
		}
	})
}

func TestRecordsTwiceComeBackTheSame(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		o := Options{MinClients: rapid.IntRange(1, 4).Draw(t, "k")}
		first, _ := finish(t, newCatalog(t, o), anyBatch.Draw(t, "events"))
		c := newCatalog(t, o)
		c.maxUnpacked = pick(t, 0, c.maxUnpacked)
		for _, r := range append(first, first...) {
			addLines(t, c, text(t, r))
		}
		if again, _ := finish(t, c); text(t, again) != text(t, first) {
			t.Errorf("got %s\nwant %s", text(t, again), text(t, first))
		}
	})
}

func TestPackedBlocksComeBackWhole(t *testing.T) {
	c := newCatalog(t, Defaults())
	c.maxUnpacked = 0
	records, report := finish(t, c, crowdOf("https://a.test/p?n=#", 0, 5000), crowdOf("https://a.test/#", 0, 5000))
	n := records[0].Clients
	if brief(records) != fmt.Sprintf("a.test/ 5000/%d, a.test/p 5000/%d", n, n) || n < 4850 || n > 5150 ||
		report.Counts[CountRolledUp] != 10000 {
		t.Error(brief(records), report.Counts)
	}
}
