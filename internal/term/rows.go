package term

import (
	"encoding/csv"
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/olekukonko/tablewriter"
	"github.com/olekukonko/tablewriter/pkg/twwidth"
	"github.com/olekukonko/tablewriter/tw"

	"pure.example/pure/pkg/record"
)

// Rows takes the rows of a table or a CSV file.
type Rows interface {
	Add(cells ...string) error
	Flush() error
}

const (
	// A table is laid out a page at a time, so that a long one does not grow in memory.
	pageRows  = 1000
	cellWidth = 72
	columnGap = "  "
)

type table struct {
	w      io.Writer
	header []string
	rows   [][]string
	long   bool // it has filled a page
}

// NewTable returns a table without borders. It clips long cells and leaves out empty columns.
func NewTable(w io.Writer, header ...string) Rows { return &table{w: w, header: header} }

func (t *table) Add(cells ...string) error {
	for i, cell := range cells {
		cells[i] = Clip(record.Escape(cell), cellWidth)
	}
	t.rows = append(t.rows, cells)
	if len(t.rows) == pageRows {
		return t.Flush()
	}
	return nil
}

func (t *table) Flush() error {
	if len(t.rows) == 0 {
		return nil
	}
	var header []string
	rows := make([][]string, len(t.rows))
	for column, name := range t.header {
		if slices.ContainsFunc(t.rows, func(row []string) bool { return row[column] != "" }) {
			header = append(header, strings.ToUpper(name))
			for i, row := range t.rows {
				rows[i] = append(rows[i], row[column])
			}
		}
	}
	// tablewriter takes 20 µs a row, which only a long table shows.
	lay := layOut
	t.long = t.long || len(t.rows) == pageRows
	if t.long {
		lay = padCells
	}
	t.rows = nil
	page, err := lay(header, rows)
	for line := range strings.Lines(page) {
		if err == nil {
			_, err = io.WriteString(t.w, strings.TrimRight(line, " \n")+"\n")
		}
	}
	return err
}

// padCells gives the lines that layOut does.
func padCells(header []string, rows [][]string) (string, error) {
	rows = append([][]string{header}, rows...)
	widths := make([]int, len(header))
	for _, row := range rows {
		for i, cell := range row {
			row[i] = strings.TrimSpace(cell)
			widths[i] = max(widths[i], width(row[i]))
		}
	}
	var page strings.Builder
	for _, row := range rows {
		for i, cell := range row {
			page.WriteString(cell)
			page.WriteString(strings.Repeat(" ", widths[i]-width(cell)+len(columnGap)))
		}
		page.WriteByte('\n')
	}
	return page.String(), nil
}

func width(cell string) int {
	if utf8.RuneCountInString(cell) == len(cell) {
		return len(cell)
	}
	return twwidth.Width(cell)
}

func layOut(header []string, rows [][]string) (string, error) {
	var page strings.Builder
	out := tablewriter.NewTable(&page,
		tablewriter.WithHeaderAutoFormat(tw.Off),
		tablewriter.WithHeaderAlignment(tw.AlignLeft),
		tablewriter.WithRowAutoWrap(tw.WrapNone),
		tablewriter.WithPadding(tw.Padding{Right: columnGap, Overwrite: true}),
		tablewriter.WithRendition(tw.Rendition{
			Borders: tw.BorderNone, Settings: tw.Settings{Lines: tw.LinesNone, Separators: tw.SeparatorsNone},
		}))
	out.Header(header)
	err := errors.Join(out.Bulk(rows), out.Render())
	return page.String(), err
}

type csvRows struct{ *csv.Writer }

// NewCSV returns a CSV file whose cells no spreadsheet takes for a formula.
func NewCSV(w io.Writer, header ...string) Rows {
	rows := csvRows{csv.NewWriter(w)}
	_ = rows.Write(header) // an error stays, and Flush reports it
	return rows
}

func (c csvRows) Add(cells ...string) error {
	for i, cell := range cells {
		cells[i] = record.Escape(cell)
		if start := strings.TrimSpace(cells[i]); start != "" && strings.Contains("=+-@", start[:1]) {
			if _, err := strconv.ParseFloat(cell, 64); err != nil {
				cells[i] = "'" + cells[i]
			}
		}
	}
	return c.Write(cells)
}

func (c csvRows) Flush() error {
	c.Writer.Flush()
	return c.Error()
}

// Clip shortens a text to so many characters.
func Clip(text string, width int) string {
	if utf8.RuneCountInString(text) > width {
		return string([]rune(text)[:width-1]) + "…"
	}
	return text
}
