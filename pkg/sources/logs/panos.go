package logs

import (
	"bytes"
	"math/bits"
	"strconv"

	"pure.example/pure/pkg/sources"
)

// The columns of PAN-OS CSV, from 1. Releases only append, so a record may end anywhere.
const (
	panType       = 4
	panSubtype    = 5
	panTime       = 7
	panClient     = 8
	panUser       = 13
	panApp        = 15
	panRepeats    = 24
	panPort       = 26
	panFlags      = 29
	panAction     = 31
	panURL        = 32
	panCategory   = 34
	panMethod     = 64
	panCategories = 76

	// Those of a DECRYPTION record. Its server name has the method's column.
	panErrorIndex = 46
	panChain      = 48
	panProxyType  = 49
	panNameLength = 59
	panSubject    = 61
	panError      = 65
)

const (
	panDecrypted = 0x01000000
	panURLCap    = 1023
)

// panRecord is what the forms of a PAN-OS record need beyond the event.
type panRecord struct {
	kind, subtype, app, serverName []byte
	tls                            panHandshake
}

// parsePANCSV reads ",yyyy/mm/dd hh:mm:ss,SERIAL,TYPE,subtype,…".
func parsePANCSV(p *parser, line []byte, at int) bool {
	rest := line[at+1:]
	if len(rest) < 20 || rest[4] != '/' || rest[7] != '/' || rest[13] != ':' || rest[19] != ',' {
		return false
	}
	var r panRecord
	for column := 2; len(rest) > 0; column++ {
		if unread := r.unreadColumns(column); unread > 0 {
			var skipped int
			rest, skipped = skipFields(rest, unread)
			column += skipped
		}
		for column > panSubtype && len(rest) > 1 && rest[0] == ',' {
			rest, column = rest[1:], column+1
		}
		var value []byte
		var whole bool
		if len(rest) >= 8 && rest[0] != '"' { // most fields are short, and this spares them a call
			if n := firstIn(rest, ','); n < 8 {
				value, rest, whole = rest[:n], rest[n+1:], true
			}
		}
		if !whole {
			value, rest, whole = csvField(rest)
		}
		if !whole && column != panURL && column != panError {
			break
		}
		switch column {
		case panType:
			r.kind = value
			if len(value) < 3 || value[0]-'A' >= 26 {
				return false
			}
		case panSubtype:
			r.subtype = value
			if !r.isURL() && !r.isDecryption() {
				return true
			}
		case panTime:
			p.at = p.timeIn(value)
		case panClient:
			p.address = value
		case panUser:
			p.user = value
		case panApp:
			r.app = value
		case panRepeats:
			p.hits = number(value)
		case panPort:
			p.port = value
		case panFlags:
			flags, err := strconv.ParseUint(string(value), 0, 64)
			p.decrypted = err == nil && flags&panDecrypted != 0
		case panAction:
			p.action = p.verdictOf(value)
		case panURL:
			p.url, p.urlCut = p.unescape(value, '"', `"`), !whole
		case panCategory:
			p.category = value
		case panMethod:
			p.method, r.serverName = value, value
		case panErrorIndex:
			r.tls.index = value
		case panChain:
			r.tls.chain = value
		case panProxyType:
			r.tls.proxy = value
		case panNameLength:
			r.tls.nameLength = value
		case panSubject:
			r.tls.subject = value
		case panError:
			r.tls.text = value
		case panCategories: // a custom category hides the vendor's own from column 34
			if r.isURL() {
				p.addCategory(value)
			}
		default:
			// The time with its zone comes after a column whose quoting can shift the count.
			if column > panMethod && len(value) >= len("2006-01-02T15:04:05-07:00") && value[4] == '-' && value[10] == 'T' {
				if zoned := p.timeIn(value); max(zoned-p.at, p.at-zoned) < day {
					p.at, rest = zoned, nil
				}
			}
		}
	}
	r.finish(p)
	return r.kind != nil
}

// unreadColumns returns the length of a long run of columns that are not read, if column starts one.
func (r *panRecord) unreadColumns(column int) int {
	switch {
	case column == panClient+1:
		return panUser - column
	case column == panApp+1:
		return panRepeats - column
	case column > panCategory && column < panMethod && r.isURL():
		return panMethod - column
	}
	return 0
}

// skipFields drops up to n fields from the start of line, eight bytes at a time, and returns how many. It stops
// short of a quote, and leaves something of the line.
func skipFields(line []byte, n int) (rest []byte, skipped int) {
	start := 0
	for at := 0; at+8 < len(line) && skipped < n; at += 8 {
		eight := line[at : at+8 : at+8]
		if firstIn(eight, '"') < 8 {
			break
		}
		for commas := allIn(eight, ','); commas != 0 && skipped < n; commas &= commas - 1 {
			start, skipped = at+bits.TrailingZeros64(commas)/8+1, skipped+1
		}
	}
	return line[start:], skipped
}

// parsePANServiceCSV reads the logging service's "2026-03-04T10:15:00.000000Z,SERIAL,TYPE,subtype,…". It may
// lack the firewall's unused columns, so the action and the URL are found by the protocol before them.
func parsePANServiceCSV(p *parser, line []byte, at int) bool {
	if at < len("2006-01-02T15:04:05Z") || line[at-1] != 'Z' || !isDigit(line[at-2]) {
		return false
	}
	var f [panCategory + 1][]byte
	cut := len(f) // the column that the line's end cut
	for i, rest := panType-1, line[at+1:]; i < len(f) && len(rest) > 0; i++ {
		var whole bool
		f[i], rest, whole = csvField(rest)
		if !whole {
			cut = i
		}
	}
	r := panRecord{kind: f[panType], subtype: f[panSubtype], app: f[panApp]}
	if len(r.kind) < 3 || r.kind[0]-'A' >= 26 || plainTime(f[panTime]) == 0 {
		return false
	}
	for protocol := panAction - 3; r.isURL() && protocol < panAction; protocol++ {
		if string(f[protocol]) != "tcp" && string(f[protocol]) != "udp" {
			continue
		}
		p.at, p.address, p.user = plainTime(f[panTime]), f[panClient], f[panUser]
		p.hits, p.port = number(f[panRepeats]), f[panPort]
		if protocol < panAction-1 { // without the time of logging and the flags
			p.hits, p.port = number(f[panRepeats-1]), f[panPort-1]
		}
		p.action, p.category = p.verdictOf(f[protocol+1]), f[protocol+3]
		p.url, p.urlCut = p.unescape(f[protocol+2], '"', `"`), cut == protocol+2
		if hasPrefix(p.category, "(") { // the firewall's threat id
			p.category = f[protocol+4]
		}
		r.finish(p)
	}
	return true
}

// csvField cuts the first field from line, leaving its quotes doubled. A field that the line's
// end may have cut is not whole. A stray quote ends nothing, as firewalls leave some unescaped.
func csvField(line []byte) (value, rest []byte, whole bool) {
	if line[0] != '"' {
		end := find(line, 0, ',')
		return line[:end], line[min(end+1, len(line)):], end < len(line)
	}
	for at := find(line, 1, '"'); at < len(line); at = find(line, at+1, '"') {
		switch {
		case at+1 == len(line):
			return line[1:at], nil, true
		case line[at+1] == ',':
			return line[1:at], line[at+2:], true
		case line[at+1] == '"':
			at++
		}
	}
	return line[1:], nil, false
}

func (r *panRecord) isURL() bool {
	return bytes.EqualFold(r.kind, []byte("THREAT")) && string(r.subtype) == "url" || string(r.kind) == "URL"
}

func (r *panRecord) isDecryption() bool { return bytes.EqualFold(r.kind, []byte("DECRYPTION")) }

func (r *panRecord) finish(p *parser) {
	if address, forwarded := bytes.CutPrefix(p.user, []byte("x-fwd-for:")); forwarded {
		p.user, p.address = nil, bytes.TrimSpace(address)
	}
	switch {
	case r.isURL():
		p.urlCut = p.urlCut || len(p.url) == panURLCap
		p.scheme = schemeOf(r.app)
		if p.decrypted {
			p.scheme, p.handshake = schemeHTTPS, sources.Decrypted
		}
	case r.isDecryption():
		p.event = event{
			host: r.tls.wholeName(r.serverName), scheme: schemeHTTPS, port: p.port, user: p.user, address: p.address,
			action: p.action, at: p.at, hits: p.hits, handshake: r.tls.outcome(p.action), firewall: sources.PANOS,
		}
		p.discountAllow()
	default: // other records put file names and DNS patterns where the URL goes
		p.event = event{}
	}
}

// set takes a field of the CEF, LEEF or JSON form.
func (r *panRecord) set(p *parser, key, value []byte, whole bool) {
	switch string(key) {
	case "request", "Miscellaneous", "URL":
		p.url, p.urlCut = value, !whole
	}
	if !whole || len(value) == 0 {
		return
	}
	switch string(key) {
	case "LogType":
		r.kind = value
	case "cat":
		setOnce(&r.kind, value)
	case "Subtype", "SubType", "subtype":
		r.subtype = value
	case "rt", "start", "devTime", "TimeGenerated":
		p.at = p.timeOf(value)
	case "src", "SourceAddress":
		setOnce(&p.address, value)
	case "suser", "usrName", "SourceUser":
		setOnce(&p.user, value)
	case "app", "Application":
		r.app = value
	case "cnt", "RepeatCount":
		p.hits = number(value)
	case "dpt", "dstPort", "DestinationPort":
		p.port = value
	case "PanOSIsDecrypted", "IsDecrypted":
		p.decrypted = string(value) == "true"
	case "act", "action", "Action":
		if p.action != sources.ActionBlocked {
			p.action = p.verdictOf(value)
		}
	case "cs2", "URLCategory":
		p.category = value
	case "PanOSURLCategoryList", "PanOSURLCatList", "URLCategoryList":
		p.addCategory(value)
	case "requestMethod", "RequestMethod", "HTTPMethod":
		p.method = value
	case "PanOSURLDomain", "URLDomain":
		p.host = value
	case "PanOSServerNameIndication", "ServerNameIndication":
		r.serverName = value
	case "PanOSErrorIndex", "ErrorIndex":
		r.tls.index = value
	case "PanOSErrorMessage", "ErrorMessage":
		r.tls.text = value
	case "PanOSChainStatus", "ChainStatus":
		r.tls.chain = value
	case "PanOSProxyType", "ProxyType":
		r.tls.proxy = value
	case "PanOSSNILength", "SNILength":
		r.tls.nameLength = value
	case "PanOSCommonName", "CommonName":
		r.tls.subject = value
	}
}

// parsePANCEF reads the firewall's "url|THREAT" and the logging service's "THREAT|url".
func parsePANCEF(p *parser, line []byte, at int) bool {
	class, name, extension, ok := cefHeader(line, at, "Palo Alto Networks")
	if !ok {
		return false
	}
	r := panRecord{kind: class, subtype: name}
	if !r.isURL() && !r.isDecryption() {
		r = panRecord{kind: name, subtype: class}
	}
	for len(extension) > 0 {
		key, value, rest, whole := p.cefField(extension)
		r.set(p, key, value, whole)
		extension = rest
	}
	r.finish(p)
	p.timeFromHeader(line[:at])
	return true
}

func parsePANLEEF(p *parser, line []byte, at int) bool {
	fields, delimiter, ok := leefHeader(line, at, "Palo Alto Networks")
	if !ok {
		return false
	}
	var r panRecord
	for len(fields) > 0 {
		key, value, rest, whole := keyedField(fields, delimiter)
		r.set(p, key, value, whole)
		fields = rest
	}
	r.finish(p)
	p.timeFromHeader(line[:at])
	return true
}

func (p *parser) panJSON() {
	var r panRecord
	p.members("", func(key, value []byte, whole bool) { r.set(p, key, value, whole) })
	r.finish(p)
}
