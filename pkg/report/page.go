package report

import (
	"cmp"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"slices"
	"strings"
	"time"

	"pure.example/pure/pkg/diff"
	"pure.example/pure/pkg/plan"
	"pure.example/pure/pkg/provenance"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/result"
)

var (
	//go:embed page/*.html
	pageTemplates embed.FS
	//go:embed page/page.css
	pageStyle string
	//go:embed page/page.js
	pageScript string
)

// Page is what a report is made from. Plan, Test and Comparison may be nil.
type Page struct {
	History []result.Line // the scope's stored results up to this one, the oldest first
	NoURLs  bool          // the page holds no browsing data

	Result    *result.Result
	At        time.Time
	AuditHead string

	Plan       *plan.Manifest
	Test       *record.TestResult
	Comparison *diff.Comparison

	Trails provenance.Index

	tally       tally
	table       urlTable
	changes     []*changeGroup
	discoveries map[string]map[string]int64
}

// New returns a page with no records. Close it after use.
func New(at time.Time) *Page {
	return &Page{At: at, tally: newTally(), table: newURLTable(), discoveries: map[string]map[string]int64{}}
}

// Close frees the temporary file that holds the page's rows.
func (p *Page) Close() { p.table.close() }

// Add takes in a record, and keeps only what the page shows. Of several for a URL the first counts.
func (p *Page) Add(r *record.Record) error {
	var err error
	if !p.table.has(r.Key) {
		findings := findingsOf(r)
		p.tally.add(r, findings)
		err = p.table.add(r, findings)
	}
	if r.Plan != nil {
		p.table.setWeight(r.Key, r.Plan.Weight)
	}
	_, trailErr := p.Trails.Add(r.Trail)
	return cmp.Or(err, trailErr)
}

// AddDiscovery takes the counts of a run of discover, if the records come from it.
func (p *Page) AddDiscovery(snapshot string, counts map[string]int64) {
	if slices.ContainsFunc(p.Trails.Steps(), func(s record.Step) bool { return s.Snapshot == snapshot }) {
		p.discoveries[snapshot] = counts
	}
}

// Write writes the page. html/template keeps every text a text, and the policy lets nothing but
// our own script run and nothing load.
func (p *Page) Write(w io.Writer) error {
	t, err := template.New("").Funcs(pageFunctions).ParseFS(pageTemplates, "page/*.html")
	if err != nil {
		return err
	}
	c := p.content()
	if p.NoURLs {
		c = c.withoutBrowsingData()
	}
	err = t.ExecuteTemplate(w, "page", c)
	if err == nil && c.Rows > 0 {
		err = p.table.write(w, c.Changes)
	}
	if err != nil {
		return err
	}
	return t.ExecuteTemplate(w, "end", c)
}

var pageFunctions = template.FuncMap{
	"style":  func() template.CSS { return template.CSS(pageStyle) },
	"script": func() template.JS { return template.JS(pageScript) },
	"policy": func() string {
		sum := sha256.Sum256([]byte(pageScript))
		return "default-src 'none'; base-uri 'none'; form-action 'none'; style-src 'unsafe-inline'; img-src data:; " +
			"script-src 'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
	},
	"text":     func(v any) string { return record.Escape(fmt.Sprint(v)) },
	"date":     pageDate,
	"join":     func(words []string) string { return strings.Join(words, ", ") },
	"number":   withCommas[int],
	"long":     withCommas[int64],
	"figure":   shortFigure,
	"counted":  countedWithCommas,
	"percent":  result.Percent,
	"plain":    plainWord,
	"ending":   result.Ending,
	"tone":     toneOf,
	"advice":   advice,
	"interval": intervalText,
}
