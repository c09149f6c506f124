package urlcheck

import (
	"cmp"
	"fmt"
	"io"
	"slices"

	"pure.example/pure/internal/term"
	"pure.example/pure/pkg/fetch"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/result"
)

// rows holds what is shown of a visit.
var rows = []struct {
	name string
	cell func(*record.Visit) string
}{
	{"answer", answer},
	{"title", func(v *record.Visit) string { return v.Title }},
	{"protocol", func(v *record.Visit) string {
		if t := v.LastHop().TLS; t != nil && v.Protocol != "" {
			return v.Protocol + ", " + t.Version
		}
		return v.Protocol
	}},
	{"signed by", func(v *record.Visit) string { return v.LastTLS().Issuer }},
	{"time", func(v *record.Visit) string { return fmt.Sprintf("%.0f ms", v.MS) }},
}

func answer(v *record.Visit) string {
	switch {
	case v.Failure != nil:
		return fetch.Describe(v)
	case v.Page.Kind != "":
		return fmt.Sprintf("%d, %s (%s)", v.Status, v.Page.Kind, v.Page.Name)
	}
	return fmt.Sprintf("%d, %d bytes", v.Status, v.Size)
}

// cellWidth lets both columns fit a terminal of 100 characters.
const cellWidth = 42

// sideBySide returns what writes each URL's two visits next to each other.
func sideBySide(records []*record.Record) func(io.Writer) error {
	return func(w io.Writer) error {
		for _, r := range records {
			term.Say(w, "%s: %s", r.URL, state(r))
			table := term.NewTable(w, "", "direct", "firewall")
			for _, row := range rows {
				cells := []string{row.name, "", ""}
				if r.PVI != nil {
					cells[1] = term.Clip(row.cell(&r.PVI.Visit), cellWidth)
				}
				if r.PVP != nil {
					cells[2] = term.Clip(row.cell(&r.PVP.Visit), cellWidth)
				}
				if cells[1]+cells[2] == "" {
					continue
				}
				if err := table.Add(cells...); err != nil {
					return err
				}
			}
			if err := table.Flush(); err != nil {
				return err
			}
			term.Say(w, "")
		}
		return nil
	}
}

var decryption = map[record.Mode]string{
	record.ModeActive: ", decrypted", record.ModeBypass: ", not decrypted", record.ModeMixed: ", partly decrypted",
}

func state(r *record.Record) string {
	p := r.PVP
	switch {
	case p == nil || !p.Tested():
		if r.Skip != nil {
			return "not tested: " + cmp.Or(r.Skip.Detail, r.Skip.Reason)
		}
		return "not tested"
	case p.Outcome != record.OutcomeOK:
		return "does not work (" + string(p.Outcome) + ")"
	case slices.ContainsFunc(p.Findings, func(f record.Finding) bool { return f.Severity == result.SeverityFail }):
		return "loads, with a fault" + decryption[p.Decrypt]
	}
	return "works" + decryption[p.Decrypt]
}
