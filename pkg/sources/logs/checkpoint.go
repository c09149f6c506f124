package logs

import (
	"cmp"
)

// setCheckPoint takes a field of any of Log Exporter's forms. Keys repeat once for each policy
// layer, and the first counts.
func (p *parser) setCheckPoint(key, value []byte, whole bool) {
	switch string(key) {
	case "resource", "request", "url":
		if p.url == nil {
			p.url, p.urlCut = value, !whole
		}
	}
	if !whole || len(value) == 0 {
		return
	}
	switch string(key) {
	case "time", "rt", "devTime":
		p.at = p.timeOf(value)
	case "http_host":
		p.host = value
	case "sni", "tls_server_host_name":
		setOnce(&p.host, value)
		p.scheme = schemeHTTPS
	case "service", "svc", "dpt", "dstPort":
		if number(value) > 0 {
			p.port = value
		}
	case "service_id", "protocol", "app":
		p.scheme = cmp.Or(p.scheme, schemeOf(value))
	case "src":
		setOnce(&p.address, value)
	case "src_user_name", "user", "suser", "usrName":
		setOnce(&p.user, value)
	case "action", "act":
		p.action = cmp.Or(p.action, p.verdictOf(value))
	case "method", "requestMethod":
		p.method = value
	case "matched_category", "cs5":
		setOnce(&p.category, value)
		p.addCategory(value)
	case "app_category":
		p.addCategory(value)
	case "https_inspection_action":
		p.decrypted = string(value) == "Inspect"
	case "malware_action", "malware_family", "protection_name", "protection_type", "attack":
		p.threat = true
	}
}

func (p *parser) finishCheckPoint(header []byte) {
	// Threat blades put file names and mail addresses in "resource".
	if p.threat && p.host == nil && !contains(p.url, "://") && !contains(p.url, "/") {
		p.url = nil
	}
	if p.url == nil {
		p.discountAllow()
	}
	p.timeFromHeader(header)
}

// parseCheckPoint reads [key:"value"; key:"value"], and a gateway's [Fields@… key="value" key="value"].
func parseCheckPoint(p *parser, line []byte, at int) bool {
	rest := line[at+1:]
	// Structured data is Check Point's by its enterprise number, whatever name a relay has given it.
	id := rest[:find(rest[:min(len(rest), 64)], 0, ' ')]
	gateway := hasSuffix(id, "@2620") || hasSuffix(id, "@1.3.6.1.4.1.2620")
	colon := find(rest[:min(len(rest), 64)], 0, ':')
	if !gateway && (wordBefore(rest, colon) > 0 || !hasPrefix(rest[colon:], `:"`) ||
		!contains(line[:at], "CheckPoint") && !contains(rest, `; origin:"`)) {
		return false
	}
	for open := find(rest, 0, '"'); open > 0 && open < len(rest); open = find(rest, 0, '"') {
		end := closingQuote(rest, open+1)
		for end+1 < len(rest) && !contains([]byte("; ]"), string(rest[end+1:end+2])) { // a raw quote
			end = closingQuote(rest, end+1)
		}
		key := rest[wordBefore(rest, open-1) : open-1]
		p.setCheckPoint(key, p.unescape(rest[open+1:end], '\\', `]"\`), end < len(rest))
		rest = rest[min(end+1, len(rest)):]
	}
	p.finishCheckPoint(line[:at])
	return true
}

// parseCheckPointSplunk reads "time=1772619300|hostname=gw|product=…".
func parseCheckPointSplunk(p *parser, line []byte, at int) bool {
	if !hasPrefix(line[at:], "|hostname=") || !hasSuffix(line[:wordBefore(line, at)], "time=") {
		return false
	}
	start := wordBefore(line, at) - len("time=")
	for fields := line[start:]; len(fields) > 0; {
		key, value, rest, whole := keyedField(fields, '|')
		p.setCheckPoint(key, p.unescape(value, '\\', `=|\`), whole)
		fields = rest
	}
	p.finishCheckPoint(line[:start])
	return true
}

func parseCheckPointCEF(p *parser, line []byte, at int) bool {
	ok := p.eachCEF(line, at, "Check Point", p.setCheckPoint)
	if ok {
		// CEF gives a protection's name in a numbered field, so the blade must tell.
		header := line[at:min(len(line), at+64)]
		p.threat = p.threat || contains(header, "|Anti") || contains(header, "|New Anti") ||
			contains(header, "|Threat") || contains(header, "|SmartDefense")
		p.finishCheckPoint(line[:at])
	}
	return ok
}

func (p *parser) checkPointJSON() {
	p.members("", p.setCheckPoint)
	p.finishCheckPoint(nil)
}
