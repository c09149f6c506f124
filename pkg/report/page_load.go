package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/result"
)

// loadPicture is the load and the decrypt samples of a run, over one time axis.
type loadPicture struct {
	Charts []*chart
	Lanes  []*lane
	Modes  []record.Mode // that some sample had
	X      []tick
}

// lane is the samples of one host, or of all that have no lane of their own.
type lane struct {
	Host  string
	Marks []laneMark

	samples    []record.Sample
	unexpected time.Time // the first sample in a mode that was not wanted
}

type laneMark struct {
	At         float64
	Mode       record.Mode
	Unexpected bool
	Text       string
}

const maxLanes = 8

// LoadPicture returns nil if nothing was measured over time.
func (c *content) LoadPicture() *loadPicture {
	test := cmp.Or(c.Test, &record.TestResult{})
	periods := cmp.Or(c.Result.Load, &result.Load{}).Periods
	var times []time.Time
	for _, s := range test.Timeline {
		times = append(times, s.At)
	}
	for _, p := range periods {
		times = append(times, p.At, p.At.Add(time.Duration(p.Seconds)*time.Second))
	}
	if len(times) == 0 {
		return nil
	}
	x := timeAxis(slices.MinFunc(times, time.Time.Compare), slices.MaxFunc(times, time.Time.Compare))
	picture := &loadPicture{Charts: loadCharts(periods, x), Lanes: lanesOf(test), X: x.ticks}
	for _, l := range picture.Lanes {
		l.placeMarks(x, test.Expect)
	}
	for _, s := range test.Timeline {
		if !slices.Contains(picture.Modes, s.Mode) {
			picture.Modes = append(picture.Modes, s.Mode)
		}
	}
	return picture
}

func loadCharts(periods []result.LoadPeriod, x axis) []*chart {
	if len(periods) == 0 {
		return nil
	}
	line := func(name string, y func(result.LoadPeriod) float64) series {
		s := series{name: name}
		for _, p := range periods {
			middle := unixSeconds(p.At) + float64(p.Seconds)/2
			s.points = append(s.points, point{x: middle, y: y(p), text: name + " from " + p.At.UTC().Format(time.TimeOnly)})
		}
		return s
	}
	perSecond := func(n int64, p result.LoadPeriod) float64 { return float64(n) / float64(max(p.Seconds, 1)) }
	return []*chart{
		newChart("Requests a second", "", x, "", 0.1,
			line("sent", func(p result.LoadPeriod) float64 { return perSecond(p.Requests, p) }),
			line("failed", func(p result.LoadPeriod) float64 { return perSecond(p.Failed, p) })),
		newChart("Time of a request, in ms", "", x, "", 1,
			line("median", func(p result.LoadPeriod) float64 { return p.DurationMS.Median }),
			line("95th percentile", func(p result.LoadPeriod) float64 { return p.DurationMS.P95 })),
	}
}

func isUnexpected(s record.Sample, expect record.Mode) bool {
	want := cmp.Or(s.Want, expect)
	return want != "" && s.Mode != want && s.Mode != record.ModeOffline
}

// lanesOf puts the hosts that left their mode first.
func lanesOf(test *record.TestResult) (lanes []*lane) {
	byHost := map[string]*lane{}
	for _, s := range test.Timeline {
		l := byHost[s.Host]
		if l == nil {
			l = &lane{Host: s.Host}
			byHost[s.Host], lanes = l, append(lanes, l)
		}
		l.samples = append(l.samples, s)
		if isUnexpected(s, test.Expect) {
			l.unexpected = cmp.Or(l.unexpected, s.At)
		}
	}
	order := map[bool]int{false: 0, true: 1}
	slices.SortStableFunc(lanes, func(a, b *lane) int {
		return cmp.Or(order[a.unexpected.IsZero()]-order[b.unexpected.IsZero()], a.unexpected.Compare(b.unexpected))
	})
	if len(lanes) <= maxLanes {
		return lanes
	}
	rest := lanes[maxLanes-1]
	for _, l := range lanes[maxLanes:] {
		rest.samples = append(rest.samples, l.samples...)
	}
	rest.Host = fmt.Sprint(len(lanes)-maxLanes+1, " more hosts")
	return lanes[:maxLanes]
}

// placeMarks leaves out the marks that would only hide each other, and draws the unexpected ones last.
func (l *lane) placeMarks(x axis, expect record.Mode) {
	taken := map[laneMark]bool{}
	var unexpected []laneMark
	for _, s := range l.samples {
		mark := laneMark{At: float64(int(x.place(unixSeconds(s.At))*2)) / 2, Mode: s.Mode}
		mark.Unexpected = isUnexpected(s, expect)
		if taken[mark] {
			continue
		}
		taken[mark] = true
		mark.Text = strings.TrimSuffix(s.At.UTC().Format(time.TimeOnly)+", "+plainWord(s.Mode)+", "+s.Issuer, ", ")
		if mark.Unexpected {
			unexpected = append(unexpected, mark)
		} else {
			l.Marks = append(l.Marks, mark)
		}
	}
	l.Marks = append(l.Marks, unexpected...)
}

// Modes counts the lane's samples by mode.
func (l *lane) Modes() string {
	counts := map[string]int{}
	for _, s := range l.samples {
		counts[plainWord(s.Mode)]++
	}
	return result.Figures(counts)
}

// Unexpected returns the time of the first sample in a mode that was not wanted, or nothing.
func (l *lane) Unexpected() string {
	if l.unexpected.IsZero() {
		return ""
	}
	return l.unexpected.UTC().Format(time.TimeOnly)
}
