package logs

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"slices"

	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/input"
)

// row is a row of a table. It is valid until the next is read.
type row struct {
	text  []byte
	cells []cell
	line  int
	open  bool // its last cell was cut off inside quotes
}

// rowReader reads the rows below a header.
type rowReader struct {
	header
	r       *bufio.Reader
	lineEnd byte
	number  int    // of the last line that was read
	ahead   []byte // a line that was read, and proved to start the next row
	long    []byte // a line that is longer than the buffer
	joined  []byte // a row over several lines
	cells   []cell
}

var errLongRow = fault.Errorf("a row is %w of %d MiB", input.ErrLimit, input.MaxLine>>20).
	WithHint("Look for a quote that is not closed")

func newRowReader(r *bufio.Reader, h header) (*rowReader, error) {
	rows := &rowReader{r: r, lineEnd: '\n', number: h.line}
	if head, _ := r.Peek(input.HeadSize); !contains(head, "\n") { // the next read gives the error again
		rows.lineEnd = '\r'
	}
	if _, err := r.Discard(h.end); err != nil {
		return nil, err
	}
	return rows, rows.use(h)
}

// use reads on under a new header, which the rows in the buffer help to understand.
func (rows *rowReader) use(h header) error {
	const sampleSize = 16 << 10
	sample, _ := rows.r.Peek(min(rows.r.Buffered(), sampleSize))
	if len(sample) == sampleSize {
		sample = sample[:bytes.LastIndexByte(sample, rows.lineEnd)+1]
	}
	rows.header = h
	return rows.inspect(sample)
}

func (rows *rowReader) nextLine() ([]byte, error) {
	if line := rows.ahead; line != nil {
		rows.ahead = nil
		return line, nil
	}
	line, err := rows.r.ReadSlice(rows.lineEnd)
	if errors.Is(err, bufio.ErrBufferFull) {
		rows.long = append(rows.long[:0], line...)
		for errors.Is(err, bufio.ErrBufferFull) && len(rows.long) <= input.MaxLine {
			line, err = rows.r.ReadSlice(rows.lineEnd)
			rows.long = append(rows.long, line...)
		}
		line = rows.long
	}
	if len(line) > input.MaxLine {
		return nil, errLongRow
	} else if err != nil && (len(line) == 0 || !errors.Is(err, io.EOF)) {
		return nil, err
	}
	rows.number++
	return bytes.TrimRight(line, "\r\n"), nil
}

// next returns the next row that is not empty.
func (rows *rowReader) next() (row, error) {
	for {
		line, err := rows.nextLine()
		if err != nil {
			return row{}, err
		}
		r := row{text: line, line: rows.number}
		rows.cells, r.open = rows.split(rows.cells[:0], line)
		if r.open {
			if err := rows.join(&r); err != nil {
				return row{}, err
			}
		}
		r.cells = rows.cells
		if slices.ContainsFunc(r.cells, func(c cell) bool { return len(bytes.TrimSpace(c.text)) > 0 }) {
			return r, nil
		}
	}
}

// join reads on while a quote is open. A line that is a row by itself shows that the cell was cut off instead.
func (rows *rowReader) join(r *row) error {
	const maxLines = 1000 // that have a quote, since each splits the whole row again
	rows.joined = append(rows.joined[:0], r.text...)
	for lines := 0; r.open; {
		line, err := rows.nextLine()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		if rows.startsRow(line) {
			rows.ahead = line
			break
		}
		rows.joined = append(append(rows.joined, ' '), line...)
		if len(rows.joined) > input.MaxLine {
			return errLongRow
		} else if lines == maxLines {
			return fault.Errorf("line %d: a row is %w of %d lines with quotes", r.line, input.ErrLimit, maxLines).
				WithHint("Look for a quote that is not closed")
		}
		if contains(line, `"`) {
			lines++
			rows.cells, r.open = rows.split(rows.cells[:0], rows.joined)
		}
	}
	r.text = rows.joined
	rows.cells, r.open = rows.split(rows.cells[:0], r.text)
	return nil
}

// startsRow reports whether a line is a row by itself, whole or cut off too, and closes no earlier quote.
func (rows *rowReader) startsRow(line []byte) bool {
	cells, open := rows.split(nil, line)
	closes := slices.ContainsFunc(cells, func(c cell) bool { return !c.quoted && hasSuffix(c.text, `"`) })
	return !closes && (len(cells) == rows.width || open && len(cells) > 1)
}
