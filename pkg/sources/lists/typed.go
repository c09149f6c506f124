// Package lists reads URL lists that people typed, and top lists.
package lists

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/input"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/sources"
)

const (
	batchSize = 1024
	// maxTitle is how many lines of a title and a header may stand above the first URL.
	maxTitle = 8
	// maxNamed is how many line numbers a note gives.
	maxNamed = 5

	hintOnePerLine = "Put one URL or host name on each line"
)

// errTable refuses a table: a firewall's export, read as a typed list, would bypass the anonymity rule.
var errTable = fault.Errorf("this looks like a table with several columns, not a list").
	WithHint("If the URLs are your own, pass --format list --url-column NAME; " +
		"put URLs that hold commas or semicolons in quotes")

// Sniff reports whether the first bytes of a file are mostly URLs and host names, one a line.
func Sniff(head []byte) bool {
	var l list
	if err := l.scan(bytes.NewReader(head), func(entry) error { return nil }); errors.Is(err, errTable) {
		return true // so that Read names the cause
	}
	return l.entries > 0 && l.title <= maxTitle && l.entries >= l.skipped
}

// Read is the sources.Reader for a typed list: a URL or host name a line. Other lines are counted.
func Read(ctx context.Context, r io.Reader, run *record.Run, emit sources.Emit) error {
	return read(ctx, r, run, emit, nil)
}

// ReadGuessing is Read, but treats the list as traffic if its lines repeat like a log's, and reports that.
func ReadGuessing(ctx context.Context, r io.Reader, run *record.Run, emit sources.Emit) (traffic bool, err error) {
	var repeats input.Repeats
	err = read(ctx, r, run, func(batch []sources.Sighting) {
		if repeats.LikeTraffic() {
			for i := range batch {
				s := &batch[i]
				s.Source, s.Evidence, s.At = record.SourceSyslog, record.EvidenceURL, 0
				if s.SchemeGuessed && bytes.Count(s.URL, []byte("/")) == 3 && bytes.HasSuffix(s.URL, []byte("/")) {
					s.Evidence = record.EvidenceSNI // a host alone
				}
			}
		}
		emit(batch)
	}, &repeats)
	return repeats.LikeTraffic(), err
}

// read emits nothing until repeats, if it is set, has seen enough lines to decide.
func read(ctx context.Context, r io.Reader, run *record.Run, emit sources.Emit, repeats *input.Repeats) error {
	var l list
	var batch []sources.Sighting
	err := l.scan(r, func(e entry) error {
		batch = append(batch, sources.Sighting{
			URL: []byte(e.url), At: run.Now.Unix(), Source: record.SourceManual, Evidence: record.EvidenceList,
			SchemeGuessed: e.guessed,
		})
		if repeats != nil {
			repeats.Add(e.url)
		}
		if len(batch) >= batchSize && (repeats == nil || repeats.Full()) {
			emit(batch)
			batch = batch[:0]
		}
		return ctx.Err()
	})
	if err != nil {
		return err
	}
	if l.entries == 0 && l.title > 0 {
		return fault.Errorf("no line is a URL or a host name").WithHint(hintOnePerLine)
	}
	emit(batch)
	run.Count("list lines", int64(l.entries+l.title+l.skipped))
	if n := l.title + l.skipped; n > 0 {
		run.Count("list lines that are not one URL", int64(n))
		more := ""
		if n > maxNamed {
			more = " and more"
		}
		run.Notef("passed over in a list, as not one URL or host name: line %s%s", strings.Join(l.named, ", "), more)
	}
	return nil
}

// list is what has been seen of a typed list.
type list struct {
	entries, title, skipped int
	named                   []string // the numbers of the first lines that were skipped
	columns                 int      // how many cells each entry would have as a table's row; 1 if they differ
}

func (l *list) scan(r io.Reader, found func(entry) error) error {
	lines := bufio.NewScanner(r)
	lines.Buffer(nil, input.MaxLine)
	lines.Split(splitLines)
	number := 1
	for ; lines.Scan(); number++ {
		text := trimLine(lines.Text())
		if text == "" {
			continue
		}
		texts, isHostsLine := hostsFileNames(text)
		if !isHostsLine {
			texts = []string{text}
		}
		for _, text := range texts {
			if err := l.take(text, number, found); err != nil {
				return err
			}
		}
	}
	switch {
	case errors.Is(lines.Err(), bufio.ErrTooLong):
		return fault.Errorf("line %d is past the limit of %d KiB", number, input.MaxLine>>10).WithHint(hintOnePerLine)
	case lines.Err() == nil && l.entries > 1 && l.columns > 1:
		return errTable
	}
	return lines.Err()
}

func (l *list) take(text string, number int, found func(entry) error) error {
	e, ok := parseEntry(text)
	if !ok {
		if l.entries == 0 && isTableHeader(text) {
			return fmt.Errorf("line %d: %w", number, errTable)
		}
		l.skipLine(number)
		return nil
	}
	l.entries++
	if l.entries == 1 {
		l.columns = e.columns
	} else if l.columns != e.columns {
		l.columns = 1
	}
	return found(e)
}

func (l *list) skipLine(number int) {
	if l.entries == 0 {
		l.title++
	} else {
		l.skipped++
	}
	if len(l.named) < maxNamed {
		l.named = append(l.named, fmt.Sprint(number))
	}
}

// splitLines is bufio.ScanLines, with a lone CR ending a line too.
func splitLines(data []byte, atEOF bool) (advance int, line []byte, err error) {
	end := bytes.IndexAny(data, "\r\n")
	if end >= 0 && end+1 < len(data) && data[end] == '\r' && data[end+1] != '\n' {
		return end + 1, data[:end], nil
	}
	return bufio.ScanLines(data, atEOF)
}
