package logs

import (
	"bytes"
	"cmp"
	"strings"
)

// followedWithin is how many bytes after a signature may hold its Vendor.FollowedBy.
const followedWithin = 96

// recordKinds holds what each kind of record means for the event that its fields have filled.
var recordKinds = map[string]func(p *parser, v *Vendor){
	"request": func(*parser, *Vendor) {},
	"threat":  func(p *parser, _ *Vendor) { p.threat = true },
	"handshake": func(p *parser, v *Vendor) {
		p.url, p.host, p.scheme = nil, p.fields.whole(v.Fields["server_name"]...), schemeHTTPS
		p.discountAllow()
	},
}

// namedField is one field of a record, in any syntax. It is cut if the line may have ended inside it.
type namedField struct {
	key, value []byte
	cut        bool
}

// namedFields holds the fields of one record, in its order.
type namedFields []namedField

func (fs *namedFields) add(key, value []byte, whole bool) {
	*fs = append(*fs, namedField{key, value, !whole})
}

// first returns the field of the first key that has a value. Of a repeated key only the first
// counts, since text that a client chose comes late and could imitate a key.
func (fs namedFields) first(keys ...string) namedField {
	for _, key := range keys {
		for i := range fs {
			if string(fs[i].key) != key {
				continue
			}
			if len(fs[i].value) > 0 {
				return fs[i]
			}
			break
		}
	}
	return namedField{}
}

// whole returns the value of first, or nil if it is cut.
func (fs namedFields) whole(keys ...string) []byte {
	if f := fs.first(keys...); !f.cut {
		return f.value
	}
	return nil
}

// findVendor returns the vendor of a syntax whose signature matches, or nil. rest follows the signature.
func (p *parser) findVendor(syntax string, rest []byte, matches func(signature string) bool) *Vendor {
	if p.vendors == nil {
		p.vendors = builtinVendors()
	}
	for _, v := range p.vendors[syntax] {
		if matches(v.Signature) && contains(rest[:min(len(rest), followedWithin)], v.FollowedBy) {
			p.fields = p.fields[:0]
			return v
		}
	}
	return nil
}

// parseVendorPairs reads key=value pairs, whose values may be quoted, bare, empty, or bare with spaces.
func parseVendorPairs(p *parser, line []byte, at int) bool {
	key := line[wordBefore(line, at):at]
	v := p.findVendor("pairs", line[at:], func(signature string) bool { return string(key) == signature })
	if v == nil {
		return false
	}
	for rest := line; len(rest) > 0; {
		key, value, after, whole := keyedField(rest, ' ')
		p.fields.add(key, value, whole)
		rest = after
	}
	// A bare host at the end of the line may be cut, and a shortened name can be somebody else's.
	last := p.fields[len(p.fields)-1:]
	if !hasSuffix(line, `"`) && len(last.whole(v.Fields["host"]...))+len(last.whole(v.Fields["server_name"]...)) > 0 {
		last[0].cut = true
	}
	p.readVendor(v, line[:find(line, 0, '=')])
	return true
}

func parseVendorCEF(p *parser, line []byte, at int) bool {
	v := p.findVendor("cef", line[at:], func(signature string) bool { return hasPrefix(line[at+1:], signature) })
	if v == nil || !p.eachCEF(line, at, v.Signature, p.fields.add) {
		return false
	}
	p.readVendor(v, line[:at])
	return true
}

func (p *parser) vendorJSON(v *Vendor) {
	p.members("", func(key, value []byte, whole bool) {
		start := len(p.arena)
		p.arena = append(p.arena, key...) // the walker reuses the key's memory
		p.fields.add(p.arena[start:], value, whole)
	})
	p.readVendor(v, nil)
}

// readVendor fills the event from p.fields, whatever syntax they came in.
func (p *parser) readVendor(v *Vendor, header []byte) {
	p.noteVendor(v.Name)
	kind := v.kindOf(p.fields)
	if kind == "" {
		return
	}
	get := func(field string) []byte { return p.fields.whole(v.Fields[field]...) }
	url := p.fields.first(v.Fields["url"]...)
	p.event = event{
		url: url.value, urlCut: url.cut, host: get("host"), port: get("port"), scheme: schemeOf(get("protocol")),
		user: get("user"), address: get("address"), method: get("method"), category: get("category"),
	}
	action := get("action")
	p.action = cmp.Or(actionNames[v.Actions[string(action)]], actionOf(action))
	for _, key := range v.Fields["category"] { // a custom category under one key may hide the vendor's under another
		p.addCategory(p.fields.whole(key))
	}
	p.at = p.timeOf(get("timestamp"))
	if seconds, ok := clockTime(get("time")); ok && p.at == 0 && numericDate(get("date")) != 0 {
		p.at = numericDate(get("date")) + seconds
	}
	recordKinds[kind](p, v)
	p.timeFromHeader(header)
}

// kindOf returns the kind of a record, or "" if it names no site.
func (v *Vendor) kindOf(fields namedFields) string {
	if len(v.Records) == 0 {
		return "request"
	}
	for _, rule := range v.Records {
		matches := true
		for key, want := range rule.When {
			prefix, wildcard := strings.CutSuffix(want, "*")
			value := fields.whole(key)
			matches = matches && (string(value) == want || wildcard && bytes.HasPrefix(value, []byte(prefix)))
		}
		if matches {
			return rule.Kind
		}
	}
	return ""
}
