package report

import (
	"cmp"
	"html/template"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"pure.example/pure/pkg/record"
)

// row is a URL in the page's catalog.
type row struct {
	URL     string
	Clients int

	line, rank                       int
	hits                             int64
	category, result, decrypt, title string
	delta, weight                    *float64
}

func newRow(r *record.Record, line int) *row {
	w := &row{
		URL:      r.URL,
		Clients:  r.Clients,
		line:     line,
		rank:     r.Rank,
		hits:     r.Hits,
		category: r.Category,
		result:   progress(r),
	}
	if r.PVI != nil {
		w.title = r.PVI.Title
	}
	if r.PVP != nil {
		w.decrypt, w.delta = string(r.PVP.Decrypt), r.PVP.DeltaMS
	}
	return w
}

// progress says in a word how far a URL came.
func progress(r *record.Record) string {
	switch {
	case r.PVP.Tested():
		return string(r.PVP.Outcome)
	case r.Skip != nil:
		return "skipped: " + r.Skip.Reason
	}
	return "not tested"
}

// byRank puts the rows with no rank last, in the order of the input.
func byRank(a, b *row) int { return cmp.Or(cmp.Compare(uint(a.rank-1), uint(b.rank-1)), a.line-b.line) }

// Rows returns the catalog as the page's script takes it. No text in it can end the script's element.
func (p *Page) Rows() (template.JS, error) {
	var text strings.Builder
	out := jsontext.NewEncoder(&text, jsontext.EscapeForHTML(true), jsontext.EscapeForJS(true),
		jsontext.AllowInvalidUTF8(true))
	err := out.WriteToken(jsontext.BeginArray)
	for i, w := range slices.SortedFunc(maps.Values(p.rows), byRank) {
		err = cmp.Or(err, json.MarshalEncode(out, []any{
			i + 1, w.URL, record.Escape(w.category), w.hits, w.Clients, record.Escape(w.result), record.Escape(w.decrypt),
			w.delta, w.weight, record.Escape(w.title),
		}))
	}
	err = cmp.Or(err, out.WriteToken(jsontext.EndArray))
	return template.JS(text.String()), err
}
