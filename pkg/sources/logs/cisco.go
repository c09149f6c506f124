package logs

import (
	"bytes"

	"pure.example/pure/pkg/sources"
)

// parseCisco reads "%FTD-6-430003: body". A message class may stand before the severity.
func parseCisco(p *parser, line []byte, at int) bool {
	tag := line[at+1:]
	if !hasPrefix(tag, "FTD-") && !hasPrefix(tag, "ASA-") && !hasPrefix(tag, "NGIPS-") && !hasPrefix(tag, "PIX-") &&
		!hasPrefix(tag, "FWSM-") {
		return false
	}
	end := 0
	for end < min(len(tag), 40) && (isWord(tag[end]) || tag[end] == '-') {
		end++
	}
	id, body := tag[wordBefore(tag, end):end], bytes.TrimLeft(tag[end:], ": ")
	switch string(id) {
	case "430002", "430003":
		p.ftdConnection(body)
	case "304001":
		p.asaAccessed(body)
	case "304002":
		p.asaDenied(body)
	default:
		return len(id) >= 6 && number(id) > 0
	}
	p.timeFromHeader(line[:at])
	return true
}

// ftdConnection reads "Key: value, Key: value". Nothing is quoted, so text that a client chose
// could imitate a key. So the first value counts for a key that comes before such text, and the last for the others.
func (p *parser) ftdConnection(body []byte) {
	var action, serverName, question, recordType, response []byte
	var urlLast, sslBlocked bool
	var tls ftdHandshake
	for place, length := 0, find(body, 0, ':'); len(body) > 0; place++ {
		var value []byte
		key := body[:length]
		value, body, length = ftdValue(body[min(length+len(": "), len(body)):], &p.ftdKeys[place%len(p.ftdKeys)])
		switch string(key) {
		case "FirstPacketSecond":
			if p.at == 0 {
				p.at = p.timeIn(value)
			}
		case "AccessControlRuleAction":
			setOnce(&action, value)
		case "SrcIP":
			setOnce(&p.address, value)
		case "DstPort":
			setOnce(&p.port, value)
		case "User":
			setOnce(&p.user, value)
		case "AccessControlRuleReason": // Security Intelligence, intrusion and file policies
			p.threat = p.threat || contains(value, "Malware") || contains(value, "Block") && !contains(value, "SSL Block")
		case "URLSICategory", "DNSSICategory", "IPReputationSICategory", "SecurityIntelligenceCategory":
			p.threat = p.threat || !isPlaceholder(value)
		case "URLReputation":
			p.threat = p.threat || hasPrefix(value, "Untrusted") || hasPrefix(value, "High ")
		case "ApplicationProtocol":
			p.scheme = schemeOf(value)
		case "SSLActualAction":
			tls.action = value
			p.decrypted, sslBlocked = hasPrefix(value, "Decrypt"), hasPrefix(value, "Block")
		case "SSLFlowStatus", "SSLServerCertStatus", "SSLFlowFlags", "SSLFlowError":
			tls.set(key, value)
		case "URLCategory":
			p.category = value
		case "URL":
			p.url, urlLast = value, len(body) == 0
		case "ReferencedHost":
			p.host = value
		case "SSLServerName":
			serverName = value
		case "DNSQuery":
			question = value
		case "DNSRecordType":
			recordType = value
		case "DNSResponseType":
			response = value
		}
	}
	p.action = p.verdictOf(action)
	p.firewall, p.handshake = sources.CiscoFTD, tls.outcome()
	if sslBlocked {
		p.action = sources.ActionBlocked
	}
	if len(serverName) > 0 {
		p.scheme = schemeHTTPS
		if len(p.host) == 0 {
			p.host = serverName
		}
	}
	if urlLast {
		// A relay's cut shows only where the URL ends inside the host that another field gave.
		scheme, host, _ := bytes.Cut(p.url, []byte("://"))
		p.urlCut = len(host) < len(bytes.TrimRight(p.host, ":0123456789")) && bytes.HasPrefix(p.host, host) &&
			hasPrefix(scheme, "h") && !contains(scheme, ".")
	}
	if len(p.url)+len(p.host) == 0 && isWebQuery(recordType) && string(response) != "Non-Existent Domain" {
		p.host, p.question = question, true
	}
}

// ftdValue cuts a value from body, and returns the length of the key that the rest starts with.
// Values hold commas, and keys hold spaces. guess is the last record's key at that place.
func ftdValue(body []byte, guess *[]byte) (value, rest []byte, keyLength int) {
	for at := find(body, 0, ','); at < len(body); at = find(body, at+1, ',') {
		if !hasPrefix(body[at:], ", ") {
			continue
		}
		next, n := body[at+2:], 0
		if len(*guess) > 0 && bytes.HasPrefix(next, *guess) {
			return body[:at], next, len(*guess) - len(": ")
		}
		for n < len(next) && (isWord(next[n]) || next[n] == ' ') {
			n++
		}
		if n > 0 && n < 64 && hasPrefix(next[n:], ": ") {
			*guess = append((*guess)[:0], next[:n+len(": ")]...)
		}
		// A record may be cut inside its next key.
		if n == len(next) || n > 0 && next[n] == ':' && (n+1 == len(next) || next[n+1] == ' ') {
			return body[:at], next, n
		}
	}
	return body, nil, 0
}

// asaAccessed reads "CLIENT Accessed [JAVA ]URL [user@]SERVER:URL".
func (p *parser) asaAccessed(body []byte) {
	client, rest, _ := bytes.Cut(body, []byte(" Accessed "))
	_, rest, _ = bytes.Cut(rest, []byte("URL "))
	// SERVER may hold colons but no slash. In the old form a bare path follows it, and no name.
	slash := bytes.IndexByte(rest, '/')
	if slash < 1 || !hasPrefix(rest[slash-1:], "://") {
		return
	}
	start := wordBefore(rest, slash-1)
	p.asaClient(client)
	if at := bytes.LastIndexByte(rest[:start], '@'); at > 0 {
		p.user = rest[:at]
	}
	p.url, p.action = rest[start:], sources.ActionAllowed
}

// asaDenied reads "Access denied URL url SRC CLIENT DEST SERVER on interface name".
func (p *parser) asaDenied(body []byte) {
	_, p.url, _ = bytes.Cut(body, []byte("URL "))
	p.action = sources.ActionBlocked
	end := bytes.LastIndex(p.url, []byte(" SRC "))
	p.urlCut = end < 0
	if p.urlCut {
		return
	}
	if client, _, whole := bytes.Cut(p.url[end+len(" SRC "):], []byte(" DEST ")); whole {
		p.asaClient(client)
	}
	p.url = p.url[:end]
}

// asaClient reads "[user@]address[ (user)]".
func (p *parser) asaClient(client []byte) {
	client, user, _ := bytes.Cut(client, []byte("("))
	p.user = bytes.TrimRight(user, ") ")
	at := bytes.LastIndexByte(client, '@')
	p.address = bytes.TrimSpace(client[at+1:])
	if at > 0 {
		p.user = client[:at]
	}
}
