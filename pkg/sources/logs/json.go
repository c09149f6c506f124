package logs

import (
	"bytes"
	"cmp"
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
	{"Suricata", (*parser).suricata, []string{"event_type", "event.event_type"}, isSuricataType},
	{"AWS", (*parser).suricata, []string{"firewall_name"}, nil},
	{"AWS", (*parser).route53, []string{"query_timestamp", "srcids.instance"}, nil},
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
	var wrapped [4][]byte
	var stamp []byte
	w, byKey, vendors, envelopes := &p.json, jsonFormatByKey(), p.vendorsOf("json"), 0
	for w.reset(line[at:]); w.next(); {
		if f := byKey[string(w.path)]; f != nil && (f.accepts == nil || f.accepts(w.value)) {
			w.reset(line[at:])
			p.noteVendor(f.vendor)
			f.read(p)
			p.timeFromHeader(line[:at])
			return true
		} else if v := jsonVendor(vendors, w); v != nil {
			p.readJSON(v, line, at)
			return true
		}
		if isEnvelopeTime(w.path) {
			stamp = w.value
		} else if w.whole && envelopes < len(wrapped) && isEnvelopeKey(w.path) {
			wrapped[envelopes] = p.text()
			envelopes++
		}
	}
	for _, inner := range wrapped[:envelopes] {
		if p.recogniseWrapped(inner) {
			if p.lacksDate() {
				p.at = cmp.Or(plainTime(stamp), p.at)
			}
			return true
		}
	}
	p.fields = p.fields[:0]
	// A brace in a value of some other syntax, such as a URL's, starts no record.
	if at > 0 && line[at-1] != ' ' && line[at-1] != '>' && line[at-1] != ':' && line[at-1] != '\t' {
		return false
	}
	p.splitJSON(line[at:])
	return p.readNewLayout(syntaxJSON, line[:at])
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
