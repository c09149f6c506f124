// Package logs reads firewall, proxy and cloud logs. Each record is identified by its own signature,
// so a file may mix vendors.
package logs

import (
	"bufio"
	"cmp"
	"context"
	"errors"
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
func Sniff(head []byte) bool { return Options{}.Sniff(head) }

// Sniff reports whether the first bytes of a file hold a record of a known format, or of the user's own.
func (o Options) Sniff(head []byte) bool {
	p, err := o.newParser(time.Time{})
	if err != nil {
		return false
	}
	if _, ok := p.findHeader(head); ok || isDocument(head) {
		return true
	}
	p.sample(head)
	return p.lines[sighted]+p.lines[hostOnly]+p.lines[noURL] > 0
}

// sample parses the first bytes of a file, and drops their sightings.
func (p *parser) sample(head []byte) {
	head = slices.Clone(head)
	unifyDelimiters(head)
	p.readBlock(head, func([]sources.Sighting) {})
}

// NewReader returns the reader for logs and tables. It takes decoded text, and calls emit from
// several goroutines.
func NewReader(o Options) sources.Reader {
	return func(ctx context.Context, r io.Reader, run *record.Run, emit sources.Emit) error {
		p, err := o.newParser(o.end(run.Now))
		if err != nil {
			return err
		}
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
			return p.readLines(ctx, lines, o, run, emit)
		}
		if h, ok := p.findHeader(head); ok {
			verbose.Log("log layout", "layout", "CSV", "separator", string(rune(h.separator)),
				"url_column", strings.Join(h.names(siteFields...), ", "))
			if err := p.readExport(ctx, text, h, emit); err != nil {
				return err
			}
			return p.finish(o, run)
		} else if p.chosen != [len(roles)]string{} && !o.Sniff(head) {
			return fault.Errorf("none of the first %d lines is a header with a column of URLs "+
				"and the columns that were named", maxTitle).
				WithHint("Check the names against the file's header")
		}
		return p.readLines(ctx, text, o, run, emit)
	}
}

// readLines reads a log with copies of p, which has read nothing yet, and sums up their tallies in p.
func (p *parser) readLines(ctx context.Context, r io.Reader, o Options, run *record.Run, emit sources.Emit) error {
	text := bufio.NewReaderSize(r, input.HeadSize)
	head, err := text.Peek(input.HeadSize)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	// The workers cannot hold records back, so the first ones must show the order of day and month.
	scratch := *p
	scratch.sample(head)
	p.order = scratch.order

	workers := min(runtime.GOMAXPROCS(0), maxWorkers)
	if o.InOrder {
		workers = 1
	}
	source, parsers := &blockReader{r: text}, slices.Repeat([]parser{*p}, workers)
	group, ctx := errgroup.WithContext(ctx)
	for i := range parsers {
		group.Go(func() error { return parsers[i].drain(ctx, source, emit) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	if end := logEnd(parsers); end != 0 && o.Ended != nil {
		o.Ended(end)
		run.Notef("the dates of a log without years show that it ended by %s", time.Unix(end, 0).UTC().Format(time.DateOnly))
	}
	p.lines[tooLong] = source.dropped
	for i := range parsers {
		p.add(&parsers[i].tally)
	}
	return p.finish(o, run)
}

func (p *parser) finish(o Options, run *record.Run) error {
	if o.Understood != nil {
		o.Understood(p.describe())
	}
	return cmp.Or(p.report(run), p.dateError())
}

func (p *parser) drain(ctx context.Context, source *blockReader, emit sources.Emit) error {
	var block []byte
	for ctx.Err() == nil {
		var err error
		block, err = source.next(p, block)
		if err != nil || len(block) == 0 {
			return err
		}
		p.readBlock(block, emit)
	}
	return ctx.Err()
}

// readBlock parses whole records, and emits their sightings.
func (p *parser) readBlock(rest []byte, emit sources.Emit) {
	p.layout.syntax = "" // so that a block is read the same by every worker
	hasEscapes := contains(rest, "#01")
	for len(rest) > 0 {
		var line []byte
		line, rest, _ = nextRecord(rest, true)
		switch {
		case len(line) == 0:
		case hasEscapes:
			p.readEscaped(line)
		default:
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
