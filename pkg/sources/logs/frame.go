package logs

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"pure.example/pure/pkg/input"
)

// blockSize keeps a block in the cache of the core that read it.
const blockSize = 256 << 10

// maxDropped is how much of one line is passed over before the input is taken for no log at all.
const maxDropped = 64 << 20

const remedyLong = "Check that this is a log, and that its lines were not joined on the way"

// blocks deals out its input in runs of whole records. Where it cuts depends on the input alone.
type blocks struct {
	mu         sync.Mutex
	r          io.Reader
	carry      []byte // the start of a record that the last block cut
	dropping   int    // how much of a line that is too long has been dropped
	dropped    int64
	dealt      int
	zeekFields [][]byte // of the last header dealt out
	done       bool
	broken     bool

	live bool  // r is a connection: take what has come, and end with any error
	cut  int64 // records that the connection's end cut short
}

// next reads a block into buf's memory, and tells p of a header in the blocks that others got.
// An empty block is the end.
func (b *blocks) next(p *parser, buf []byte) ([]byte, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	buf, err := b.read(buf)
	b.dealt++
	p.zeekFields, p.years.block = b.zeekFields, b.dealt
	for rest := buf; ; {
		at := bytes.Index(rest, []byte(zeekHeader))
		if at < 0 {
			return buf, err
		}
		end := find(rest, at, '\n')
		if (at == 0 || rest[at-1] == '\n') && end > at+len(zeekHeader) {
			b.zeekFields = zeekFields(rest[at:end])
		}
		rest = rest[end:]
	}
}

func (b *blocks) read(buf []byte) ([]byte, error) {
	buf = append(buf[:0], b.carry...)
	b.carry = b.carry[:0]
	for !b.done {
		var err error
		if buf, err = b.fill(buf); err != nil || b.done {
			return b.last(buf), err
		}
		if n := wholeRecords(buf); n > 0 {
			b.carry = append(b.carry, buf[n:]...)
			return buf[:n], nil
		}
		if len(buf) > input.MaxLine+maxPrefix {
			b.dropped++
			b.dropping, buf = len(buf), buf[:0]
		}
	}
	return buf, nil
}

// last drops the record that a connection left unfinished: a shortened host can be somebody else's.
func (b *blocks) last(buf []byte) []byte {
	if !b.live {
		return buf
	}
	rest := buf
	for len(rest) > 0 {
		count, prefix := octetCount(rest)
		_, after, _ := nextRecord(rest, true)
		if len(after) == 0 && (prefix > 0 && len(rest) < prefix+count || prefix == 0 && b.broken && !hasSuffix(rest, "\n")) {
			b.cut++
			break
		}
		rest = after
	}
	return buf[:len(buf)-len(rest)]
}

func (b *blocks) fill(buf []byte) ([]byte, error) {
	buf = slices.Grow(buf, blockSize)
	fresh := buf[len(buf) : len(buf)+blockSize]
	// Not io.ReadFull, whose error for a short last block is also that of a broken stream.
	var n int
	var err error
	for n < len(fresh) && err == nil && (n == 0 || !b.live) {
		var got int
		got, err = b.r.Read(fresh[n:])
		n += got
	}
	b.done, b.broken = err != nil, err != nil && !errors.Is(err, io.EOF)
	if b.broken && !b.live {
		return nil, err
	}
	unifyDelimiters(fresh[:n])
	if b.dropping > 0 {
		_, rest, found := bytes.Cut(fresh[:n], []byte{'\n'})
		if b.dropping, n = b.dropping+n, copy(fresh, rest); found {
			b.dropping = 0
		} else if b.dropping > maxDropped {
			b.done = true
			return nil, fmt.Errorf("a line is %w of %d MiB\n%s", input.ErrLimit, maxDropped>>20, remedyLong)
		}
	}
	return buf[:len(buf)+n], nil
}

// unifyDelimiters turns NUL, and CR where there is no LF, into LF.
func unifyDelimiters(b []byte) {
	for _, delimiter := range [...]byte{0, '\r'} {
		for i := bytes.IndexByte(b, delimiter); i >= 0 && i < len(b); i++ {
			if b[i] == delimiter {
				b[i] = '\n'
			}
		}
		if bytes.IndexByte(b, '\n') >= 0 {
			return
		}
	}
}

// wholeRecords returns how much of buf, which more input follows, is whole records.
func wholeRecords(buf []byte) int {
	if _, prefix := octetCount(buf); prefix == 0 {
		return bytes.LastIndexByte(buf, '\n') + 1
	}
	for rest := buf; ; {
		_, after, whole := nextRecord(rest, false)
		if !whole {
			return len(buf) - len(rest)
		}
		rest = after
	}
}

// nextRecord cuts the first record from buf. Unless buf is final, the record may not be whole yet.
func nextRecord(buf []byte, final bool) (line, rest []byte, whole bool) {
	count, prefix := octetCount(buf)
	buf = buf[prefix:]
	if prefix > 0 && !final && len(buf) < count+maxPrefix {
		return nil, nil, false
	}
	// Counts go stale when a file is edited, so one holds only if it leads to the next count, and
	// passes no line that starts with one.
	if prefix > 0 && count <= len(buf) && (count == len(buf) || counted(buf[count:])) {
		if end := bytes.IndexByte(buf[:count], '\n'); end < 0 || !counted(buf[end+1:]) {
			return trim(buf[:count]), buf[count:], true
		}
	}
	if end := bytes.IndexByte(buf, '\n'); end >= 0 {
		return trim(buf[:end]), buf[end+1:], true
	}
	return trim(buf), nil, final
}

// maxPrefix is the length of the longest "COUNT <PRI>".
const maxPrefix = len("999999 <191>")

// octetCount reads the RFC 6587 prefix at the start of buf, and returns its length too, or 0.
func octetCount(buf []byte) (count, prefix int) {
	n := digits(buf)
	if n == 0 || n > 6 || !hasPrefix(buf[n:], " <") {
		return 0, 0
	}
	if pri := digits(buf[n+2:]); pri == 0 || pri > 3 || !hasPrefix(buf[n+2+pri:], ">") {
		return 0, 0
	}
	return int(number(buf[:n])), n + 1
}

func counted(buf []byte) bool {
	_, prefix := octetCount(buf)
	return prefix > 0
}

// trim drops white space, and a line end that rsyslog has spelt out.
func trim(line []byte) []byte {
	line = bytes.TrimSpace(line)
	for hasSuffix(line, "#015") || hasSuffix(line, "#012") || hasSuffix(line, "#000") {
		line = line[:len(line)-4]
	}
	return line
}
