package capture

import "golang.org/x/net/http2/hpack"

const h2Preface = "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"

// The sizes of an HPACK table: as it starts, and the most that a client may raise it to.
const (
	usualTable = 4 << 10
	maxTable   = 64 << 10
)

// h2c is a cleartext HTTP/2 connection.
type h2c struct {
	decoder *hpack.Decoder
	block   []byte // the frames of an unfinished header block
	table   int
	request request
}

func newH2C() *h2c {
	c := &h2c{table: usualTable}
	c.decoder = hpack.NewDecoder(usualTable, c.field)
	c.decoder.SetAllowedMaxDynamicTableSize(maxTable)
	c.decoder.SetMaxStringLength(maxMessage)
	return c
}

func (c *h2c) size() int { return 2*c.table + cap(c.block) }

func (c *h2c) field(h hpack.HeaderField) {
	var part *[]byte
	switch r := &c.request; h.Name {
	case ":method":
		part = &r.method
	case ":scheme":
		part = &r.scheme
	case ":path":
		part = &r.target
	case ":authority", "host":
		part = &r.host
	}
	if part != nil && *part == nil {
		*part = []byte(h.Value)
	}
}

// h2Frame reads a frame of headers, and passes over any other.
func (d *decoder) h2Frame(f *flow, e *endpoints, b []byte) int {
	const headers, continuation, endHeaders = 1, 9, 0x04
	if len(b) < 9 {
		return 0
	}
	size, frameType, flags := 9+int(be32(b)>>8), b[3], b[4]
	if frameType != headers && frameType != continuation {
		return size
	} else if len(b) < size {
		return 0
	}
	c, part, ok := f.stream.h2, b[9:size], true
	if frameType == headers {
		part, ok = headerBlock(part, flags)
	}
	c.block = append(c.block, part...)
	ok = ok && len(c.block) <= maxMessage
	if ok && flags&endHeaders != 0 {
		ok = c.decode()
		if ok && c.request.method != nil { // trailers have none
			if string(c.request.method) == "CONNECT" && c.request.target == nil {
				c.request.target = c.request.host
			}
			d.emitRequest(f, e, &c.request)
			f.tunnelPort = 0 // a tunnel is one stream's, not the connection's
		}
		c.request = request{}
	}
	if !ok { // later headers would refer to a table that is now unknown
		d.counts[lostH2]++
		f.state = done
	}
	return size
}

// headerBlock drops the padding and the priority of a HEADERS frame.
func headerBlock(b []byte, flags byte) (block []byte, ok bool) {
	const hasPadding, hasPriority = 0x08, 0x20
	start, end := 0, len(b)
	if flags&hasPadding != 0 && len(b) > 0 {
		start, end = 1, end-int(b[0])
	}
	if flags&hasPriority != 0 {
		start += 5
	}
	if start > end {
		return nil, false
	}
	return b[start:end], true
}

func (c *h2c) decode() (ok bool) {
	if len(c.block) > 0 && c.block[0]&0xe0 == 0x20 { // it resizes the table
		c.table = maxTable
	}
	_, err := c.decoder.Write(c.block)
	c.block = nil
	return err == nil && c.decoder.Close() == nil
}
