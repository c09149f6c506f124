package logs

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"sync"

	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/input"
)

// blockSize keeps a block in the cache of the core that read it.
const blockSize = 256 << 10

// maxDropped is how much of one line is skipped before the input is refused.
const maxDropped = 64 << 20

const hintLongLine = "Check that this is a log, and that its lines were not joined on the way"

// blockReader splits its input into blocks of whole records for the workers. The splits depend on the input alone.
type blockReader struct {
	mu         sync.Mutex
	r          io.Reader
	carry      []byte   // the start of a record that the last block cut
	dropping   int      // how much of a line that is too long has been dropped
	dropped    int64    // lines that were too long
	count      int      // how many blocks have been read
	zeekFields [][]byte // the columns of the last Zeek header that was read
	done       bool
	broken     bool

	live bool  // r is a connection: take what has come, and end with any error
	cut  int64 // records that the connection's end cut short

	allowance *allowance // of a connection
}

// next reads a block into buf's memory, and gives p the last Zeek header, which another worker may have read.
// An empty block is the end.
func (b *blockReader) next(p *parser, buf []byte) ([]byte, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	buf, err := b.read(buf)
	b.count++
	p.zeekFields, p.years.block = b.zeekFields, b.count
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

func (b *blockReader) read(buf []byte) ([]byte, error) {
	buf = append(b.allowance.release(buf), b.carry...)
	b.carry = b.carry[:0]
	for !b.done {
		var err error
		buf, err = b.fill(buf)
		if err != nil || b.done {
			return b.dropUnfinished(buf), err
		}
		if n := wholeRecords(buf); n > 0 {
			b.carry = append(b.carry, buf[n:]...)
			return buf[:n], nil
		}
		if len(buf) > input.MaxLine+maxPrefix || !b.allowance.covers(len(buf)) {
			b.dropped++
			b.dropping, buf = len(buf), b.allowance.release(buf)
		}
	}
	return buf, nil
}

// dropUnfinished drops the record that a connection cut short, whose shortened host can be somebody else's.
func (b *blockReader) dropUnfinished(buf []byte) []byte {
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

func (b *blockReader) fill(buf []byte) ([]byte, error) {
	size := blockSize
	if b.live {
		size = liveBlockSize
	}
	buf = slices.Grow(buf, size)
	fresh := buf[len(buf) : len(buf)+size]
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
		b.dropping += n
		n = copy(fresh, rest)
		if found {
			b.dropping = 0
		} else if b.dropping > maxDropped {
			b.done = true
			return nil, fault.Errorf("a line is %w of %d MiB", input.ErrLimit, maxDropped>>20).WithHint(hintLongLine)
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
	// Counts go stale when a file is edited, so a count is trusted only if it leads to the next
	// count and skips no line that starts with one.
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

// trim drops white space, and a line end that rsyslog has escaped.
func trim(line []byte) []byte {
	line = bytes.TrimSpace(line)
	for hasSuffix(line, "#015") || hasSuffix(line, "#012") || hasSuffix(line, "#000") {
		line = line[:len(line)-4]
	}
	return line
}
