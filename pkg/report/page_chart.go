package report

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"pure.example/pure/pkg/stats"
)

// chart is a line chart. Its places are in percent, so that it fits any width and its text keeps its size.
type chart struct {
	Title, XName string
	X, Y         []tick
	Lines        []chartLine
}

type tick struct {
	At   float64
	Text string
}

type chartLine struct {
	Name, Points string
	Dots         []chartDot
	Summary      string // for a reader who cannot see the line
}

type chartDot struct {
	X, Y   float64
	Text   string
	Marked bool
}

// series is the measurements of one line, by rising x.
type series struct {
	name   string
	points []point
}

type point struct {
	x, y   float64
	text   string
	marked bool // it is drawn as a fault
}

// axis maps measurements to percent.
type axis struct {
	low, high float64
	ticks     []tick
}

func (a axis) place(v float64) float64 { return percentOf(v-a.low, a.high-a.low) }

// numberAxis spans zero and the values, in round steps of at least leastStep.
func numberAxis(values []float64, leastStep float64, unit string) axis {
	values = append(slices.Clip(values), 0)
	low, high := slices.Min(values), slices.Max(values)
	rough := max((high-low)/4, leastStep)
	step := math.Pow(10, math.Floor(math.Log10(rough)))
	for _, factor := range []float64{1, 2, 2.5, 5, 10} {
		if step*factor >= rough && (factor != 2.5 || step >= 10) {
			step *= factor
			break
		}
	}
	first, last := math.Ceil(low/step), math.Ceil(high/step)
	last = max(last, first+1)
	a := axis{low: low, high: last * step}
	for i := first; i <= last; i++ {
		a.ticks = append(a.ticks, tick{a.place(i * step), shortFigure(i*step) + unit})
	}
	return a
}

func unixSeconds(t time.Time) float64 { return float64(t.UnixMilli()) / 1000 }

// timeAxis spans two times, with at most five ticks on round times in UTC.
func timeAxis(from, to time.Time) axis {
	const day = 24 * 3600
	a := axis{low: unixSeconds(from), high: max(unixSeconds(to), unixSeconds(from)+1)}
	steps := []float64{1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 3 * 3600, 6 * 3600, 12 * 3600}
	step := math.Ceil((a.high-a.low)/4.5/day) * day
	if i := slices.IndexFunc(steps, func(s float64) bool { return (a.high-a.low)/s <= 4.5 }); i >= 0 {
		step = steps[i]
	}
	layout := "15:04"
	switch {
	case step < 60:
		layout = "15:04:05"
	case step > 60*day:
		layout = "Jan 2006"
	case step >= day:
		layout = "2 Jan"
	}
	for v := math.Ceil(a.low/step) * step; v <= a.high; v += step {
		a.ticks = append(a.ticks, tick{a.place(v), time.Unix(int64(v), 0).UTC().Format(layout)})
	}
	return a
}

// maxDots is how many points of a line get a dot each.
const maxDots = 40

// newChart returns nil if no series has a point. leastStep is 1 for counts.
func newChart(title, xName string, x axis, unit string, leastStep float64, all ...series) *chart {
	var values []float64
	for _, s := range all {
		for _, p := range s.points {
			values = append(values, p.y)
		}
	}
	if len(values) == 0 {
		return nil
	}
	if unit == "%" {
		values = append(values, 100)
	}
	y := numberAxis(values, leastStep, unit)
	c := &chart{Title: title, XName: xName, X: x.ticks}
	for _, t := range y.ticks {
		c.Y = append(c.Y, tick{fromTop(t.At), t.Text})
	}
	for _, s := range all {
		c.Lines = append(c.Lines, s.line(x, y, unit))
	}
	return c
}

func fromTop(percent float64) float64 { return stats.Round(100-percent, 2) }

func (s series) line(x, y axis, unit string) chartLine {
	line := chartLine{Name: s.name}
	if len(s.points) == 0 {
		return line
	}
	var points strings.Builder
	low, high := math.Inf(1), math.Inf(-1)
	for i, p := range s.points {
		dot := chartDot{x.place(p.x), fromTop(y.place(p.y)), p.text + ": " + shortFigure(p.y) + unit, p.marked}
		fmt.Fprintf(&points, "%g,%g ", dot.X, dot.Y)
		if len(s.points) <= maxDots || p.marked || i == len(s.points)-1 {
			line.Dots = append(line.Dots, dot)
		}
		low, high = min(low, p.y), max(high, p.y)
	}
	line.Points = points.String()
	line.Summary = fmt.Sprintf("%s: between %s and %s, and last %s. ", s.name, shortFigure(low),
		shortFigure(high)+unit, shortFigure(s.points[len(s.points)-1].y)+unit)
	return line
}
