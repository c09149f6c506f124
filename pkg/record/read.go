package record

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"time"

	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/input"
)

// MaxLine is the length of the longest record, in bytes.
const MaxLine = 4 << 20

const batchBytes = 128 << 10

var errTraffic = fault.Errorf("its lines repeat like a log's, so this is traffic and not a typed list").
	WithHint(
		"Traffic goes to `pure discover`, which applies the privacy rules. If the list is your own, " +
			"pass it through `sort -u`",
	)

// Reader decodes lines of records, bare URLs and host names.
type Reader struct {
	Now time.Time // the as_of of a bare line

	// Check, if set, may change or refuse each record. It is called from several goroutines.
	Check func(*Record) error

	digestCheck digestCheck
	trusted     bool     // the lines are our own
	brief       []string // the members that StoredBriefly keeps
}

// Read returns the records of r, for a caller that needs no more of a Reader.
func Read(ctx context.Context, r io.Reader, now time.Time) Stream {
	return (&Reader{Now: now}).Read(ctx, r)
}

// batch is a run of whole lines, decoded on a goroutine of its own.
type batch struct {
	text    []byte
	first   int // the number of its first line
	records []*Record
	lines   [][]byte
	numbers []int
	err     error
	done    chan struct{}
}

// Read returns the records of r in order. Blank lines and lines that start with # are passed over.
func (rd *Reader) Read(ctx context.Context, r io.Reader) Stream {
	return func(yield func(*Record, error) bool) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		batches := make(chan *batch, runtime.GOMAXPROCS(0))
		go rd.split(ctx, r, batches)
		var bare input.Repeats
		for {
			var b *batch
			select {
			case b = <-batches:
			case <-ctx.Done():
			}
			if ctx.Err() != nil {
				yield(nil, context.Cause(ctx))
				return
			}
			if b == nil {
				if bare.LikeTraffic() && bare.HasRare() {
					yield(nil, errTraffic)
				}
				return
			}
			<-b.done
			for i, rec := range b.records {
				if b.lines[i][0] != '{' {
					bare.Add(rec.URL)
				}
				if err := rd.checkDigest(rec, b.lines[i]); err != nil {
					yield(nil, fmt.Errorf("line %d: %w", b.numbers[i], err))
					return
				}
				if !yield(rec, nil) {
					return
				}
			}
			if b.err != nil {
				yield(nil, b.err)
				return
			}
		}
	}
}

func (rd *Reader) checkDigest(r *Record, line []byte) error {
	if rd.trusted {
		return nil
	}
	return rd.digestCheck.add(r, line)
}

func (rd *Reader) split(ctx context.Context, r io.Reader, batches chan<- *batch) {
	defer close(batches)
	lines := bufio.NewScanner(r)
	lines.Buffer(make([]byte, 64<<10), MaxLine)
	for number, more := 1, true; more; {
		b := &batch{text: make([]byte, 0, batchBytes+batchBytes/8), first: number, done: make(chan struct{})}
		for len(b.text) < batchBytes {
			more = lines.Scan()
			if !more {
				break
			}
			b.text = append(append(b.text, lines.Bytes()...), '\n')
			number++
		}
		b.err = lines.Err()
		if errors.Is(b.err, bufio.ErrTooLong) {
			b.err = fault.Errorf("line %d: longer than the %d MiB that a record may have", number, MaxLine>>20).
				WithHint("Logs, captures and HAR files go to `pure discover`")
		}
		go rd.decode(b)
		select {
		case batches <- b:
		case <-ctx.Done():
			return
		}
	}
}

func (rd *Reader) decode(b *batch) {
	defer close(b.done)
	number := b.first - 1
	for line := range bytes.Lines(b.text) {
		number++
		line = bytes.TrimSpace(line)
		if len(line) == 0 || line[0] == '#' {
			continue
		}
		var r *Record
		var err error
		switch {
		case rd.brief != nil:
			r, err = decodeStored(briefLine(line, rd.brief))
		case rd.trusted:
			r, err = decodeStored(line)
		default:
			line = asEncoded(line)
			r, err = decode(line)
			if err == nil {
				err = r.complete(rd.Now)
			}
		}
		if err == nil && rd.Check != nil {
			err = rd.Check(r)
		}
		if err != nil {
			b.err = fmt.Errorf("line %d: %w", number, err)
			return
		}
		b.records, b.lines, b.numbers = append(b.records, r), append(b.lines, line), append(b.numbers, number)
	}
}
