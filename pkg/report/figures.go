package report

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"pure.example/pure/pkg/catalog"
	"pure.example/pure/pkg/record"
)

// shown is how many URLs a cause, or the list of changes, spells out. The catalog has the rest.
const shown = 200

// Bar is one row of a chart.
type Bar struct {
	Name, Figure string
	Percent      float64
}

func bars(names []string, counts map[string]int64, figure func(int64) string) []Bar {
	most := slices.Max(slices.AppendSeq([]int64{1}, maps.Values(counts)))
	all := make([]Bar, len(names))
	for i, name := range names {
		all[i] = Bar{name, figure(counts[name]), math.Round(float64(counts[name])*1000/float64(most)) / 10}
	}
	return all
}

func plain(n int64) string { return fmt.Sprint(n) }

// mix returns the share of each name, the largest first.
func mix(counts map[string]int64) []Bar {
	var total int64
	for _, n := range counts {
		total += n
	}
	names := slices.SortedFunc(maps.Keys(counts),
		func(a, b string) int { return cmp.Or(cmp.Compare(counts[b], counts[a]), cmp.Compare(a, b)) })
	return bars(names, counts, func(n int64) string { return fmt.Sprintf("%.1f%%", float64(n)*100/float64(total)) })
}

// Sightings says what discover read, if the store still knows.
func (p *Page) Sightings() string {
	var events, withheld int64
	for _, counts := range p.discoveries {
		events, withheld = events+counts[catalog.CountEvents], withheld+counts[catalog.CountWithheld]
	}
	if events == 0 {
		return ""
	}
	return fmt.Sprintf("From %d sightings, of which the anonymity rule withheld %d.", events, withheld)
}

// Funnel returns how many URLs passed each stage.
func (p *Page) Funnel() []Bar {
	const through = "Work through the firewall"
	names := []string{"Found", "Safe to replay", "Work on the internet", through, "Planned"}
	counts := map[string]int64{}
	for i, n := range []int64{int64(len(p.rows)), p.safe, p.usable, p.working, p.planned} {
		counts[names[i]] = n
	}
	return bars(
		slices.DeleteFunc(names,
			func(name string) bool { return counts[name] == 0 && (name != through || p.Result.Coverage.Tested == 0) }),
		counts,
		plain,
	)
}

// Categories returns the share of the requests that each category has.
func (p *Page) Categories() []Bar { return mix(p.categories) }

// Decryption returns the share of each decrypt mode among the hosts that work over TLS.
func (p *Page) Decryption() []Bar {
	d := p.Result.Decryption
	counts := map[string]int64{"active": int64(d.Active), "bypass": int64(d.Bypass), "other": int64(d.Other)}
	maps.DeleteFunc(counts, func(_ string, n int64) bool { return n == 0 })
	return mix(counts)
}

// Latency returns how many URLs have each amount of added time.
func (p *Page) Latency() []Bar {
	limits := []float64{5, 10, 25, 50, 100, 250, 1000}
	names := []string{"under 5 ms", "5–10 ms", "10–25 ms", "25–50 ms", "50–100 ms", "100–250 ms", "250 ms–1 s", "over 1 s"}
	if len(p.deltas) == 0 {
		return nil
	}
	counts := map[string]int64{}
	for _, delta := range p.deltas {
		bucket, _ := slices.BinarySearch(limits, delta)
		counts[names[bucket]]++
	}
	return bars(names, counts, plain)
}

// Changes returns the comparison's changes, with the regressions first.
func (p *Page) Changes() []*record.Record {
	var worse, others []*record.Record
	for _, r := range p.Comparison.Changes {
		if r.Diff.Regression {
			worse = append(worse, r)
		} else {
			others = append(others, r)
		}
	}
	return append(worse, others...)[:min(len(p.Comparison.Changes), 5*shown)]
}

// Lane is one host's samples in a run.
type Lane struct {
	Host  string
	Marks []Mark
}

// Mark is a sample, placed along the run's time.
type Mark struct {
	record.Sample
	Percent float64
	Tone    Tone
}

// Timeline returns a lane for each host that the run sampled.
func (p *Page) Timeline() []*Lane {
	samples := p.Test.Timeline
	if len(samples) == 0 {
		return nil
	}
	byTime := func(a, b record.Sample) int { return a.At.Compare(b.At) }
	began := slices.MinFunc(samples, byTime).At
	length := max(slices.MaxFunc(samples, byTime).At.Sub(began), time.Second)
	var lanes []*Lane
	byHost := map[string]*Lane{}
	for _, s := range samples {
		if byHost[s.Host] == nil {
			byHost[s.Host] = &Lane{Host: s.Host}
			lanes = append(lanes, byHost[s.Host])
		}
		mark := Mark{s, math.Round(float64(s.At.Sub(began))*990/float64(length)) / 10, Good}
		if s.Mode == record.ModeOffline {
			mark.Tone = Unknown
		} else if s.Mode != cmp.Or(s.Want, p.Test.Expect) {
			mark.Tone = Bad
		}
		// Marks on one spot would only hide each other.
		if lane := byHost[s.Host]; !slices.ContainsFunc(lane.Marks,
			func(m Mark) bool { return m.Percent == mark.Percent && m.Tone == mark.Tone }) {
			lane.Marks = append(lane.Marks, mark)
		}
	}
	return lanes
}
