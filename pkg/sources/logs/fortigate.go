package logs

import (
	"bytes"
	"strings"
	"sync"

	"pure.example/pure/pkg/harm"
	"pure.example/pure/pkg/sources"
)

// fortiURLCap is the length at which application control cuts a URL.
const fortiURLCap = 256

// fortiTransaction is the one subtype of traffic that has a URL.
const fortiTransaction = "http-transaction"

// The fields that are read, about a third of a record.
const (
	fgOther = iota
	fgType
	fgSubtype
	fgDate
	fgTime
	fgZone
	fgEventTime
	fgClient
	fgUser
	fgPort
	fgService
	fgHost
	fgURL
	fgAction
	fgStatus
	fgMethod
	fgRawData
	fgCategory
	fgCategoryID
	fgAppCategory
	fgServerName
	fgQuestion
	fgQuestionType
	fgResponseCode
	fgSeverity
	fgVirus
	fgBotnet
	fgScheme
	fgUTMAction
	fgResponseType
	fgStatusCode
	fgDetail
	fgReason
	fgMITM
	fgFields
)

var fortiKeys = [fgFields]string{
	fgType: "type", fgSubtype: "subtype", fgDate: "date", fgTime: "time", fgZone: "tz", fgEventTime: "eventtime",
	fgClient: "srcip", fgUser: "user", fgPort: "dstport", fgService: "service", fgHost: "hostname", fgURL: "url",
	fgAction: "action", fgStatus: "status", fgMethod: "httpmethod", fgRawData: "rawdata", fgCategory: "catdesc",
	fgAppCategory: "appcat", fgServerName: "sni", fgQuestion: "qname", fgQuestionType: "qtype", fgResponseCode: "rcode",
	fgSeverity: "severity", fgVirus: "virus", fgBotnet: "botnetdomain", fgCategoryID: "cat",
	fgScheme: "scheme", fgUTMAction: "utmaction", fgResponseType: "resptype", fgStatusCode: "statuscode",
	fgDetail: "eventsubtype", fgReason: "reason", fgMITM: "mitm",
}

var fortiIndex = sync.OnceValue(func() *keyIndex { return newKeyIndex(fortiKeys[:]) })

// fortiRecord holds a record's fields. The first of a name counts, since text that a client chose comes late.
type fortiRecord [fgFields][]byte

// parseFortiGate reads key=value pairs, in any order, separated by spaces or commas.
func parseFortiGate(p *parser, line []byte, at int) bool {
	separator, ok := fortiSignature(line, at)
	if !ok {
		return false
	}
	var r fortiRecord
	header, isTraffic := line[:wordBefore(line, find(line, 0, '='))], false
	p.pairs.each(fortiIndex(), line, len(header), separator, func(field, from, end, next int) bool {
		if r[field] != nil {
			return true
		}
		value, open := line[from:end], end == len(line) && (line[from-1] == '"' || field == fgHost)
		switch {
		case field == fgURL:
			r[field] = p.unescape(value, '\\', `"\`)
			// If no key follows, or the URL took one in, a raw quote or backslash has moved its end.
			p.urlCut = open || !startsWithKey(line[min(next, len(line)):]) || contains(value, `"`) && contains(value, " ")
		case open:
		case field == fgSubtype && string(r[fgType]) == "traffic" && string(value) != fortiTransaction: // most of a log
			isTraffic = true
		default:
			r[field] = value
		}
		return !isTraffic
	})
	if isTraffic {
		return true
	}
	r.finish(p)
	p.timeFromHeader(header)
	return r[fgType] != nil && r[fgSubtype] != nil
}

// fortiSignature looks for "logid=" at line[at], or soon after the "date=" that most records
// start with, and returns the separator of the pairs.
func fortiSignature(line []byte, at int) (separator byte, ok bool) {
	if hasSuffix(line[:at], "date") {
		// The search is for the g of "logid=", a rare letter there.
		n := bytes.Index(line[at:min(at+160, len(line))], []byte("gid="))
		if n < 0 {
			return 0, false
		}
		at += n + len("gid")
	}
	before, ok := bytes.CutSuffix(line[:at], []byte("logid"))
	if !ok || len(before) > 0 && strings.IndexByte(" ,\t>", before[len(before)-1]) < 0 {
		return 0, false
	}
	// The id is ten digits, quoted or not.
	id := bytes.TrimPrefix(line[at+1:], []byte(`"`))
	n := digits(id)
	separator = ' '
	if after := bytes.TrimPrefix(id[n:], []byte(`"`)); len(after) > 0 {
		separator = after[0]
	} else if hasSuffix(before, ",") {
		separator = ','
	}
	return separator, n > 0 && (separator == ' ' || separator == ',' || separator == '\t')
}

// startsWithKey reports whether b is empty or starts with "key=", or with a cut piece of that.
func startsWithKey(b []byte) bool {
	for _, c := range b {
		if !isWord(c) {
			return c == '='
		}
	}
	return true
}

func (r *fortiRecord) finish(p *parser) {
	setOnce(&r[fgAction], r[fgStatus]) // its name before FortiOS 5.2
	p.url, p.host, p.port, p.scheme = r[fgURL], r[fgHost], r[fgPort], schemeOf(r[fgService])
	p.user, p.address, p.method, p.category = r[fgUser], r[fgClient], r[fgMethod], r[fgCategory]
	p.action, p.threat = p.verdictOf(r[fgAction]), len(r[fgVirus])+len(r[fgBotnet]) > 0
	p.harm = harm.OfFortiGuard(number(r[fgCategoryID]))
	blocked, wanted := p.action == sources.ActionBlocked, string(r[fgType]) == "utm" || string(r[fgType]) == "dns"
	switch string(r[fgSubtype]) {
	case "webfilter":
	case fortiTransaction:
		wanted, p.scheme = true, schemeOf(r[fgScheme])
		p.action = r.transactionAction()
	case "app-ctrl":
		setOnce(&p.category, r[fgAppCategory])
		p.discountAllow()
	case "ssl": // its hostname may come from the certificate
		p.url, p.host, p.scheme = nil, r[fgServerName], schemeHTTPS
		setOnce(&r[fgDetail], r[fgReason])
		p.firewall, p.handshake = sources.FortiGate, fortiHandshake(r[fgAction], r[fgDetail], r[fgMITM])
		p.discountAllow()
	case "dns", "dns-query", "dns-response":
		p.url, p.host, p.question = nil, r[fgQuestion], true
		wanted = wanted && isWebQuery(r[fgQuestionType]) && string(r[fgResponseCode]) != "3"
	// The web filter may have passed the same request, so these records must be read too.
	case "virus":
		p.threat = p.threat || blocked
		wanted = wanted && p.threat
	case "ips":
		p.threat = blocked || string(r[fgSeverity]) == "high" || string(r[fgSeverity]) == "critical"
		wanted = wanted && p.threat
	default:
		wanted = false
	}
	if !wanted {
		p.event = event{}
		return
	}
	if method, ok := bytes.CutPrefix(r[fgRawData], []byte("Method=")); ok {
		setOnce(&p.method, method[:find(method, 0, '|')])
	}
	if n := len(p.url); n == fortiURLCap || n >= fortiURLCap-1 && bytes.IndexByte(p.url[n-2:], '%') >= 0 {
		p.urlCut = true
	}
	p.at = epoch(r[fgEventTime])
	if p.at == 0 {
		date := numericDate(r[fgDate])
		if clock, ok := clockTime(r[fgTime]); ok && date != 0 {
			p.at = date + clock - zone(r[fgZone])
		}
	}
}

// transactionAction returns the verdict of FortiProxy's record of a request, which has no action.
// A CONNECT logs 200 even when it is denied, and the proxy's own pages show nothing of the site.
func (r *fortiRecord) transactionAction() sources.Action {
	generated := string(r[fgResponseType]) == "generated"
	switch {
	case actionOf(r[fgUTMAction]) == sources.ActionBlocked, generated && string(r[fgStatusCode]) == "403":
		return sources.ActionBlocked
	case generated, r[fgResponseType] == nil, bytes.EqualFold(r[fgMethod], connect):
		return sources.ActionUnknown
	}
	return sources.ActionAllowed
}

func parseFortiGateCEF(p *parser, line []byte, at int) bool {
	_, _, extension, ok := cefHeader(line, at, "Fortinet")
	if !ok {
		return false
	}
	var r fortiRecord
	for len(extension) > 0 {
		key, value, rest, whole := p.cefField(extension)
		field := fgOther
		extension = rest
		switch string(key) {
		case "cat":
			if kind, subtype, both := bytes.Cut(value, []byte(":")); both {
				r[fgType], r[fgSubtype] = kind, subtype
			} else if number(value) > 0 {
				field = fgCategoryID
			} else {
				field = fgType
			}
		case "request":
			r[fgURL], p.urlCut = value, !whole
		case "src":
			field = fgClient
		case "duser", "suser":
			field = fgUser
		case "dpt":
			field = fgPort
		case "app":
			field = fgService
		case "dhost":
			field, whole = fgHost, len(rest) > 0
		case "act":
			field = fgAction
		case "requestMethod":
			field = fgMethod
		case "requestContext":
			field = fgCategory
		default:
			// FortiGate's own keys have a prefix that depends on the release, or none from FortiAnalyzer.
			for _, prefix := range [...]string{"FTNTFGT", "FortinetFortiGate", "FortinetFortiProxy", "ad."} {
				key = bytes.TrimPrefix(key, []byte(prefix))
			}
			field = fortiIndex().lookup(key)
		}
		if whole {
			setOnce(&r[field], value)
		}
	}
	r.finish(p)
	p.timeFromHeader(line[:at])
	return true
}

func (p *parser) fortiJSON() {
	var r fortiRecord
	index := fortiIndex()
	p.members("", func(key, value []byte, whole bool) {
		if field := index.lookup(key); whole || field == fgURL {
			setOnce(&r[field], value)
			p.urlCut = p.urlCut || !whole
		}
	})
	r.finish(p)
}
