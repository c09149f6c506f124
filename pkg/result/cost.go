package result

import (
	"cmp"
	"fmt"
	"math"
	"slices"
)

// The ids of the findings about delay.
const (
	Slow             = "slow"
	DelayUnconfirmed = "delay-unconfirmed"
	OverBudget       = "over-budget"
	Noisy            = "noisy"
	FewSamples       = "few-samples"
	DecryptVaries    = "decrypt-varies"
)

// Interval is a median with its 95% interval, in milliseconds.
type Interval struct {
	Median float64 `json:"median"`
	Low    float64 `json:"low"`
	High   float64 `json:"high"`
	Rough  bool    `json:"rough,omitzero"` // there were too few samples, so Low and High are only the extremes
}

func (i Interval) String() string {
	// cmp.Or turns -0 into 0.
	tenths := func(ms float64) float64 { return cmp.Or(math.Round(ms*10)/10, 0) }
	if i.Rough {
		return fmt.Sprintf("%.1f ms (rough)", tenths(i.Median))
	}
	return fmt.Sprintf("%.1f ms (%.1f to %.1f)", tenths(i.Median), tenths(i.Low), tenths(i.High))
}

// Delays is how much longer one path took than another. Each figure runs from the start of the visit.
type Delays struct {
	Handshake *Interval `json:"handshake_ms,omitzero"`
	FirstByte *Interval `json:"first_byte_ms,omitzero"`
	LastByte  *Interval `json:"last_byte_ms,omitzero"`
	PageLoad  *Interval `json:"page_load_ms,omitzero"`
}

// Cost is what pure cost measured. Its own delays are firewall minus direct, on warm hosts.
type Cost struct {
	Pairs     int     `json:"pairs"`
	SiteCount int     `json:"site_count"`         // that those pairs went to
	BudgetMS  float64 `json:"budget_ms,omitzero"` // for the first byte
	Delays

	Cold        *Delays `json:"cold,omitzero"`        // each host's first visit
	Inspection  *Delays `json:"inspection,omitzero"`  // decrypted minus undecrypted
	Control     *Delays `json:"control,omitzero"`     // direct minus direct
	Path        *Delays `json:"path,omitzero"`        // undecrypted minus direct
	Undecrypted *Delays `json:"undecrypted,omitzero"` // the visits that the firewall's own path left undecrypted

	Sites      []Payer `json:"sites,omitempty"`      // that pay most, the costliest first
	Categories []Payer `json:"categories,omitempty"` // likewise

	Differences []Difference `json:"differences,omitempty"`
}

// Payer is a site or a category, with its own cost.
type Payer struct {
	Name      string   `json:"name"`
	Pairs     int      `json:"pairs"`
	FirstByte Interval `json:"first_byte_ms"`
}

// Difference is a way in which the firewall's visits were not like the direct ones.
type Difference struct {
	Kind      string   `json:"kind"`
	Hosts     []string `json:"hosts"` // the busiest first
	MoreHosts int      `json:"more_hosts,omitzero"`
}

// CostRow is one comparison of a cost, with its name for people.
type CostRow struct {
	Name string
	*Delays
}

// Rows returns the comparisons that were measured.
func (c *Cost) Rows() []CostRow {
	return slices.DeleteFunc([]CostRow{
		{"cost", &c.Delays}, {"cold", c.Cold}, {"inspection alone", c.Inspection}, {"path alone", c.Path},
		{"left undecrypted", c.Undecrypted}, {"control", c.Control},
	}, func(row CostRow) bool { return row.Delays == nil })
}

// Phase is one figure of a comparison, with its name for people.
type Phase struct {
	Name string
	*Interval
}

// Phases returns the figures that were measured.
func (d *Delays) Phases() []Phase {
	return slices.DeleteFunc([]Phase{
		{"handshake", d.Handshake}, {"first byte", d.FirstByte}, {"last byte", d.LastByte}, {"page load", d.PageLoad},
	}, func(p Phase) bool { return p.Interval == nil })
}

// headline words a cost that passed.
func (c *Cost) headline() string {
	text := fmt.Sprintf("The firewall delays the first byte by %s on %s", c.FirstByte, Counted(c.SiteCount, "site"))
	if c.BudgetMS > 0 {
		text += fmt.Sprintf(", within the budget of %g ms", c.BudgetMS)
	}
	return text + "."
}
