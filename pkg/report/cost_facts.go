package report

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/result"
)

// namedPayers is how many sites or categories a view for people names.
const namedPayers = 5

// costFacts returns the lines of what cost measured. c may be nil.
func costFacts(c *result.Cost) (facts []Fact) {
	if c == nil {
		return nil
	}
	facts = append(facts, Fact{"timed", fmt.Sprintf("%s on %s; each delay is a median, with its 95%% interval",
		result.Counted(c.Pairs, "warm pair"), result.Counted(c.SiteCount, "site"))})
	for _, row := range c.Rows() {
		var parts []string
		for _, phase := range row.Phases() {
			parts = append(parts, fmt.Sprint(phase.Name, " ", phase.Interval))
		}
		facts = append(facts, Fact{row.Name, strings.Join(parts, ", ")})
	}
	if c.BudgetMS > 0 {
		facts = append(facts, Fact{"budget", fmt.Sprintf("%g ms for the first byte", c.BudgetMS)})
	}
	facts = append(facts, payerFacts("sites that pay most", c.Sites)...)
	facts = append(facts, payerFacts("categories that pay most", c.Categories)...)
	for _, d := range c.Differences {
		facts = append(facts, Fact{"paths differ", d.Kind + " on " + someHosts(d.Hosts, d.MoreHosts)})
	}
	return facts
}

func payerFacts(name string, payers []result.Payer) []Fact {
	var parts []string
	for _, p := range payers[:min(len(payers), namedPayers)] {
		parts = append(parts, fmt.Sprint(p.Name, " ", p.FirstByte))
	}
	if len(parts) == 0 {
		return nil
	}
	return []Fact{{name, strings.Join(parts, ", ")}}
}

// WriteCost writes the facts of a run of cost, with its delays as a table.
func WriteCost(w io.Writer, res *result.Result) error {
	var text strings.Builder
	var rows []result.CostRow
	if res.Cost != nil {
		rows = res.Cost.Rows()
		writeDelays(&text, rows)
	}
	for _, fact := range Facts(res) {
		if !slices.ContainsFunc(rows, func(row result.CostRow) bool { return row.Name == fact.Name }) {
			text.WriteString(record.Escape(fact.Name+": "+fact.Text) + "\n")
		}
	}
	if len(res.Findings) > 0 {
		text.WriteString("\n")
	}
	_, err := io.WriteString(w, text.String())
	return err
}

// writeDelays takes its columns from the first row, which has every phase that was measured.
func writeDelays(text *strings.Builder, rows []result.CostRow) {
	table := tabwriter.NewWriter(text, 0, 0, 2, ' ', 0)
	line := "ms"
	for _, phase := range rows[0].Phases() {
		line += "\t" + phase.Name
	}
	_, _ = fmt.Fprintln(table, line)
	for _, row := range rows {
		line = row.Name
		for _, phase := range row.Phases() {
			line += "\t" + strings.Replace(phase.String(), " ms", "", 1)
		}
		_, _ = fmt.Fprintln(table, line)
	}
	_, _ = fmt.Fprintln(table)
	_ = table.Flush() // a builder cannot fail
}
