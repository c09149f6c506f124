// Package report writes the views of a result: text, JSON, JUnit, Markdown and an HTML page. It judges nothing.
package report

import (
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"pure.example/pure/pkg/result"
)

// The names of the formats.
const (
	FormatHTML       = "html" // the page, which shows the records too and so is no View
	FormatText       = "text"
	FormatJSON       = "json"
	FormatJUnit      = "junit"
	FormatMarkdown   = "markdown"
	FormatPrometheus = "prometheus" // for node_exporter's textfile collector
)

// View writes a result in one format.
type View func(io.Writer, *result.Result) error

// Views holds the formats by name.
var Views = map[string]View{
	FormatText: Text, FormatJSON: JSON, FormatJUnit: JUnit, FormatMarkdown: Markdown, FormatPrometheus: Prometheus,
}

// JSON writes the result as docs/result.schema.json describes it.
func JSON(w io.Writer, res *result.Result) error {
	err := json.MarshalWrite(w, res, json.Deterministic(true), jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return err
	}
	_, err = io.WriteString(w, "\n")
	return err
}
