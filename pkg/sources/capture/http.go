package capture

import (
	"bytes"
	"strconv"
)

const maxMethod = 20

// methodLength returns how many bytes at the start of b could be a method.
func methodLength(b []byte) int {
	n := 0
	for n < len(b) && n < maxMethod && (b[n]-'A' < 26 || n > 0 && (b[n] == '-' || b[n] == '_')) {
		n++
	}
	return n
}

func startsRequest(b []byte) bool {
	n := methodLength(b)
	if n < 3 || len(b) < n+2 || b[n] != ' ' {
		return false
	}
	target := b[n+1:]
	return target[0] == '/' || target[0] == '*' || string(b[:n]) == "CONNECT" ||
		equalFold(target[:min(4, len(target))], "http")
}

// cutLine returns the first line of b, if it is whole, and what follows it.
func cutLine(b []byte) (line, rest []byte, whole bool) {
	i := bytes.IndexByte(b, '\n')
	if i < 0 {
		return nil, b, false
	}
	return bytes.TrimSuffix(b[:i], []byte("\r")), b[i+1:], true
}

// head is the start of an HTTP/1 request, as far as its lines are whole.
type head struct {
	request
	size    int // 0 until it has ended
	body    uint64
	chunked bool
}

// parseHead reports false if b cannot begin a request.
func parseHead(b []byte) (h head, ok bool) {
	n := methodLength(b)
	if n == len(b) {
		return h, true
	} else if n < 3 || b[n] != ' ' {
		return h, false
	}
	line, rest, whole := cutLine(b)
	if !whole {
		return h, true
	}
	end := bytes.LastIndexByte(line, ' ')
	if end <= n+1 || len(line)-end != len(" HTTP/1.1") || !hasPrefix(line[end:], " HTTP/1.") {
		return h, false
	}
	h.method, h.target = line[:n], bytes.Trim(line[n:end], " ")
	for {
		line, rest, whole = cutLine(rest)
		if !whole {
			return h, true
		} else if len(line) == 0 {
			h.size = len(b) - len(rest)
			return h, true
		}
		switch name, value, _ := bytes.Cut(line, []byte(":")); {
		case equalFold(name, "host") && h.host == nil:
			h.host = bytes.TrimSpace(value)
		case equalFold(name, "content-length"):
			h.body, _ = strconv.ParseUint(string(bytes.TrimSpace(value)), 10, 64)
		case equalFold(name, "transfer-encoding"):
			h.chunked = equalFold(bytes.TrimSpace(value[bytes.LastIndexByte(value, ',')+1:]), "chunked")
		}
	}
}

// request reads an HTTP/1 request, or the preface of HTTP/2.
func (d *decoder) request(f *flow, e *endpoints, b []byte) int {
	if n := min(len(b), len(h2Preface)); string(b[:n]) == h2Preface[:n] {
		if n < len(h2Preface) {
			return 0
		}
		f.state, f.sentRequest = inH2, true
		d.flows.streamOf(f, e).h2 = newH2C()
		return n
	}
	h, ok := parseHead(b)
	if !ok {
		d.otherProtocol(f, b)
	}
	if h.size == 0 {
		return 0
	}
	d.emitRequest(f, e, &h.request)
	if h.chunked {
		f.state = atChunk
		return h.size
	}
	return h.size + int(min(h.body, maxSkip))
}

// cutRequest gives the URL of a request that never ended, if its target and host are whole.
func (d *decoder) cutRequest(f *flow, e *endpoints, b []byte) {
	if h, _ := parseHead(b); len(h.target) > 0 && (h.host != nil || h.target[0] != '/') {
		d.emitRequest(f, e, &h.request)
	} else {
		d.counts[cutRequests]++
	}
}

// chunk reads a line of a chunked body, and passes over the chunk that it announces.
func (d *decoder) chunk(f *flow, b []byte) int {
	line, rest, whole := cutLine(b)
	n := len(b) - len(rest)
	switch {
	case !whole, len(line) == 0 && f.state == atChunk: // the end of the chunk before
	case len(line) == 0:
		f.state = atMessage
	case f.state == atChunk:
		digits, _, _ := bytes.Cut(line, []byte(";"))
		size, err := strconv.ParseUint(string(bytes.TrimSpace(digits)), 16, 64)
		if err != nil {
			d.counts[badRequests]++
			f.state = seeking
		} else if size == 0 {
			f.state = inTrailer
		} else {
			n += int(min(size, maxSkip))
		}
	}
	return n
}
