package sanitize

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"runtime"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/sourcegraph/conc/stream"

	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/input"
)

const (
	// MaxEntry is the size of the largest entry.
	MaxEntry = 256 << 20
	// batchBytes of entries go to one worker. An entry of hugeEntry is not copied, and is cleaned by itself.
	batchBytes = 128 << 10
	hugeEntry  = 2 << 20
)

var errNotHAR = fault.Errorf("not a HAR file: it has no \"log\" with a list of \"entries\"").
	WithHint("Export one from the network panel of a browser's developer tools")

// Sniff reports whether the first bytes of a file are a HAR's.
func Sniff(head []byte) bool {
	head = bytes.TrimPrefix(bytes.TrimSpace(head), []byte(jsonp))
	d := jsontext.NewDecoder(bytes.NewReader(head), lenient)
	for _, err := d.ReadToken(); err == nil; _, err = d.ReadToken() {
		if p := d.StackPointer(); d.StackDepth() == 2 && (p == "/log/entries" || p == "/log/creator" || p == "/log/pages") {
			return true
		} else if d.StackDepth() == 0 {
			break
		}
	}
	return false
}

// jsonp is the call that some viewers' files are wrapped in.
const jsonp = "onInputData("

// pass is one reading of a HAR, an entry at a time.
type pass struct {
	// entry is called from several goroutines. It returns what to write for the entry, if anything.
	entry func(*node) *node
	// other gets the members of the file and of its log, and returns what to write in their place.
	other func(n *node, inLog bool) []node
	// begin is written at the start of the log.
	begin []node

	in      *input.ItemLimitReader
	d       *jsontext.Decoder
	out     *bufio.Writer
	entries int64
	listed  bool
}

// run reads all of r. Its errors give a position and never quote the file.
func (p *pass) run(ctx context.Context, r io.Reader, w io.Writer) error {
	text := bufio.NewReaderSize(input.Text(r), input.HeadSize)
	start, _ := text.Peek(len(jsonp))
	wrapped := string(start) == jsonp
	if wrapped {
		_, _ = text.Discard(len(jsonp))
	}
	p.in = input.NewItemLimitReader(text, MaxEntry, "an entry", "Export the HAR without its content")
	p.out = bufio.NewWriterSize(w, 64<<10)
	p.d = jsontext.NewDecoder(p.in, lenient)
	err := p.members(ctx, false)
	if err == nil {
		var rest []byte
		rest, err = io.ReadAll(io.LimitReader(io.MultiReader(bytes.NewReader(p.d.UnreadBuffer()), text), 1<<20))
		rest = bytes.Trim(rest, " \t\r\n\x00\x1a")
		if err == nil && len(rest) > 0 && (!wrapped || len(bytes.Trim(rest, ");")) > 0) {
			err = fault.Errorf("more follows the end of the HAR at byte %d", p.d.InputOffset()).
				WithHint("Give one HAR at a time")
		}
	}
	if p.in.Err() != nil {
		return p.in.Err()
	} else if flaw := input.JSONFlaw(err); flaw != "" {
		return fault.Errorf("the HAR %s, after %d whole entries", flaw, p.entries).WithHint("Export it again")
	} else if errors.Is(err, io.EOF) || err == nil && !p.listed {
		return errNotHAR
	} else if err != nil {
		return err
	}
	_ = p.out.WriteByte('\n')
	return p.out.Flush()
}

// members copies the file's own object, or its log.
func (p *pass) members(ctx context.Context, inLog bool) error {
	p.in.Renew()
	if token, err := p.d.ReadToken(); err != nil {
		return err
	} else if token.Kind() != '{' {
		return errNotHAR
	}
	separator := "{"
	begin := func(name string) {
		quoted, _ := jsontext.AppendQuote([]byte(separator), name)
		_, _ = p.out.Write(append(quoted, ':')) // an error stays, and Flush reports it
		separator = ","
	}
	write := func(members []node) {
		for _, n := range members {
			begin(n.name)
			_, _ = p.out.Write(n.appendTo(nil))
		}
	}
	if inLog {
		write(p.begin)
	}
	for p.d.PeekKind() != '}' {
		token, err := p.d.ReadToken()
		if err != nil {
			return err
		}
		switch name := token.String(); {
		case !inLog && name == "log" && !p.listed:
			begin(name)
			err = p.members(ctx, true)
		case inLog && name == "entries" && !p.listed:
			begin(name)
			err = p.list(ctx)
		default:
			var n node
			n, err = p.value()
			if err == nil {
				n.name = name
				write(p.other(&n, inLog))
			}
		}
		if err != nil {
			return err
		}
	}
	_, _ = p.out.WriteString("}")
	_, err := p.d.ReadToken()
	return err
}

func (p *pass) value() (node, error) {
	p.in.Renew()
	text, err := p.d.ReadValue()
	if err != nil {
		return node{}, err
	}
	return parse(text), nil
}

// list copies the entries, one a line, cleaning them on all cores.
func (p *pass) list(ctx context.Context) (err error) {
	if token, err := p.d.ReadToken(); err != nil {
		return err
	} else if token.Kind() != '[' {
		return errNotHAR
	}
	p.listed = true
	var (
		batch    [][]byte
		size     int
		cleanErr error
	)
	workers := stream.New().WithMaxGoroutines(min(runtime.GOMAXPROCS(0), 4))
	flush := func() (written chan struct{}) {
		entries, first := batch, p.entries-int64(len(batch))
		batch, size, written = nil, 0, make(chan struct{})
		workers.Go(func() stream.Callback {
			text := buffers.Get().(*[]byte)
			var err error
			*text, err = p.clean((*text)[:0], entries, first)
			return func() {
				_, _ = p.out.Write(*text)
				buffers.Put(text)
				cleanErr = cmp.Or(cleanErr, err)
				close(written)
			}
		})
		return written
	}
	_, _ = p.out.WriteString("[")
	for p.in.Renew(); err == nil && p.d.PeekKind() != ']'; p.in.Renew() {
		var text []byte
		text, err = p.d.ReadValue()
		if err != nil {
			break
		}
		p.entries++
		if len(text) >= hugeEntry {
			batch = append(batch, text)
			<-flush()
		} else {
			batch, size = append(batch, bytes.Clone(text)), size+len(text)
		}
		if size >= batchBytes {
			flush()
		}
		err = ctx.Err()
	}
	flush()
	workers.Wait()
	err = errors.Join(cleanErr, err)
	if err == nil {
		_, _ = p.out.WriteString("\n]")
		_, err = p.d.ReadToken()
	}
	return err
}

// clean appends the clean entries to out. first is the number of those before them.
func (p *pass) clean(out []byte, entries [][]byte, first int64) ([]byte, error) {
	for i, text := range entries {
		n := parse(text)
		if n.get("request").get("url").kind != '"' {
			return nil, fault.Errorf("entry %d has no request with a url", first+int64(i)+1).
				WithHint("Export the HAR again")
		}
		if cleaned := p.entry(&n); cleaned != nil {
			if first+int64(i) > 0 {
				out = append(out, ',')
			}
			out = cleaned.appendTo(append(out, '\n'))
		}
	}
	return out, nil
}
