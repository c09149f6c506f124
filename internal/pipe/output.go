package pipe

import (
	"bufio"
	"bytes"
	"io"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"pure.example/pure/internal/env"
	"pure.example/pure/internal/term"
	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/platform"
	"pure.example/pure/pkg/record"
)

// The output forms.
const (
	FormNDJSON = "ndjson"
	FormTable  = "table"
	FormCSV    = "csv"
	FormURLs   = "urls"
)

// Forms lists the output forms.
var Forms = []string{FormNDJSON, FormTable, FormCSV, FormURLs}

// terminalRows is how many records a terminal gets when no form was asked for.
const terminalRows = 100

// Writer is an Output that has been checked.
type Writer struct {
	env.Output
	env   *env.Env
	limit int64 // 0: none
}

// OpenOutput finds a wrong form or an unwritable file before the work is done.
func OpenOutput(e *env.Env) (*Writer, error) { return NewWriter(e, e.Output) }

// NewWriter is OpenOutput for another place than the one that the flags name.
func NewWriter(e *env.Env, to env.Output) (*Writer, error) {
	o := &Writer{Output: to, env: e}
	o.Form = strings.ToLower(o.Form)
	switch {
	case o.Form == "" && o.Save == "" && term.IsTerminal(e.Stdout):
		o.Form, o.limit = FormTable, terminalRows
	case o.Form == "":
		o.Form = FormNDJSON
	case !slices.Contains(Forms, o.Form):
		return nil, fault.Usagef("no output form %q", o.Form).
			WithHint("Use -o with one of %s; --save names a file", strings.Join(Forms, ", "))
	}
	o.DropSkipped = o.DropSkipped || o.Form == FormURLs
	if o.Save != "" {
		return o, platform.CanReplace(o.Save)
	}
	return o, nil
}

// To calls write with the place for output.
func (o *Writer) To(write func(io.Writer) error) error {
	buffered := func(w io.Writer) error {
		buf := bufio.NewWriterSize(w, 64<<10)
		if err := write(buf); err != nil {
			return err
		}
		return buf.Flush()
	}
	if o.Save != "" {
		return platform.ReplaceFile(o.Save, buffered)
	}
	return env.StdoutError(buffered(o.env.Stdout))
}

// Styled passes the text that write gives on to w, wrapped and coloured if it is for a terminal.
func (o *Writer) Styled(w io.Writer, write func(io.Writer) error) error {
	var text strings.Builder
	if err := write(&text); err != nil {
		return err
	}
	var style term.Style
	if o.Save == "" {
		style = term.StyleOf(o.env.Stdout)
	}
	_, err := io.WriteString(w, style.Apply(text.String()))
	return err
}

// Write writes a stage's records, each with step added to its trail.
func (o *Writer) Write(content io.Reader, step record.Step) error {
	if o.Form != FormNDJSON {
		err := o.To(func(w io.Writer) error { return o.writeRows(w, record.StoredBriefly(content, term.VisitMembers...)) })
		if o.limit > 0 && step.Of > o.limit {
			o.env.Sayf("… at most %d of %d records are shown; -o table shows all", o.limit, step.Of)
		}
		return err
	}
	stepText, err := json.Marshal(step)
	if err != nil {
		return err
	}
	return o.To(func(w io.Writer) error {
		w = o.JSON(w)
		var buf []byte
		for line, err := range record.Lines(content) {
			if err != nil {
				return err
			}
			if o.DropSkipped && skipped(line) {
				continue
			}
			buf = record.AppendStep(buf[:0], line, stepText)
			if _, err := w.Write(buf); err != nil {
				return err
			}
		}
		return nil
	})
}

func skipped(line []byte) bool {
	var r struct {
		Skip *struct{} `json:"skip"`
	}
	return bytes.Contains(line, []byte(`"skip":`)) && json.Unmarshal(line, &r) == nil && r.Skip != nil
}

func (o *Writer) writeRows(w io.Writer, records record.Stream) error {
	columns := slices.DeleteFunc(slices.Clone(term.Columns),
		func(c term.Column) bool { return o.Form == FormTable && !c.Table })
	var header []string
	for _, c := range columns {
		header = append(header, c.Name)
	}
	rows := o.rows(w, header...)
	var n int64
	for r, err := range records {
		switch {
		case err != nil:
			return err
		case o.DropSkipped && r.Skip != nil:
			continue
		case o.Form == FormURLs:
			_, err = io.WriteString(w, r.URL+"\n")
		default:
			cells := make([]string, len(columns))
			for i, c := range columns {
				cells[i] = c.Cell(r)
			}
			err = rows.Add(cells...)
		}
		if err != nil {
			return err
		}
		n++
		if n == o.limit {
			break
		}
	}
	return rows.Flush()
}

func (o *Writer) rows(w io.Writer, header ...string) term.Rows {
	if o.Form == FormCSV {
		return term.NewCSV(w, header...)
	}
	return term.NewTable(w, header...)
}
