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

// CostPlots returns a plot for each comparison that was made. The paths share a scale, and so do the payers.
func (c *content) CostPlots() []*intervalPlot {
	cost := c.Result.Cost
	paths := placeIntervals(
		delayPlot("Added by the firewall", "Through the firewall minus direct, on hosts visited before.", &cost.Delays),
		delayPlot("On a first visit", "The same for each host's first visit, when its certificate is made.", cost.Cold),
		delayPlot("Added by inspection alone", "Decrypted minus not decrypted, both through the firewall.",
			cost.Inspection),
		delayPlot("Noise of the measurement", "Direct minus direct, which should be near zero.", cost.Control),
	)
	return append(paths, placeIntervals(
		payerPlot("Sites that pay most", cost.Sites), payerPlot("Categories that pay most", cost.Categories))...)
}

func delayPlot(title, about string, d *result.Delays) *intervalPlot {
	plot := &intervalPlot{Title: title, About: about}
	d = cmp.Or(d, &result.Delays{})
	for i, interval := range []*result.Interval{d.Handshake, d.FirstByte, d.LastByte, d.PageLoad} {
		if interval != nil {
			name := []string{"Handshake", "First byte", "Last byte", "Page load"}[i]
			plot.Rows = append(plot.Rows, intervalRow{Name: name, Interval: *interval})
		}
	}
	return plot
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
