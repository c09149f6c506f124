// Package report writes one HTML page that stands on its own.
package report

import (
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"pure.example/pure/internal/term"
	"pure.example/pure/pkg/plan"
	"pure.example/pure/pkg/pvp"
	"pure.example/pure/pkg/record"
)

var (
	//go:embed page.html
	layout string
	//go:embed page.css
	style string
	//go:embed page.js
	script string
)

// Page is what a report is made from. Plan, Result and Comparison may be nil.
type Page struct {
	Scope, TestID string
	Labels        map[string]string
	At            time.Time
	Flags         []string // of the report's own input
	AuditHead     string

	Plan       *plan.Manifest
	Result     *record.TestResult
	Comparison *pvp.Comparison

	Steps []record.Step // of all the records

	tally
	rows   map[string]*row // by key
	trails map[record.Trail]bool

	discoveries map[string]map[string]int64
}

// New returns a page with no records.
func New(scope, testID string, labels map[string]string, at time.Time) *Page {
	return &Page{
		Scope: scope, TestID: testID, Labels: labels, At: at, tally: newTally(),
		rows: map[string]*row{}, trails: map[record.Trail]bool{}, discoveries: map[string]map[string]int64{},
	}
}

// Add takes in a record, and keeps only what the page shows. Of several for a URL the first counts.
func (p *Page) Add(r *record.Record) error {
	first := p.rows[r.Key]
	if first == nil {
		first = newRow(r, len(p.rows))
		p.rows[r.Key] = first
		p.tally.add(r, first)
	}
	if r.Plan != nil && first.weight == nil {
		first.weight = new(r.Plan.Weight * 100)
		p.planned++
	}
	if p.trails[r.Trail] {
		return nil
	}
	p.trails[r.Trail] = true
	steps, err := r.Trail.Steps()
	for _, step := range steps {
		if !slices.ContainsFunc(p.Steps, func(s record.Step) bool { return s.Snapshot == step.Snapshot && s.Stage == step.Stage }) {
			p.Steps = append(p.Steps, step)
		}
	}
	return err
}

// AddDiscovery takes the counts of a run of discover, if the records come from it.
func (p *Page) AddDiscovery(snapshot string, counts map[string]int64) {
	if slices.ContainsFunc(p.Steps, func(s record.Step) bool { return s.Snapshot == snapshot }) {
		p.discoveries[snapshot] = counts
	}
}

// AllLabels returns the plan's labels and the report's own.
func (p *Page) AllLabels() map[string]string {
	labels := map[string]string{}
	if p.Plan != nil {
		maps.Copy(labels, p.Plan.Labels)
	}
	maps.Copy(labels, p.Labels)
	return labels
}

// Write writes the page. html/template keeps every text a text, and the policy lets nothing but
// our own script run and nothing load.
func (p *Page) Write(w io.Writer) error {
	sum := sha256.Sum256([]byte(script))
	t, err := template.New("").Funcs(template.FuncMap{
		"style":  func() template.CSS { return template.CSS(style) },
		"script": func() template.JS { return template.JS(script) },
		"policy": func() string {
			return "default-src 'none'; style-src 'unsafe-inline'; img-src data:; script-src 'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
		},
		"text": func(v any) string { return term.Escape(fmt.Sprint(v)) },
		"date": func(t time.Time) string {
			return strings.Replace(strings.Replace(term.Date(t), "T", " ", 1), "Z", " UTC", 1)
		},
		"join": func(words []string) string { return strings.Join(words, ", ") },
		"urls": urls[int],
	}).Parse(layout)
	if err != nil {
		return err
	}
	return t.Execute(w, p)
}
