// Package discover reads the sources of URLs into one ranked catalog.
package discover

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"io"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"pure.example/pure/internal/env"
	"pure.example/pure/internal/pipe"
	"pure.example/pure/internal/term"
	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/filter"
	"pure.example/pure/pkg/input"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/sources/api"
	"pure.example/pure/pkg/sources/capture"
	"pure.example/pure/pkg/sources/logs"
	"pure.example/pure/pkg/verbose"
)

// Options says what discover reads.
type Options struct {
	Files   []string // with no other source, none means standard input
	Format  string   // of every file; empty detects each file's format
	Explain bool     // show what the files are read as, and store nothing

	Curated          []string
	Refresh          bool
	ListID, ListDate string

	APIs   []string
	Listen []string
	Span   []string      // interfaces
	For    time.Duration // how long to listen or capture, and how far back to ask an API
	Until  string        // the end of an API's window

	Filter filter.Filter
}

// discovery is one run of discover.
type discovery struct {
	Options
	*ranking
	env      *env.Env
	run      *record.Run
	window   api.Window
	detect   func(head []byte, binary bool) format
	gotInput bool // some file was not empty

	found       atomic.Int64 // sightings and records
	files       []understood
	description string // of the file that is being read
	readings    *readings

	captures     capture.Reader
	written      time.Time   // the modification time of the file that is being read
	piped        bool        // that file is a pipe
	pipedCapture atomic.Bool // that pipe holds a capture, which a signal ends without an error
}

// Run reads the sources into one ranked catalog.
func Run(ctx context.Context, e *env.Env, o Options) (err error) {
	d := &discovery{Options: o, env: e}
	if err := d.check(); err != nil {
		return err
	}
	d.ranking, err = newRanking(e, o.Filter)
	if err != nil {
		return err
	}
	if o.Explain {
		return d.explain(ctx)
	}
	stage := func(ctx context.Context, _ record.Stream, run *record.Run) record.Stream {
		d.run = run
		if err := d.prepareLive(ctx); err != nil {
			return record.Fail(err)
		}
		if err := d.gather(ctx); err != nil {
			return record.Fail(err)
		}
		return d.catalog(ctx)
	}
	return pipe.Run(ctx, e, pipe.Job{
		Name: record.StageDiscover, Stage: stage, Produces: true, Drains: true,
		Live: func() bool { return d.live() || d.pipedCapture.Load() },
	})
}

// gather reads every source.
func (d *discovery) gather(ctx context.Context) (err error) {
	done := make(chan error, 1)
	go func() { done <- d.read(ctx) }()
	select {
	case err = <-done:
	case <-ctx.Done():
		err = d.afterSignal(done)
	}
	switch {
	case err != nil, !d.live():
		return err
	case ctx.Err() != nil:
		d.run.Notef("the signal came before --listen or --span began")
		return nil
	}
	return d.readLive(ctx)
}

// catalog yields the records. A signal is an error, unless it is the normal end of a live source.
func (d *discovery) catalog(ctx context.Context) record.Stream {
	return record.Then(record.Tap(d.records(context.WithoutCancel(ctx), d.run), d.captures.Mark), func() error {
		if d.live() || d.pipedCapture.Load() {
			return nil
		}
		return ctx.Err()
	})
}

func (d *discovery) check() (err error) {
	d.Curated, err = checkValues("--curated", d.Curated, CuratedNames())
	if err != nil {
		return err
	}
	d.APIs, err = checkValues("--api", d.APIs, APINames())
	if err != nil {
		return err
	}
	d.Span = slices.Compact(slices.Sorted(slices.Values(d.Span)))
	if d.Refresh && len(d.Curated) == 0 {
		return fault.Usagef("--refresh needs a list").WithHint("Name one with --curated")
	}
	if _, err := time.Parse(time.DateOnly, d.ListDate); d.ListDate != "" && err != nil {
		return fault.Usagef("--list-date is %q", d.ListDate).WithHint("Write it as 2026-10-11")
	}
	d.window.To = d.env.Now()
	if d.Until != "" {
		d.window.To, err = time.Parse(time.RFC3339, d.Until)
		if err != nil {
			return fault.Usagef("--until is %q", d.Until).
				WithHint("Write it as 2026-10-11T18:00:00Z or with a zone such as -03:00")
		}
	}
	d.window.From = d.window.To.Add(-cmp.Or(d.For, 24*time.Hour))
	if len(d.Files)+len(d.Curated)+len(d.APIs) == 0 && !d.live() {
		if term.IsTerminal(d.env.Stdin) {
			return fault.Usagef("no input").
				WithHint("Name logs, captures or lists of URLs, pipe them in, or use --curated tranco")
		}
		d.Files = []string{"-"}
	}
	d.detect, err = formatDetector(d.Format, d.env.Config.Logs)
	return cmp.Or(err, d.env.Config.Logs.CheckReading())
}

// checkValues returns a flag's values in lower case, sorted and each once, if all are known.
func checkValues(flag string, values, known []string) ([]string, error) {
	for i, value := range values {
		values[i] = strings.ToLower(value)
		if !slices.Contains(known, values[i]) {
			return nil, fault.Usagef("%s has no %q", flag, value).
				WithHint("Use one of %s", strings.Join(known, ", "))
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(values))), nil
}

func (d *discovery) read(ctx context.Context) error {
	for _, name := range d.Curated {
		if err := d.readCurated(ctx, name, d.Refresh); err != nil {
			return err
		}
	}
	for _, name := range d.APIs {
		if err := d.readAPI(ctx, name); err != nil {
			return err
		}
	}
	if len(d.Files) == 0 {
		return nil
	}
	err := input.Each(d.Files, d.env.Stdin, func(f *input.File) error {
		if err := d.readFile(ctx, f); err != nil {
			return fmt.Errorf("%s: %w", f.Name, err)
		}
		return nil
	})
	if err != nil || ctx.Err() != nil && !d.pipedCapture.Load() {
		return err
	}
	d.sayUnderstood()
	return d.noURLError()
}

func (d *discovery) readFile(ctx context.Context, f *input.File) error {
	d.pipedCapture.Store(false)
	if ctx.Err() != nil && f.Size >= 0 {
		return ctx.Err()
	}
	d.written, d.piped = f.Written, f.Size < 0
	seen := &fingerprint{hash: sha256.New()}
	format, content, err := d.open(f, seen)
	if err != nil {
		return err
	}
	// Rotation leaves empty logs, so one is no error.
	if content == nil {
		d.run.Count("empty files", 1)
		return nil
	}
	d.gotInput = true
	if format.bulk {
		seen.hash = nil
	}
	verbose.Log("file format", "file", f.Name, "format", format.name, "detected", d.Format == "")
	before := d.found.Load()
	d.description = format.description
	err = format.read(ctx, d, content)
	if errors.Is(err, logs.ErrUnrecognised) && d.Format == "" {
		return fault.Errorf("%w; or a pcap or pcapng capture, pure's records, an nmap scan, a top list, "+
			"or a list with one URL or host name on most lines", err).
			WithHint("To name the format, use --format %s", strings.Join(FormatNames(), "|"))
	} else if err != nil {
		return err
	}
	d.files = append(d.files, understood{f.Name, d.description, d.found.Load() == before})
	d.run.AddInput(seen.input(f))
	return nil
}

// open detects a file's format and returns its content, decoded if it is text, or nil if it is blank.
func (d *discovery) open(f *input.File, seen *fingerprint) (format, io.Reader, error) {
	head, err := f.Peek(binaryHead)
	if err != nil && !errors.Is(err, io.EOF) {
		return format{}, nil, err
	}
	raw := io.TeeReader(f, seen)
	if binary := d.detect(head, true); binary.binary && len(head) > 0 {
		return binary, raw, nil
	}
	text := (&input.File{Reader: bufio.NewReaderSize(raw, input.HeadSize)}).Text()
	head, err = text.Head()
	if err != nil || len(head) < input.HeadSize && len(bytes.TrimSpace(head)) == 0 {
		return format{}, nil, err
	}
	return d.detect(head, false), text, unreadableError(f.Name, head)
}

// fingerprint measures and hashes an input for the audit trail as it is read.
type fingerprint struct {
	size atomic.Int64 // an abandoned read of a pipe may still add to it
	hash hash.Hash    // nil once the input proves to be bulk
}

func (p *fingerprint) Write(b []byte) (int, error) {
	p.size.Add(int64(len(b)))
	if p.hash != nil {
		p.hash.Write(b)
	}
	return len(b), nil
}

func (p *fingerprint) input(f *input.File) record.Input {
	in := record.Input{Name: f.Name, Size: f.Size}
	if in.Size < 0 {
		in.Size = p.size.Load()
	}
	if p.hash != nil {
		in.Digest = record.Digest(p.hash)
	}
	return in
}
