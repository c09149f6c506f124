package term

import (
	"strconv"
	"strings"

	"pure.example/pure/pkg/record"
)

// Column is one fact of a record, as a cell.
type Column struct {
	Name  string
	Cell  func(*record.Record) string
	Table bool // it is worth a terminal's width; CSV has every column
}

// Columns lists the columns of records.
var Columns = []Column{
	{"rank", func(r *record.Record) string { return count(r.Rank) }, true},
	{"url", func(r *record.Record) string { return r.URL }, true},
	{"key", func(r *record.Record) string { return r.Key }, false},
	{"host", func(r *record.Record) string { return r.Host }, false},
	{"site", func(r *record.Record) string { return r.Site }, false},
	{"category", func(r *record.Record) string { return r.Category }, true},
	{"hits", func(r *record.Record) string { return count(r.Hits) }, true},
	{"clients", func(r *record.Record) string { return count(r.Clients) }, true},
	{"sources", sources, false},
	{"evidence", func(r *record.Record) string { return string(r.Evidence) }, false},
	{"as_of", func(r *record.Record) string { return record.Date(r.AsOf) }, false},
	{"change", change, true},
	{"pvi", func(r *record.Record) string { return string(orZero(r.PVI).Verdict) }, true},
	{"pvi_status", func(r *record.Record) string { return count(orZero(r.PVI).Status) }, false},
	{"pvp", func(r *record.Record) string { return string(orZero(r.PVP).Outcome) }, true},
	{"pvp_status", func(r *record.Record) string { return count(orZero(r.PVP).Status) }, false},
	{"decrypt", decrypt, true},
	{"delta_ms", func(r *record.Record) string { return milliseconds(orZero(r.PVP).DeltaMS) }, true},
	{"cause", func(r *record.Record) string { return orZero(r.PVP).Cause }, true},
	{"remedy", func(r *record.Record) string { return orZero(r.PVP).Remedy }, false},
	{"violation", func(r *record.Record) string { return orZero(r.PVP).Violation }, true},
	{"downgrades", func(r *record.Record) string { return strings.Join(orZero(r.PVP).Downgrades, " ") }, false},
	{"title", func(r *record.Record) string { return orZero(r.PVI).Title }, false},
	{"weight", weight, true},
	{"skip", func(r *record.Record) string { return orZero(r.Skip).Reason }, true},
	{"skip_by", func(r *record.Record) string { return orZero(r.Skip).By }, false},
	{"detail", func(r *record.Record) string { return orZero(r.Skip).Detail }, true},
	{"cost_ms", func(r *record.Record) string { return milliseconds(orZero(r.Cost).AddedMS) }, true},
	{"untimed", func(r *record.Record) string { return orZero(r.Cost).Untested }, true},
}

// VisitMembers lists the members of the sections pvi and pvp that Columns reads.
var VisitMembers = []string{
	"verdict", "status", "title", "outcome", "decrypt", "delta_ms", "cause", "remedy", "violation", "downgrades",
}

func orZero[T any](section *T) (v T) {
	if section != nil {
		v = *section
	}
	return v
}

func count[T int | int64](n T) string {
	if n == 0 {
		return ""
	}
	return strconv.FormatInt(int64(n), 10)
}

func sources(r *record.Record) string {
	names := make([]string, len(r.Sources))
	for i, s := range r.Sources {
		names[i] = string(s)
	}
	return strings.Join(names, " ")
}

func decrypt(r *record.Record) string {
	if r.Decrypt != nil {
		return string(r.Decrypt.Mode)
	}
	return string(orZero(r.PVP).Decrypt)
}

func milliseconds(ms *float64) string {
	if ms == nil {
		return ""
	}
	return strconv.FormatFloat(*ms, 'f', 1, 64)
}

func weight(r *record.Record) string {
	if r.Plan == nil {
		return ""
	}
	return strconv.FormatFloat(r.Plan.Weight, 'f', 6, 64)
}

func change(r *record.Record) string {
	if r.Diff == nil {
		return ""
	}
	text := string(r.Diff.Change)
	if r.Diff.Regression {
		text += " (regression)"
	}
	return text + ": " + r.Diff.From + " → " + r.Diff.To
}
