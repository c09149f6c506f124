package redact

import (
	"bytes"
	"io"
	"strings"
	"sync"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
)

// MaxUnpacked is how far a compressed value is unpacked. One that is larger counts as a credential.
const MaxUnpacked = 8 << 20

// inBase64 blanks a whole run of base64 if anything inside is sensitive.
func (m Masker) inBase64(found []Match, s string, depth int) []Match {
	// A run that is long enough holds one of every minBase64 bytes, so most text is stepped over.
	for at := minBase64 - 1; at < len(s); at += minBase64 {
		if !isBase64(s[at]) {
			continue
		}
		start, end := spanBack(s, at, isBase64), span(s, at, isBase64)
		at = end
		if end-start < minBase64 {
			continue
		}
		found = m.inRun(found, s, start, end, depth)
		// A path's slashes belong to no encoding.
		for from := start; end-start < 4096 && from < end; from++ {
			to := end
			if n := strings.IndexByte(s[from:end], '/'); n >= 0 {
				to = from + n
			}
			if to-from >= minBase64 && to-from < end-start {
				found = m.inRun(found, s, from, to, depth)
			}
			from = to
		}
	}
	// A Basic login can be shorter.
	for _, mark := range [...]string{"ic ", "IC "} {
		for at := 0; ; {
			n := strings.Index(s[at:], mark)
			if n < 0 {
				break
			}
			at += n + len(mark)
			if end := span(s[:min(len(s), at+minBase64)], at, isBase64); end-at >= 4 && end-at < minBase64 {
				found = m.inRun(found, s, at, end, depth)
			}
		}
	}
	return found
}

func (m Masker) inRun(found []Match, s string, start, end, depth int) []Match {
	run := s[start:end]
	var kind Kind
	text, ok := DecodeBase64(run)
	if start >= 6 && strings.EqualFold(s[start-6:start], "basic ") {
		if login, _ := alphabetOf(run).DecodeString(run); isText(login) && bytes.IndexByte(login, ':') > 0 {
			_, password, _ := strings.Cut(string(login), ":")
			m.Learn.Add("password", password, Credential)
			m.Learn.Add("", run, Credential)
			kind = Credential
		}
	}
	// Raw DEFLATE has no magic number, so it is tried only where SAML puts it: as a value.
	if !ok && len(run) >= 24 &&
		(strings.HasPrefix(run, "H4sI") || strings.HasPrefix(run, "eJ") || strings.HasPrefix(run, "eN") ||
			!m.Code && len(run) < 16<<10 && (start == 0 || s[start-1] == '=')) {
		packed, _ := alphabetOf(run).DecodeString(run)
		plain, whole := Unpack(packed)
		text, ok = string(plain), len(plain) > 0 && isText(plain)
		if !whole {
			kind = Credential
		}
	}
	if ok {
		m.Code = false
		for _, inner := range m.find(text, depth+1) {
			kind |= inner.Kind
		}
		if strings.Contains(text, "urn:oasis:names:tc:SAML") || strings.Contains(text, "<saml") {
			kind |= Credential
		}
	}
	if kind == 0 {
		return found
	}
	return append(found, Match{start, span(s, end, func(c byte) bool { return c == '=' }), kind})
}

var inflaters = sync.Pool{New: func() any { return flate.NewReader(nil) }}

// Unpack returns what gzip, zlib or raw DEFLATE data holds, or nothing for other data. whole is
// false if that is more than MaxUnpacked.
func Unpack(packed []byte) (plain []byte, whole bool) {
	var r io.Reader
	var err error
	switch from := bytes.NewReader(packed); {
	case bytes.HasPrefix(packed, []byte("\x1f\x8b")):
		r, err = gzip.NewReader(from)
	case len(packed) > 2 && packed[0] == 0x78 && (0x7800+int(packed[1]))%31 == 0:
		r, err = zlib.NewReader(from)
	default:
		r = inflaters.Get().(io.Reader)
		defer inflaters.Put(r)
		err = r.(flate.Resetter).Reset(from, nil)
	}
	if err == nil {
		plain, err = io.ReadAll(io.LimitReader(r, MaxUnpacked+1))
	}
	if err != nil {
		return nil, true
	}
	return plain, len(plain) <= MaxUnpacked
}
