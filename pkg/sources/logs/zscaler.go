package logs

import (
	"bytes"
	"encoding/base64"
)

// zscalerRecord is what the forms of a ZIA web record need beyond the event. The administrator writes
// the template, so a field has several names.
type zscalerRecord struct {
	encoded, location []byte
	tls               zscalerHandshake
	other             bool // a feed other than the web's
}

func (z *zscalerRecord) set(p *parser, key, value []byte, whole bool) {
	var w word
	key = w.lower(key)
	switch string(key) {
	case "url", "eurl", "request":
		p.url, p.urlCut = value, !whole
	}
	if !whole {
		return
	}
	switch string(key) {
	case "sourcetype":
		z.other = string(value) != "zscalernss-web"
	case "location", "elocation":
		z.location = value
	case "b64url":
		z.encoded = value
	case "time", "datetime", "epochtime", "rt", "devtime":
		p.at = p.timeOf(value)
	case "hostname", "host", "ehost", "dhost":
		p.host = value
	case "proto", "protocol", "app", "appproto":
		p.scheme = schemeOf(value)
	case "cip", "clientip", "src":
		p.address = value
	case "login", "elogin", "user", "suser", "usrname":
		p.user = value
	case "action", "act":
		p.action = p.verdictOf(value)
	case "cat": // the action in LEEF, the category in CEF
		if action := actionOf(value); action != 0 {
			p.action = action
		} else {
			p.category = value
		}
	case "reqmethod", "requestmethod":
		p.method = value
	case "urlcat", "urlcategory":
		p.category = value
	case "urlsupercat", "urlsupercategory", "urlclass":
		p.addCategory(value)
	case "threatname", "malwarecat", "threatcategory", "malwareclass", "threatclass":
		p.threat = p.threat || !isPlaceholder(value) && string(value) != "Clean Transaction"
	case "ssldecrypted":
		p.decrypted, z.tls.decrypted = string(value) == "Yes", value
	case "cltsslfailreason":
		z.tls.reason = value
	case "cltsslfailcount":
		z.tls.count = value
	case "srvcertchainvalpass":
		z.tls.chain = value
	case "srvocspresult":
		z.tls.ocsp = value
	}
}

func (z *zscalerRecord) finish(p *parser) {
	start := len(p.arena)
	if arena, err := base64.StdEncoding.AppendDecode(p.arena, z.encoded); err == nil && z.encoded != nil {
		p.arena, p.url, p.urlCut = arena, arena[start:], false
	}
	// A person's login is an e-mail address. Any other stands for a whole location.
	if !isPlaceholder(p.address) && (!contains(p.user, "@") || bytes.Equal(p.user, z.location)) {
		p.user = nil
	}
	z.tls.fill(&p.event)
	if z.other || p.url == nil {
		p.event = event{}
	}
}

func (p *parser) zscalerJSON() {
	var z zscalerRecord
	p.members("event.", func(key, value []byte, whole bool) { z.set(p, key, value, whole) })
	z.finish(p)
}

func parseZscalerTabs(p *parser, line []byte, at int) bool {
	if at != find(line, 0, '\t') || !contains(line, "\tvendor=Zscaler") {
		return false
	}
	var z zscalerRecord
	header := line[:at]
	for field := range bytes.SplitSeq(line, []byte("\t")) {
		if equals := find(field, 0, '='); equals < len(field) {
			z.set(p, field[wordBefore(field, equals):equals], field[equals+1:], true)
		}
	}
	z.finish(p)
	p.timeFromHeader(header)
	return true
}

func parseZscalerCEF(p *parser, line []byte, at int) bool {
	var z zscalerRecord
	ok := p.eachCEF(line, at, "Zscaler", func(key, value []byte, whole bool) { z.set(p, key, value, whole) })
	if ok {
		z.finish(p)
		p.timeFromHeader(line[:at])
	}
	return ok
}
