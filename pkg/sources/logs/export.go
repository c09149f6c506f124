package logs

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"slices"

	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/input"
	"pure.example/pure/pkg/sources"
)

// The limits on the rows that are held back while their dates could be read both ways.
const (
	maxHeldRows  = 200_000
	maxHeldBytes = 48 << 20
)

// export reads a console's or a SIEM's table by the names in its header.
type export struct {
	*parser
	header
	held      []heldRow
	heldBytes int
	heldDate  string // the first of them
	addresses bool   // some row had an address in place of a site
}

// heldRow is a row that waits for the order of day and month, with the header that it stood under.
type heldRow struct {
	text   []byte
	line   int
	header *header
}

func (p *parser) readExport(ctx context.Context, r *bufio.Reader, h header, emit sources.Emit) error {
	rows, err := newRowReader(r, h)
	if err != nil {
		return err
	}
	x := &export{parser: p, header: rows.header}
	current := new(x.header)
	p.tables = append(p.tables, x.describe())
	for ctx.Err() == nil {
		row, err := rows.next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		if next, ok := x.nextHeader(row); ok {
			if err := rows.use(next); err != nil {
				return err
			}
			x.header, current = rows.header, new(rows.header)
			p.tables = appendNew(p.tables, x.describe())
		} else if x.lacksChosen(row) {
			return fault.Errorf("line %d is a further header, without the columns that were named", row.line).
				WithHint("Give each export as a file of its own")
		} else if err := x.takeRow(row, current); err != nil {
			return err
		}
		if len(p.batch) >= 1024 || len(p.arena) > blockSize {
			p.flush(emit)
		}
	}
	if len(x.held) > 0 {
		return x.ambiguousDateError()
	}
	p.flush(emit)
	if ctx.Err() != nil || p.lines[sighted]+p.lines[hostOnly] > 0 {
		return ctx.Err()
	}
	names := quoted(x.names(append(slices.Clip(siteFields), fieldRaw)...))
	if x.addresses {
		return fault.Errorf("no column holds URLs or site names: %s has only addresses", names).
			WithHint("Export the web or URL log, or name the right column with --url-column")
	}
	return fault.Errorf("no row has a URL or host in the column %s", names).
		WithHint("Name the right one with --url-column")
}

// nextHeader reports whether a row is the header of a further table, as joined exports have.
func (x *export) nextHeader(r row) (header, bool) {
	if len(r.cells) > 1 && !allNames(r.cells) {
		return header{}, false
	}
	h, ok := x.headerOf(r.text)
	// One known word, such as the category "Website", may be data.
	return h, ok && (len(h.columns) > 1 || h.elff || slices.Equal(h.columns, x.columns))
}

// lacksChosen reports whether a row would be a header, had the user named no columns.
func (x *export) lacksChosen(r row) bool {
	if x.chosen == [len(roles)]string{} || len(r.cells) > 1 && !allNames(r.cells) {
		return false
	}
	h, ok := (&parser{own: x.own}).headerOf(r.text)
	return ok && len(h.columns) > 1
}

// takeRow reads a row. Rows with an ambiguous date are held until one shows the order of day and month.
func (x *export) takeRow(r row, under *header) error {
	if x.elff && hasPrefix(r.text, "#") {
		return nil
	}
	err := x.read(r)
	if errors.Is(err, errAmbiguous) {
		if len(x.held) == 0 {
			x.heldDate = string(x.dateText())
		}
		x.held, x.heldBytes = append(x.held, heldRow{bytes.Clone(r.text), r.line, under}), x.heldBytes+len(r.text)
		if len(x.held) == maxHeldRows || x.heldBytes > maxHeldBytes {
			return x.ambiguousDateError()
		}
		return nil
	}
	if x.order == orderUnknown {
		return err
	}
	for ; err == nil && len(x.held) > 0; x.held = x.held[1:] {
		held := x.held[0]
		earlier := export{parser: x.parser, header: *held.header}
		cells, open := earlier.split(nil, held.text)
		err = earlier.read(row{held.text, cells, held.line, open})
	}
	return err
}

func (x *export) ambiguousDateError() error {
	return fault.Errorf("line %d: the date %.30q %w", x.held[0].line, x.heldDate, errAmbiguous).WithHint(hintDateOrder)
}

func (x *export) read(r row) error {
	x.takeCells(r)
	// The log line gives more than the columns that were cut from it.
	line := x.values.text[fieldRaw]
	if url := x.values.text[fieldURL]; x.chosen[roleURL] != "" && bytes.ContainsAny(url, " \t{") {
		line = url
	}
	var err error
	isLine := line != nil && x.readLine(line)
	if isLine {
		err = x.dateLine()
	} else {
		x.fillEvent()
		x.addresses = x.addresses || x.host == nil && isAddress(x.values.text[fieldVagueHost])
		err = x.fillTime()
	}
	defer func() { x.event = event{} }()
	if err != nil {
		return fault.Errorf("line %d: its time %w", r.line, err).
			WithHint("Save the times as 2026-03-04 10:15:00, or name another column with --time-column")
	}
	if r.open {
		x.cutRows++
	}
	before := len(x.batch)
	x.lines[x.addSighting()]++
	// The batch outlives the row, whose bytes the next read overwrites.
	if len(x.batch) > before {
		s := &x.batch[before]
		s.Client, s.Category = x.keep(s.Client), x.keep(s.Category)
	}
	return nil
}

// keep returns a copy of text that lasts until the batch is flushed.
func (p *parser) keep(text []byte) []byte {
	start := len(p.arena)
	p.arena = append(p.arena, text...)
	return p.arena[start:]
}

func (x *export) takeCells(r row) {
	x.values = values{}
	for i := range x.columns {
		var text []byte
		c := &x.columns[i]
		if c.index < len(r.cells) {
			text = x.cellText(r.cells[c.index])
		}
		x.take(c.meaning, text, r.open && c.index == len(r.cells)-1, x.vendor)
	}
}

// readLine reads the log line in a cell, and reports whether it is of a known format.
func (x *export) readLine(line []byte) bool {
	cells, fromCells := x.values, x.event
	x.event = event{}
	known := x.recogniseWrapped(line)
	x.values = cells
	if !known {
		x.event = fromCells
		return false
	}
	// A column may hold what the collector has added to the line.
	x.harm = max(x.harm, fromCells.harm)
	if fromCells.action >= sources.ActionBlocked {
		x.action = max(x.action, fromCells.action)
	}
	if x.chosen[roleClient] != "" {
		x.user, x.address = bareAddress(cells.text[fieldUser]), nil
	}
	return true
}

// dateLine dates a log line that has no year by the table's own time, if that can be read.
func (x *export) dateLine() error {
	chosen := x.chosen[roleTime] != ""
	if !x.lacksDate() && !chosen {
		return nil
	}
	own := x.at
	err := x.fillTime()
	if err != nil && !chosen {
		x.at, err = own, nil
	}
	return err
}

// OwnList returns the URL column of a table as a list with one entry a line, and the column's name. The name
// is empty if the text is no table, or is traffic by its columns and no column of URLs was chosen.
func OwnList(text *bufio.Reader, o Options) (list io.Reader, name string, err error) {
	p, err := o.newParser(o.Written)
	if err != nil {
		return nil, "", err
	}
	head, _ := text.Peek(input.HeadSize) // the next read gives the error again
	h, ok := p.findHeader(head)
	if !ok || o.URLColumn == "" && h.has(fieldUser, fieldAddress, fieldAction, fieldRaw) {
		return text, "", nil
	}
	rows, err := newRowReader(text, h)
	if err != nil {
		return nil, "", err
	}
	x := export{parser: p, header: rows.header}
	var lines bytes.Buffer
	for written := 0; ; written++ {
		r, err := rows.next()
		if errors.Is(err, io.EOF) {
			return &lines, quoted(x.names(siteFields...)), nil
		} else if err != nil {
			return nil, "", err
		}
		for ; written < r.line-1; written++ { // so that a note names the table's own line
			lines.WriteByte('\n')
		}
		p.event, p.arena = event{}, p.arena[:0]
		x.takeCells(r)
		for _, f := range siteFields {
			if text := p.values.text[f]; text != nil && !p.urlCut {
				lines.WriteString(`"` + string(bytes.ReplaceAll(text, []byte(`"`), []byte(`""`))) + `"`)
				break
			}
		}
		lines.WriteByte('\n')
	}
}
