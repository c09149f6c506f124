package logs

import (
	"bytes"
	"sync"

	"pure.example/pure/pkg/record"
)

// jsonFormat is a JSON log with a reader in Go. One of its keys, with a value that accepts passes, identifies it.
type jsonFormat struct {
	vendor  string
	read    func(*parser)
	keys    []string
	accepts func(value []byte) bool // nil accepts any
}

var jsonFormats = []jsonFormat{
	{"Suricata", (*parser).suricata, []string{"event_type", "event.event_type"}, nil},
	{"AWS", (*parser).suricata, []string{"firewall_name"}, nil},
	{"AWS", (*parser).route53, []string{"query_name", "query_timestamp"}, nil},
	{"Azure", (*parser).azure, []string{"category", "Category", "Type"}, isAzureCategory},
	{"Google Cloud", (*parser).google, []string{"logName"}, isGoogleLog},
	{"Google Cloud", (*parser).google, []string{"jsonPayload.queryName"}, nil},
	{"Google Cloud", (*parser).google, []string{"jsonPayload.enforcedGatewaySecurityPolicy.hostname"}, nil},
	{"Zeek", (*parser).zeekJSON, []string{"id.orig_h", "id_orig_h"}, nil},
	{"PAN-OS", (*parser).panJSON, []string{"LogType"}, nil},
	{"Zscaler", (*parser).zscalerJSON, []string{"sourcetype"}, func(v []byte) bool { return hasPrefix(v, "zscalernss") }},
	{"Check Point", (*parser).checkPointJSON, []string{"loguid", "originsicname", "ifdir"}, nil},
	{"FortiGate", (*parser).fortiJSON, []string{"devid", "logid"}, func(v []byte) bool { return len(v) >= 10 }},
	{"Cisco FTD and ASA", (*parser).ftdJSON, []string{"EventType"}, func(v []byte) bool { return hasSuffix(v, "Event") }},
}

var jsonFormatByKey = sync.OnceValue(func() map[string]*jsonFormat {
	byKey := map[string]*jsonFormat{}
	for i, f := range jsonFormats {
		for _, key := range f.keys {
			byKey[key] = &jsonFormats[i]
		}
	}
	return byKey
})

// parseJSON identifies a record's vendor by the first key that only that vendor has. A record
// without one may be a collector's envelope around another.
func parseJSON(p *parser, line []byte, at int) bool {
	// Only a line's first brace starts a record, so that a line of braces is searched once.
	if bytes.LastIndexByte(line[:at], '{') >= 0 {
		return false
	}
	var wrapped []byte
	w, byKey := &p.json, jsonFormatByKey()
	isKey := func(signature string) bool { return string(w.path) == signature }
	for w.reset(line[at:]); w.next(); {
		if f := byKey[string(w.path)]; f != nil && (f.accepts == nil || f.accepts(w.value)) {
			w.reset(line[at:])
			p.noteVendor(f.vendor)
			f.read(p)
		} else if v := p.findVendor("json", w.value, isKey); v != nil {
			w.reset(line[at:])
			p.vendorJSON(v)
		} else {
			if w.whole && isEnvelopeKey(w.path) {
				setOnce(&wrapped, p.text())
			}
			continue
		}
		p.timeFromHeader(line[:at])
		return true
	}
	if wrapped == nil || p.unwrapped {
		return false
	}
	p.unwrapped = true
	defer func() { p.unwrapped = false }()
	return p.recognise(trim(wrapped))
}

// isEnvelopeKey reports whether collectors put the original record under this key.
func isEnvelopeKey(key []byte) bool {
	switch string(key) {
	case "message", "_raw", "result._raw", "event.original", "log":
		return true
	}
	return false
}

// members calls set with each scalar of the record and its path, from which prefix is removed.
func (p *parser) members(prefix string, set func(key, value []byte, whole bool)) {
	for w := &p.json; w.next(); {
		key := w.path
		if hasPrefix(key, prefix) {
			key = key[len(prefix):]
		}
		if len(w.value) > 0 && string(w.value) != "null" {
			set(key, p.text(), w.whole)
		}
	}
}

// timeOf reads a Unix time or a written one.
func (p *parser) timeOf(value []byte) int64 {
	if at := epoch(value); at != 0 {
		return at
	}
	return p.timeIn(value)
}

// lookup makes the event a DNS query. It names a site only if the type is a browser's and the name exists.
func (p *parser) lookup(name, recordType, code []byte) {
	p.url, p.host, p.question = nil, nil, true
	if isWebQuery(recordType) && string(code) != "NXDOMAIN" {
		p.host = name
	}
}

// markCloud marks the event as a cloud's.
func (p *parser) markCloud() { p.source = record.SourceCloud }
