package report

import (
	"cmp"

	"pure.example/pure/pkg/result"
)

// intervalPlot draws medians with their intervals on one scale.
type intervalPlot struct {
	Title, About string
	Rows         []intervalRow
	X            []tick
	Zero         float64
}

type intervalRow struct {
	Name string
	result.Interval
	Left, Width, Middle float64 // in percent
}

// Figure returns the median with its sign.
func (r intervalRow) Figure() string { return signedFigure(r.Median) }

// costWordings is keyed by the name of a cost's row.
var costWordings = map[string]struct{ title, about string }{
	"cost":             {"Added by the firewall", "Through the firewall minus direct, on hosts visited before."},
	"cold":             {"On a first visit", "The same for each host's first visit, when its certificate is made."},
	"inspection alone": {"Added by inspection alone", "Decrypted minus not decrypted, both through the firewall."},
	"path alone":       {"Added by the path alone", "Through the firewall without decryption, minus direct."},
	"left undecrypted": {"Where the firewall does not decrypt", "The visits that its policy left alone, minus direct."},
	"control":          {"Noise of the measurement", "Direct minus direct, which should be near zero."},
}

// CostPlots returns a plot for each comparison that was made. The paths share a scale, and so do the payers.
func (c *content) CostPlots() []*intervalPlot {
	cost := c.Result.Cost
	var paths []*intervalPlot
	for _, row := range cost.Rows() {
		w := costWordings[row.Name]
		plot := &intervalPlot{Title: cmp.Or(w.title, row.Name), About: w.about}
		for _, phase := range row.Phases() {
			plot.Rows = append(plot.Rows, intervalRow{Name: phase.Name, Interval: *phase.Interval})
		}
		paths = append(paths, plot)
	}
	return append(placeIntervals(paths...), placeIntervals(
		payerPlot("Sites that pay most", cost.Sites), payerPlot("Categories that pay most", cost.Categories))...)
}

func payerPlot(title string, payers []result.Payer) *intervalPlot {
	plot := &intervalPlot{Title: title, About: "Delay added to the first byte."}
	for _, p := range payers[:min(len(payers), maxCategories)] {
		plot.Rows = append(plot.Rows, intervalRow{Name: p.Name, Interval: p.FirstByte})
	}
	return plot
}

// placeIntervals puts the plots on one scale, and returns those that have a row.
func placeIntervals(plots ...*intervalPlot) (placed []*intervalPlot) {
	var values []float64
	for _, plot := range plots {
		for _, row := range plot.Rows {
			values = append(values, row.Low, row.Median, row.High)
		}
	}
	x := numberAxis(values, 0.1, "")
	for _, plot := range plots {
		plot.X, plot.Zero = x.ticks, x.place(0)
		for i := range plot.Rows {
			row := &plot.Rows[i]
			row.Left, row.Middle = x.place(row.Low), x.place(row.Median)
			row.Width = percentOf(row.High-row.Low, x.high-x.low)
		}
		if len(plot.Rows) > 0 {
			placed = append(placed, plot)
		}
	}
	return placed
}
