// Package report writes the views of a result: text, JSON, JUnit, Markdown and an HTML page. It judges nothing.
package report

import (
	"crypto/sha256"
	_ "embed"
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
	//go:embed page.html
	layout string
	//go:embed page.css
	style string
	//go:embed page.js
	script string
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

	tally
	rows map[string]*row // by key

	discoveries map[string]map[string]int64
}

// New returns a page with no records.
func New(at time.Time) *Page {
	return &Page{
		At: at, tally: newTally(),
		rows: map[string]*row{}, discoveries: map[string]map[string]int64{},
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
	_, err := p.Trails.Add(r.Trail)
	return err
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
	sum := sha256.Sum256([]byte(script))
	t, err := template.New("").Funcs(template.FuncMap{
		"style":  func() template.CSS { return template.CSS(style) },
		"script": func() template.JS { return template.JS(script) },
		"policy": func() string {
			return "default-src 'none'; style-src 'unsafe-inline'; img-src data:; script-src 'sha256-" +
				base64.StdEncoding.EncodeToString(sum[:]) + "'"
		},
		"text": func(v any) string { return record.Escape(fmt.Sprint(v)) },
		"date": func(t time.Time) string {
			return strings.Replace(strings.Replace(record.Date(t), "T", " ", 1), "Z", " UTC", 1)
		},
		"join":  func(words []string) string { return strings.Join(words, ", ") },
		"urls":  func(n int) string { return result.Counted(n, "URL") },
		"tone":  func(word any) Tone { return tones[fmt.Sprint(word)] },
		"facts": Facts, "details": Details, "label": Label, "changes": ChangesText,
	}).Parse(layout)
	if err != nil {
		return err
	}
	return t.Execute(w, p)
}

// Tone is a colour of the page, and the name of its style.
type Tone string

// The tones.
const (
	Bad     Tone = "bad"
	Unknown Tone = "unknown"
	Good    Tone = "good"
)

// tones is keyed by verdict and by severity.
var tones = map[string]Tone{"pass": Good, "fail": Bad, "unproven": Unknown, "warn": Unknown}
