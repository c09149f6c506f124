package report

import (
	"slices"

	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/result"
)

var trendFigures = []struct {
	title, unit string
	leastStep   float64
	anyCommand  bool                       // else only pvp and the result's own command count
	of          func(result.Line) *float64 // nil if the run did not measure it
}{
	{"Share tested", "%", 1, false, func(l result.Line) *float64 {
		if l.Wanted == 0 || l.Command == "grade" || l.Command == "capacity" {
			return nil
		}
		return new(l.Share * 100)
	}},
	{"Share of the hosts decrypted", "%", 1, false, func(l result.Line) *float64 {
		if l.Decrypted == nil {
			return nil
		}
		return new(*l.Decrypted * 100)
	}},
	{"Delay added to the first byte, in ms", "", 0.1, true, func(l result.Line) *float64 {
		if l.FirstByte == nil {
			return nil
		}
		return &l.FirstByte.Median
	}},
	{"Open findings", "", 1, false, func(l result.Line) *float64 { return new(float64(l.Open)) }},
}

// Trends returns a chart for each figure that a command measured twice. Each command has a line of its own,
// since a grading's figures say nothing of the nightly check's.
func (c *content) Trends() (charts []*chart) {
	if len(c.History) < 2 {
		return nil
	}
	x := timeAxis(c.History[0].At, c.History[len(c.History)-1].At)
	var commands []string
	for _, line := range c.History {
		if !slices.Contains(commands, line.Command) {
			commands = append(commands, line.Command)
		}
	}
	for _, figure := range trendFigures {
		all := make([]series, len(commands))
		for _, line := range c.History {
			own := line.Command == record.StagePVP || line.Command == c.Result.Command()
			if y := figure.of(line); y != nil && (own || figure.anyCommand) {
				s := &all[slices.Index(commands, line.Command)]
				s.name = plainWord(line.Command)
				s.points = append(s.points, point{x: unixSeconds(line.At), y: *y, text: pageDate(line.At)})
			}
		}
		if slices.ContainsFunc(all, func(s series) bool { return len(s.points) > 1 }) {
			charts = append(charts, newChart(figure.title, "", x, figure.unit, figure.leastStep, all...))
		}
	}
	return charts
}

// latestRuns is how many stored results the page lists.
const latestRuns = 10

// LatestRuns returns the last stored results, the newest first.
func (c *content) LatestRuns() []result.Line {
	lines := slices.Clone(c.History[max(len(c.History)-latestRuns, 0):])
	slices.Reverse(lines)
	return lines
}
