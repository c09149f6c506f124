package fetch

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"hash/crc32"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"pure.example/pure/pkg/record"
)

// MaxDownload is how much of a download a request with WholeBody reads.
const MaxDownload = 256 << 20

const (
	startBytes = 256
	tailBytes  = 2 << 10 // pages carry comments and scripts after their closing tag

	eventStreamType = "text/event-stream"
	eventWait       = time.Second // for a stream's first event
	heldEventWait   = 3 * time.Second
	burstWindow     = 100 * time.Millisecond
)

// Digest returns the checksum that a visit records of a body.
func Digest(data []byte) string { return hex(crc32.Checksum(data, castagnoli())) }

func castagnoli() *crc32.Table { return crc32.MakeTable(crc32.Castagnoli) }

func hex(sum uint32) string { return strconv.FormatUint(uint64(sum), 16) }

// bodyMeter passes a body on, and keeps what record.Content needs of it.
type bodyMeter struct {
	io.Reader
	sum      uint32
	size     int64
	nonZero  bool
	tail     []byte
	lastRead time.Time
}

func (m *bodyMeter) Read(p []byte) (int, error) {
	n, err := m.Reader.Read(p)
	if n > 0 {
		data := p[:n]
		m.sum, m.size, m.lastRead = crc32.Update(m.sum, castagnoli(), data), m.size+int64(n), time.Now()
		m.nonZero = m.nonZero || bytes.Count(data, []byte{0}) < n
		data = data[max(0, n-tailBytes):]
		m.tail = append(m.tail[max(0, len(m.tail)+len(data)-tailBytes):], data...)
	}
	return n, err
}

func (m *bodyMeter) facts(p page) *record.Content {
	b := &record.Content{Digest: hex(m.sum), Zeros: m.size > 0 && !m.nonZero}
	b.Ranges = strings.EqualFold(p.header.Get("Accept-Ranges"), "bytes")
	if len(p.body) > startBytes {
		b.Start = Digest(p.body[:startBytes])
	}
	// A proxy that recodes a body marks its ETag as weak.
	if version := cmp.Or(strings.TrimPrefix(p.header.Get("Etag"), "W/"), p.header.Get("Last-Modified")); version != "" {
		b.Version = Digest([]byte(version))
	}
	switch end := bytes.TrimSpace(m.tail); {
	case p.truncated:
		b.Length, _ = strconv.ParseInt(p.header.Get("Content-Length"), 10, 64)
	case IsHTML(p.mediaType):
		b.Closed = bytes.Contains(end, []byte("</html")) || bytes.Contains(end, []byte("</HTML"))
	case strings.HasSuffix(p.mediaType, "json"):
		b.Closed = bytes.HasSuffix(end, []byte("}")) || bytes.HasSuffix(end, []byte("]"))
	case strings.HasSuffix(p.mediaType, "xml"):
		b.Closed = bytes.HasSuffix(end, []byte(">"))
	}
	return b
}

// bodyLimit returns how much of a body to read. A visit reads as far as its baseline did, so that
// their digests are of the same bytes.
func (req Request) bodyLimit(mediaType string) int64 {
	switch base := req.Baseline; {
	case IsHTML(mediaType):
		return maxBody
	case req.WholeBody && (base == nil || !base.Truncated):
		return MaxDownload
	case base != nil:
		return min(max(base.Size, maxBody), MaxDownload)
	}
	return maxBody
}

// readBody reads the answer to a GET. deadline ends ctx when it fires.
func (c *Client) readBody(
	ctx context.Context, req Request, response *http.Response, deadline *time.Timer,
) (page, error) {
	mediaType := mediaTypeOf(response.Header)
	if mediaType == eventStreamType && response.StatusCode == http.StatusOK {
		return c.readEvents(ctx, req, response, deadline)
	}
	p, err := readPage(response.Header, response.Body, req.bodyLimit(mediaType))
	if err == nil {
		return p, nil
	}
	timedOut := errors.Is(context.Cause(ctx), context.DeadlineExceeded)
	if !timedOut || !p.download() || time.Since(p.lastRead) > c.Path.Timeout()/4 {
		return p, classifyError(ctx, err, record.PhaseBody)
	}
	if p.size >= maxBody && req.Baseline == nil { // the time limit of a whole download
		p.truncated = true
		p.facts.Length = max(response.ContentLength, 0)
		return p, nil
	}
	return p, fail(record.KindTimeout, record.PhaseBody, record.DetailStillArriving)
}

func (p page) download() bool { return !IsHTML(p.mediaType) && p.size > maxKeptData }

// readEvents reads the first events of a stream that may never end.
func (c *Client) readEvents(
	ctx context.Context, req Request, response *http.Response, deadline *time.Timer,
) (page, error) {
	p := page{header: response.Header, mediaType: eventStreamType, stream: new(record.EventStream)}
	wait := eventWait
	if req.Baseline != nil && req.Baseline.Stream != nil && req.Baseline.Stream.Burst > 0 {
		wait = heldEventWait
	}
	deadline.Reset(min(wait, c.Path.Timeout()))
	start := time.Now()
	_, err := io.ReadFull(response.Body, make([]byte, 1))
	if err == nil {
		p.stream.WaitMS = ms(time.Since(start))
		deadline.Reset(burstWindow)
		p.size, err = io.CopyN(io.Discard, response.Body, maxBody-1)
		p.size++
	}
	p.stream.Burst = p.size
	p.truncated = err == nil || errors.Is(context.Cause(ctx), context.DeadlineExceeded)
	p.stream.Open = p.truncated
	if p.truncated || errors.Is(err, io.EOF) {
		return p, nil
	}
	return p, classifyError(ctx, err, record.PhaseBody)
}
