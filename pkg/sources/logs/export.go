package logs

import (
	"bufio"
	"bytes"
	"context"
	"encoding/csv"
	"errors"
	"io"
	"slices"
	"strings"

	"golang.org/x/text/runes"
	"golang.org/x/text/transform"

	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/input"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/result"
	"pure.example/pure/pkg/sources"
)

// maxHeldRows is how many rows are held back while their dates could be read both ways.
const maxHeldRows = 200_000

// export reads a console's or a SIEM's CSV file by the names in its header.
type export struct {
	parser
	header
	order dateOrder
	held  []row
	last  cachedDate

	uncounted int64 // rows whose hits are no number
}

// cachedDate caches the last date that was read. Rows are sorted by time, so most repeat it.
type cachedDate struct {
	text  string
	order dateOrder
	at    int64
}

func (x *export) readDate(text string) (at int64, order dateOrder, err error) {
	if x.last.at != 0 && x.last.text == text && x.last.order == x.order {
		return x.last.at, x.order, nil
	}
	at, order, err = readDate(text, x.order)
	x.last = cachedDate{text, order, at}
	return at, order, err
}

type row struct {
	cells []string
	line  int
}

func readExport(ctx context.Context, r *bufio.Reader, h header, o Options, run *record.Run, emit sources.Emit) error {
	x := &export{header: h}
	x.now = o.end(run.Now)
	var err error
	x.order, err = orderOf(o.DateOrder)
	if err != nil {
		return err
	}
	if _, err := r.Discard(h.end); err != nil {
		return err
	}
	var text io.Reader = r
	if h.bareCR {
		text = transform.NewReader(r, runes.Map(func(r rune) rune {
			if r == '\r' {
				return '\n'
			}
			return r
		}))
	}
	limited := input.NewItemLimitReader(text, input.MaxLine, "a row", "Look for a quote that is not closed")
	rows := csv.NewReader(limited)
	rows.Comma, rows.FieldsPerRecord, rows.LazyQuotes, rows.TrimLeadingSpace = h.separator, -1, true, h.separator != '\t'
	for ctx.Err() == nil {
		limited.Renew()
		cells, err := rows.Read()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		line, _ := rows.FieldPos(0)
		if err := x.take(row{cells, h.line + line}); err != nil {
			return err
		}
		if len(x.batch) >= 1024 {
			x.flush(emit)
		}
	}
	if len(x.held) > 0 {
		return x.ambiguousDateError()
	}
	x.flush(emit)
	if x.lines[sighted]+x.lines[hostOnly] == 0 {
		return fault.Errorf("no row has a URL or host in the column %q", h.urlName).
			WithHint("Name the right one with --url-column")
	}
	if x.uncounted > 0 {
		run.Notef("the hits of %s of an export are no whole number, and count as 1", result.Counted(x.uncounted, "row"))
	}
	if !x.has(colUser, colAddress, colRaw) {
		run.Notef("an export has no column of clients, so all its rows count as one client: " +
			"name one with --client-column")
	}
	if !x.has(colTime, colDate, colRaw) {
		run.Notef("an export has no column of times, so its URLs have no date: name one with --time-column")
	}
	return errors.Join(ctx.Err(), x.report(run))
}

// take reads a row. Rows with an ambiguous date are held until one shows the order of day and month.
func (x *export) take(r row) error {
	if !slices.ContainsFunc(r.cells, func(cell string) bool { return strings.TrimSpace(cell) != "" }) {
		return nil
	}
	if _, order, err := x.readDate(x.date(r)); errors.Is(err, errAmbiguous) {
		x.held = append(x.held, r)
		if len(x.held) == maxHeldRows {
			return x.ambiguousDateError()
		}
		return nil
	} else if order != x.order {
		held := x.held
		x.order, x.held = order, nil
		for _, earlier := range held {
			if err := x.read(earlier); err != nil {
				return err
			}
		}
	}
	return x.read(r)
}

func (x *export) ambiguousDateError() error {
	return fault.Errorf("line %d: the date %.30q %w", x.held[0].line, x.date(x.held[0]), errAmbiguous).
		WithHint("Say which with --date-order dmy or --date-order mdy")
}

// cell returns the first value in the columns of a kind that is no placeholder.
func (x *export) cell(r row, kind column) []byte {
	for _, i := range x.columns[kind] {
		if i < len(r.cells) {
			if value := []byte(strings.TrimSpace(r.cells[i])); !isPlaceholder(value) {
				return value
			}
		}
	}
	return nil
}

func (x *export) date(r row) string {
	date, clock := x.cell(r, colDate), x.cell(r, colTime)
	// A time that is long, or is a number, holds its own date.
	if len(clock) > len("10:15:00.000 PM") || !contains(clock, ":") && len(clock) > 0 || date == nil {
		return string(clock)
	}
	return strings.TrimSpace(string(date) + " " + string(clock))
}

func (x *export) read(r row) error {
	cell := func(kind column) []byte { return x.cell(r, kind) }
	if !x.has(colURL, colHost) {
		x.lines[x.parse(cell(colRaw))]++
		return nil
	}
	x.event = event{
		url: cell(colURL), host: cell(colHost), user: cell(colUser), address: withoutPort(cell(colAddress)),
		port: cell(colPort), method: cell(colMethod), category: cell(colCategory),
		action: actionOf(cell(colAction)), scheme: schemeOf(cell(colProtocol)),
	}
	for _, i := range x.columns[colCategory] { // a custom category in one column may hide the vendor's in another
		if i < len(r.cells) {
			x.addCategory([]byte(r.cells[i]))
		}
	}
	if text := cell(colHits); text != nil {
		if hits, ok := input.WholeNumber(string(text)); ok {
			x.hits = hits
		} else {
			x.uncounted++
		}
	}
	if recordType := cell(colQueryType); x.url == nil && recordType != nil {
		recordType = bytes.TrimSuffix(recordType, []byte(")")) // "A", or "1 (A)"
		x.lookup(x.host, recordType[wordBefore(recordType, len(recordType)):], nil)
	}
	// In other PAN-OS records the URL's column holds a file name.
	subtype := cell(colSubtype)
	namesSite := contains(x.url, ".") || contains(x.url, "://") || contains(x.host, ".")
	if subtype != nil && !bytes.EqualFold(subtype, []byte("url")) || !namesSite {
		x.event = event{}
	}
	if date := x.date(r); date != "" && len(x.url)+len(x.host) > 0 {
		var err error
		x.at, _, err = x.readDate(date)
		if err != nil {
			return fault.Errorf("line %d: its time %w", r.line, err).
				WithHint("Save the times as 2026-03-04 10:15:00, or name another column with --time-column")
		}
	}
	x.lines[x.addSighting()]++
	x.event = event{}
	return nil
}
