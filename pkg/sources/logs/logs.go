// Package logs reads firewall, proxy and cloud logs. Each record is identified by its own signature,
// so a file may mix vendors.
package logs

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/input"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/sources"
	"pure.example/pure/pkg/verbose"
)

// maxWorkers bounds memory on large machines; one reader cannot feed more.
const maxWorkers = 8

// ErrUnrecognised is the error for input in which no record is of a known format.
var ErrUnrecognised = errors.New("no line is a known log record")

// Vendors lists the products whose logs are read, for messages.
func Vendors() string {
	var names []string
	add := func(name string) {
		if name != "" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	for _, f := range formats {
		add(f.vendor)
	}
	for _, f := range jsonFormats {
		add(f.vendor)
	}
	for _, syntax := range syntaxes {
		for _, v := range builtinVendors()[syntax] {
			add(v.Name)
		}
	}
	return strings.Join(names, ", ")
}

// Sniff reports whether the first bytes of a file hold a record of a known format.
func Sniff(head []byte) bool {
	if _, ok := findHeader(head, Options{}); ok || isDocument(head) {
		return true
	}
	var p parser
	rest := slices.Clone(head)
	unifyDelimiters(rest)
	for len(rest) > 0 {
		var line []byte
		line, rest, _ = nextRecord(rest, true)
		if p.parse(line) != unrecognised {
			return true
		}
	}
	return false
}

// NewReader returns the reader for logs and CSV exports. It takes decoded text, and calls emit from
// several goroutines.
func NewReader(o Options) sources.Reader {
	return func(ctx context.Context, r io.Reader, run *record.Run, emit sources.Emit) error {
		text := bufio.NewReaderSize(r, input.HeadSize)
		head, err := text.Peek(input.HeadSize)
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		if isDocument(head) {
			verbose.Log("log layout", "layout", "JSON document")
			lines, w := io.Pipe()
			defer lines.Close()
			go func() {
				buffered := bufio.NewWriterSize(w, input.HeadSize)
				err := documentLines(buffered, text)
				w.CloseWithError(cmp.Or(err, buffered.Flush()))
			}()
			return readLines(ctx, lines, o, run, emit)
		}
		if h, ok := findHeader(head, o); ok {
			verbose.Log("log layout", "layout", "CSV", "separator", string(h.separator), "url_column", h.urlName)
			return readExport(ctx, text, h, o, run, emit)
		} else if o.URLColumn+o.ClientColumn+o.TimeColumn != "" && !Sniff(head) {
			return fault.Errorf("none of the first %d lines is a header with a column of URLs "+
				"and the columns that were named", maxTitle).
				WithHint("Check the names against the file's header")
		}
		return readLines(ctx, text, o, run, emit)
	}
}

func readLines(ctx context.Context, r io.Reader, o Options, run *record.Run, emit sources.Emit) error {
	source := &blockReader{r: r}
	parsers := make([]parser, min(runtime.GOMAXPROCS(0), maxWorkers))
	group, ctx := errgroup.WithContext(ctx)
	for i := range parsers {
		parsers[i].now, parsers[i].number = o.end(run.Now), o.Number
		group.Go(func() error { return parsers[i].drain(ctx, source, emit) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	if end := logEnd(parsers); end != 0 && o.Ended != nil {
		o.Ended(end)
		run.Notef("the dates of a log without years show that it ended by %s", time.Unix(end, 0).UTC().Format(time.DateOnly))
	}
	var sum tally
	sum.lines[tooLong] = source.dropped
	for i := range parsers {
		sum.add(&parsers[i].tally)
	}
	return sum.report(run)
}

func (p *parser) drain(ctx context.Context, source *blockReader, emit sources.Emit) error {
	var block []byte
	for ctx.Err() == nil {
		var err error
		if block, err = source.next(p, block); err != nil || len(block) == 0 {
			return err
		}
		p.readBlock(block, emit)
	}
	return ctx.Err()
}

// readBlock parses whole records, and emits their sightings.
func (p *parser) readBlock(rest []byte, emit sources.Emit) {
	for len(rest) > 0 {
		var line []byte
		line, rest, _ = nextRecord(rest, true)
		if len(line) > 0 {
			p.lines[p.parse(line)]++
		}
	}
	p.flush(emit)
}

func (p *parser) flush(emit sources.Emit) {
	if len(p.batch) > 0 {
		emit(p.batch)
	}
	p.batch, p.arena = p.batch[:0], p.arena[:0]
}

// outcome is the result of parsing one record.
type outcome uint8

const (
	sighted outcome = iota
	hostOnly
	noURL
	unrecognised
	tooLong
	outcomes
)

var countNames = [outcomes]string{
	hostOnly:     "log lines with a cut-off URL",
	noURL:        "log lines without a URL",
	unrecognised: "log lines not recognised",
	tooLong:      "log lines too long",
}

// tally counts the records of one log by outcome.
type tally struct {
	lines       [outcomes]int64
	yearAssumed bool
	vendorNames []string // those that were recognised, kept for --verbose alone
}

func (t *tally) noteVendor(name string) {
	if verbose.On() && name != "" && !slices.Contains(t.vendorNames, name) {
		t.vendorNames = append(t.vendorNames, name)
	}
}

func (t *tally) add(other *tally) {
	for i, n := range other.lines {
		t.lines[i] += n
	}
	for _, name := range other.vendorNames {
		t.noteVendor(name)
	}
	t.yearAssumed = t.yearAssumed || other.yearAssumed
}

func (t *tally) report(run *record.Run) error {
	var all int64
	for i, n := range t.lines {
		all += n
		if n > 0 && countNames[i] != "" {
			run.Count(countNames[i], n)
		}
	}
	run.Count("log lines", all)
	slices.Sort(t.vendorNames)
	verbose.Log("log read", "lines", all, "vendors", strings.Join(t.vendorNames, ", "))
	if t.yearAssumed {
		run.Notef("some log times have no year, " +
			"so they are taken to lie in the twelve months before the file was last written")
	}
	switch {
	case all == 0 || all > t.lines[unrecognised]+t.lines[tooLong]:
		return nil
	case t.lines[tooLong] > 0:
		return fmt.Errorf("%w, and some are past the limit of %d KiB: expected logs from %s",
			ErrUnrecognised, input.MaxLine>>10, Vendors())
	}
	return fmt.Errorf("%w: expected logs from %s, or a CSV export with a header (see --url-column)",
		ErrUnrecognised, Vendors())
}
