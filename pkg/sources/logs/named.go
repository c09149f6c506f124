package logs

import (
	"bytes"
	"errors"
	"strconv"

	"pure.example/pure/pkg/input"
	"pure.example/pure/pkg/normalize"
	"pure.example/pure/pkg/sources"
)

// namedField is one field of a record, in any syntax. It is cut if the line may have ended inside it.
type namedField struct {
	key, value []byte
	cut        bool
}

// namedFields holds the fields of one record, in its order.
type namedFields []namedField

// maxFields and maxKey bound the memory that one record's fields take.
const (
	maxFields = 2048
	maxKey    = 256
)

func (fs *namedFields) add(key, value []byte, whole bool) {
	if len(*fs) < maxFields && len(key) <= maxKey {
		*fs = append(*fs, namedField{key, value, !whole})
	}
}

// whole returns the first value of a key, or nil if it is cut. Only the first counts, since text that a
// client chose comes late and could imitate a key.
func (fs namedFields) whole(key string) []byte {
	for i := range fs {
		if f := &fs[i]; len(f.key) == len(key) && bytes.EqualFold(f.key, []byte(key)) {
			if f.cut {
				return nil
			}
			return f.value
		}
	}
	return nil
}

// values holds the best value of each field of one record or row. Every syntax with names ends up here.
type values struct {
	text   [fieldKinds][]byte
	rank   [fieldKinds]int16
	hasURL bool // the record has a place for a URL, though it may be empty
}

// take offers a value to its field. Every verdict and category counts, since a custom one may hide the vendor's.
func (p *parser) take(m meaning, value []byte, cut bool, v *Vendor) (taken bool) {
	vs := &p.values
	vs.hasURL = vs.hasURL || m.field == fieldURL
	switch {
	case isPlaceholder(value) && (m.field != fieldQueryType || len(value) == 0):
		return false
	case cut && m.field != fieldURL && m.field != fieldPath && m.field != fieldQuery && m.field != fieldRaw:
		return false
	case m.field == fieldAction:
		p.addVerdict(v.actionOf(value), value)
	case m.field == fieldStatus:
		if isDigit(value[0]) || hasPrefix(value, "TCP_") && !contains(value, "DENIED") {
			return false
		}
		p.addVerdict(v.actionOf(value), value)
	case m.field == fieldCategory:
		if contains(value, "://") { // CEF's requestContext is a category or a referer
			return false
		}
		p.addCategory(value)
	}
	if vs.text[m.field] != nil && vs.rank[m.field] <= m.rank {
		return false
	}
	vs.text[m.field], vs.rank[m.field] = value, m.rank
	if m.field == fieldURL || m.field == fieldPath || m.field == fieldQuery {
		p.urlCut = p.urlCut || cut
	}
	return true
}

// keyMemo remembers the key that the last record had at some place. A device writes its keys in one
// order, so most keys need no folding and no look-up.
type keyMemo struct {
	key     []byte
	vendor  *Vendor
	meaning meaning
}

// takeFields fills p.values from p.fields, and returns the key that gave each value.
func (p *parser) takeFields(v *Vendor) (keys [fieldKinds]uint16) {
	p.values = values{}
	for i := range p.fields {
		f, memo := &p.fields[i], &p.memos[i%len(p.memos)]
		if memo.vendor != v || !bytes.Equal(memo.key, f.key) {
			memo.key, memo.vendor, memo.meaning = append(memo.key[:0], f.key...), v, v.names.of(f.key)
		}
		taken := memo.meaning.field != fieldNone && p.take(memo.meaning, f.value, f.cut, v)
		if taken {
			keys[memo.meaning.field] = uint16(i)
		}
	}
	return keys
}

// fillEvent makes the event from p.values, all but its time.
func (p *parser) fillEvent() {
	text := &p.values.text
	p.user, p.address = bareAddress(text[fieldUser]), bareAddress(text[fieldAddress])
	p.port, p.method, p.category = portOf(text[fieldPort]), text[fieldMethod], text[fieldCategory]
	p.scheme = schemeOf(text[fieldProtocol])
	if port := portOf(text[fieldSitePort]); number(port) > 0 {
		p.hostPort = port
	}
	p.threat = p.threat || isThreatName(text[fieldThreat])
	if hits := text[fieldHits]; hits != nil {
		p.hits = p.hitsOf(hits)
	}
	if text[fieldAction] != nil && bytes.Equal(p.strangeVerdict, text[fieldStatus]) {
		p.strangeVerdict = nil // beside a verdict, a status is about something else
	}
	p.fillHandshake()
	p.fillSite()
	isAbsent := isNXDomain(text[fieldResponseCode]) && p.action != sources.ActionBlocked && !p.threat
	switch {
	case isAbsent && p.url == nil:
		p.host = nil
	case p.url == nil && (text[fieldQueryType] != nil || p.host == nil && text[fieldQuestion] != nil):
		name := p.host
		if text[fieldQuestion] != nil {
			name = p.plainName(text[fieldQuestion])
		}
		p.scheme = ""
		p.lookup(name, queryTypeOf(text[fieldQueryType]), nil)
	case p.url == nil && p.host == nil && text[fieldServerName] != nil:
		p.host, p.scheme = text[fieldServerName], schemeHTTPS
		p.discountAllow()
	}
	if !contains(p.url, ".") && !contains(p.url, "://") && !contains(p.host, ".") && !hasPrefix(p.host, "[") {
		p.url, p.host = nil, nil
	}
}

// fillSite sets the event's URL and host from whichever parts the record has.
func (p *parser) fillSite() {
	text := &p.values.text
	p.url, p.host = text[fieldURL], text[fieldHost]
	// In PAN-OS's other records the URL's column holds a file name.
	if subtype := text[fieldSubtype]; subtype != nil && !bytes.EqualFold(subtype, []byte("url")) {
		p.url, p.host = nil, nil
		return
	}
	path := text[fieldPath]
	if hasPrefix(p.url, "/") {
		p.url, path = nil, p.url
	} else if p.host != nil && !bytes.ContainsAny(p.url, "./:") { // a "resource" or a "request" that is no URL
		p.url = nil
	}
	if vague := text[fieldVagueHost]; p.host == nil && (path != nil || !p.values.hasURL && !isAddress(vague)) {
		p.host = vague
	}
	if p.host == nil && path != nil {
		p.host = text[fieldServerName]
	}
	if p.url == nil && contains(p.host, "/") {
		p.url, p.host = p.host, nil
	}
	// A chosen column may hold only the host, and leave the path to another.
	if p.url != nil && text[fieldPath] != nil && !contains(p.url, "/") {
		p.url, p.host = nil, p.url
	}
	if p.url != nil || !hasPrefix(path, "/") && !contains(path, "://") {
		return
	}
	p.url = path
	if query := bytes.TrimPrefix(text[fieldQuery], []byte("?")); len(query) > 0 && !contains(path, "?") {
		start := len(p.arena)
		p.arena = append(append(append(p.arena, path...), '?'), query...)
		p.url = p.arena[start:]
	}
}

// portOf reads a port that a spreadsheet has written as 8081.0 or 8,081, or a console as 8081/tcp.
func portOf(text []byte) []byte {
	if digits(text) == len(text) {
		return text
	}
	n, ok := input.WholeNumber(string(text[:find(text, 0, '/')]))
	if !ok {
		return text[:digits(text)]
	}
	return strconv.AppendInt(nil, n, 10)
}

func (p *parser) hitsOf(text []byte) int64 {
	if n := number(text); n > 0 {
		return n
	}
	n, ok := input.WholeNumber(string(text))
	if !ok {
		p.uncounted++
		return 0
	}
	return n
}

// isAddress reports whether b is an IP address, with or without a port.
func isAddress(b []byte) bool {
	if len(b) == 0 || !isDigit(b[0]) && !contains(b, ":") {
		return false
	}
	return normalize.IsIP(string(bytes.Trim(bareAddress(b), "[]")))
}

// bareAddress drops the port and the interface from an address, so that a client's connections count as one.
func bareAddress(b []byte) []byte {
	if hasPrefix(b, "[") {
		return withoutPort(b)
	}
	end, dots := 0, 0
	for ; end < len(b) && (isDigit(b[end]) || b[end] == '.'); end++ {
		if b[end] == '.' {
			dots++
		}
	}
	if dots == 3 && end < len(b) && (b[end] == ':' || b[end] == '#') {
		return b[:end]
	}
	return b
}

func isThreatName(name []byte) bool {
	var w word
	switch string(w.lower(name)) {
	case "", "0", "no", "false", "clean", "clean transaction":
		return false
	}
	return true
}

func isNXDomain(code []byte) bool {
	return string(code) == "3" || bytes.EqualFold(code, []byte("NXDOMAIN"))
}

// queryTypeOf reads "A", "a", "1" or "1 (A)". A question without a type is taken for a browser's.
func queryTypeOf(text []byte) []byte {
	var w word
	text = bytes.TrimSuffix(text, []byte(")"))
	switch string(w.lower(text[wordBefore(text, len(text)):])) {
	case "", "a", "aaaa", "https", "1", "28", "65", "type65":
		return []byte("A")
	}
	return text
}

// plainName turns Windows' "(3)www(4)test(0)" into www.test.
func (p *parser) plainName(name []byte) []byte {
	if !hasPrefix(name, "(") {
		return name
	} else if !hasSuffix(name, "(0)") {
		return nil
	}
	start := len(p.arena)
	for part := range bytes.SplitSeq(name[1:], []byte("(")) {
		if _, label, _ := bytes.Cut(part, []byte(")")); len(label) > 0 {
			p.arena = append(append(p.arena, label...), '.')
		}
	}
	return p.arena[start:]
}

// dateText returns the record's date and time as one text.
func (p *parser) dateText() []byte {
	date, clock := p.values.text[fieldDate], p.values.text[fieldTime]
	// A time that is long, or is a number, holds its own date.
	if date == nil || len(clock) > len("10:15:00.000 PM") || !contains(clock, ":") && len(clock) > 0 {
		return clock
	} else if clock == nil {
		return date
	}
	start := len(p.arena)
	p.arena = append(append(append(p.arena, date...), ' '), clock...)
	return p.arena[start:]
}

// fillTime sets the event's time from p.values, if it names a site.
func (p *parser) fillTime() error {
	text := p.dateText()
	if len(text) == 0 || len(p.url)+len(p.host) == 0 {
		return nil
	}
	p.at = plainTime(text)
	if p.at == 0 {
		var err error
		p.at, err = p.spelledTime(text)
		if errors.Is(err, errNoDate) {
			p.at = p.timeIn(text)
		}
		if p.at == 0 {
			return err
		}
	}
	p.at -= zone(p.values.text[fieldZone])
	return nil
}

// plainTime reads a Unix time or ISO 8601 without an allocation. It returns 0 for any other spelling.
func plainTime(b []byte) int64 {
	if n := digits(b); n >= 10 && n%3 == 1 && (n == len(b) || b[n] == '.') {
		return epoch(b)
	}
	if len(b) < len("2006-01-02 15:04:05") || bytes.ContainsAny(b[19:], " MmUuGg") {
		return 0
	}
	clock, ok := clockTime(b[11:])
	if date := numericDate(b[:10]); ok && date != 0 {
		return date + clock - zone(b[19:])
	}
	return 0
}

// cachedDate is the last date that was spelled out. Records are sorted by time, so most repeat it.
type cachedDate struct {
	text  string
	order dateOrder
	at    int64
}

// spelledTime reads a date in any spelling, and learns the order of day and month from it.
func (p *parser) spelledTime(text []byte) (int64, error) {
	if last := &p.lastDate; last.at != 0 && last.text == string(text) && last.order == p.order {
		return last.at, nil
	}
	at, order, err := readDate(string(text), p.order)
	p.order, p.lastDate = order, cachedDate{string(text), order, at}
	return at, err
}
