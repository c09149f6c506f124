package app

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"syscall"

	"github.com/go-json-experiment/json"

	"pure.example/pure/internal/term"
	"pure.example/pure/pkg/fault"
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

// glance is how many records a terminal gets when no form was asked for.
const glance = 100

// Output says where records go, and in what form.
type Output struct {
	Form        string // empty: a table on a terminal, else NDJSON
	Save        string
	DropSkipped bool
}

// output is an Output that has been checked.
type output struct {
	Output
	app   *App
	limit int64 // 0: none
}

// openOutput finds a wrong form or an unwritable file before the work is done.
func (a *App) openOutput() (*output, error) {
	o := &output{Output: a.Output, app: a}
	switch o.Form = strings.ToLower(o.Form); {
	case o.Form == "" && o.Save == "" && term.IsTerminal(a.Stdout):
		o.Form, o.limit = FormTable, glance
	case o.Form == "":
		o.Form = FormNDJSON
	case !slices.Contains(Forms, o.Form):
		return nil, fault.Usagef("no output form %q", o.Form).
			WithHint("Use -o with one of %s; --save names a file", strings.Join(Forms, ", "))
	}
	o.DropSkipped = o.DropSkipped || o.Form == FormURLs
	if o.Save != "" {
		return o, canReplace(o.Save)
	}
	return o, nil
}

// to calls write with the place for output.
func (o *output) to(write func(io.Writer) error) error {
	buffered := func(w io.Writer) error {
		buf := bufio.NewWriterSize(w, 64<<10)
		if err := write(buf); err != nil {
			return err
		}
		return buf.Flush()
	}
	if o.Save != "" {
		return replaceFile(o.Save, buffered)
	}
	return stdoutError(buffered(o.app.Stdout))
}

// stdoutError explains a failed write. A reader that stops early, as head does, is no failure.
func stdoutError(err error) error {
	switch {
	case errors.Is(err, syscall.EPIPE):
		return nil
	case errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT):
		return fault.Errorf("%w", err).WithHint("Free some space, or send the output elsewhere")
	}
	return err
}

// Printf writes our own text to standard output.
func (a *App) Printf(format string, args ...any) error {
	_, err := fmt.Fprintf(a.Stdout, format, args...)
	return stdoutError(err)
}

// answer writes a command's result for people to standard output, escaped for a terminal.
func (a *App) answer(format string, args ...any) error {
	var text strings.Builder
	term.Say(&text, format, args...)
	return a.Printf("%s", &text)
}

// write writes a stage's records, each with step added to its trail.
func (o *output) write(content io.Reader, step record.Step) error {
	if o.Form != FormNDJSON {
		err := o.to(func(w io.Writer) error { return o.writeRows(w, record.Stored(content)) })
		if o.limit > 0 && step.Of > o.limit {
			o.app.sayf("… at most %d of %d records are shown; -o table shows all", o.limit, step.Of)
		}
		return err
	}
	stepText, err := json.Marshal(step)
	if err != nil {
		return err
	}
	return o.to(func(w io.Writer) error {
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

func (o *output) writeRows(w io.Writer, records record.Stream) error {
	columns := slices.DeleteFunc(slices.Clone(term.Columns), func(c term.Column) bool { return o.Form == FormTable && !c.Table })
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
		if n++; n == o.limit {
			break
		}
	}
	return rows.Flush()
}

func (o *output) rows(w io.Writer, header ...string) term.Rows {
	if o.Form == FormCSV {
		return term.NewCSV(w, header...)
	}
	return term.NewTable(w, header...)
}
