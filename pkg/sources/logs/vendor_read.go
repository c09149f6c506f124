package logs

import (
	"bytes"
	"errors"

	"pure.example/pure/pkg/sources"
)

// followedWithin is how many bytes after a signature may hold its Vendor.FollowedBy.
const followedWithin = 96

// recordKinds holds what each kind of record means for the event that its fields have filled.
var recordKinds = map[string]func(p *parser){
	"request": func(*parser) {},
	"allowed": func(p *parser) { p.action = max(p.action, sources.ActionAllowed) },
	"blocked": func(p *parser) { p.action = max(p.action, sources.ActionBlocked) },
	"threat":  func(p *parser) { p.threat = true },
	"handshake": func(p *parser) {
		p.url, p.host, p.scheme, p.strangeVerdict = nil, p.values.text[fieldServerName], schemeHTTPS, nil
		p.discountAllow()
	},
}

// vendorsOf returns the vendors of a syntax.
func (p *parser) vendorsOf(syntax string) []*Vendor {
	if p.vendors == nil {
		p.vendors = builtinVendors()
	}
	return p.vendors[syntax]
}

// followed reports whether rest, which follows the vendor's signature, has what must come there.
func (v *Vendor) followed(rest []byte) bool {
	return contains(rest[:min(len(rest), followedWithin)], v.FollowedBy)
}

// recogniseOwn tries the formats that the user has described, which come before all others.
func (p *parser) recogniseOwn(line []byte) bool {
	builtin := p.vendors
	p.vendors = p.own
	defer func() { p.vendors = builtin }()
	bar := find(line, 0, '|')
	isCEF := bar < len(line) && parseVendorCEF(p, line, bar)
	if isCEF {
		return true
	}
	if at := find(line, 0, '{'); at < len(line) && len(p.own["json"]) > 0 {
		for p.json.reset(line[at:]); p.json.next(); {
			if v := jsonVendor(p.own["json"], &p.json); v != nil {
				p.readJSON(v, line, at)
				return true
			}
		}
	}
	for at := find(line, 0, '='); at < min(len(line), maxHeader); at = find(line, at+1, '=') {
		parsed := parseVendorPairs(p, line, at)
		if parsed {
			return true
		}
	}
	return p.parseVendorText(line)
}

func parseVendorPairs(p *parser, line []byte, at int) bool {
	key := line[keyBefore(line, at):at]
	for _, v := range p.vendorsOf("pairs") {
		if !matchesWord(key, v.Signature) || !v.followed(line[at:]) {
			continue
		}
		p.matchPatterns(v, line)
		header := p.splitPairs(line)
		// A shortened name can be somebody else's.
		if last := &p.fields[len(p.fields)-1]; v.HostNeverLast && !hasSuffix(line, `"`) {
			f := v.names.of(last.key).field
			last.cut = last.cut || f == fieldHost || f == fieldServerName
		}
		p.readVendor(v, header)
		return true
	}
	return false
}

func parseVendorCEF(p *parser, line []byte, at int) bool {
	if !isCEF(line, at) {
		return false
	}
	for _, v := range p.vendorsOf("cef") {
		if hasPrefix(line[at+1:], v.Signature) && v.followed(line[at:]) {
			p.matchPatterns(v, line)
			p.splitCEF(line, at)
			p.readVendor(v, line[:at])
			return true
		}
	}
	return false
}

// jsonVendor returns the vendor whose signature is the walker's key, or nil.
func jsonVendor(vendors []*Vendor, w *jsonWalker) *Vendor {
	for _, v := range vendors {
		if matchesWord(w.path, v.Signature) && v.followed(w.value) {
			return v
		}
	}
	return nil
}

func (p *parser) readJSON(v *Vendor, line []byte, at int) {
	p.matchPatterns(v, line)
	p.splitJSON(line[at:])
	p.readVendor(v, line[:at])
}

// parseVendorText reads a line of positional text by a vendor's patterns. Any key=value in it counts too.
func (p *parser) parseVendorText(line []byte) bool {
	start := line[:min(len(line), maxHeader)]
	for _, v := range p.vendorsOf("text") {
		at := bytes.Index(start, []byte(v.Signature))
		if at < 0 || !v.followed(line[at:]) {
			continue
		}
		if from := p.matchPatterns(v, line); from >= 0 {
			p.splitPairs(line)
			p.readVendor(v, line[:from])
			return true
		}
	}
	return false
}

// maxMatched is how much of a line a pattern sees.
const maxMatched = 16 << 10

// matchPatterns begins p.fields with the groups of the first pattern that matches, and returns where
// the match starts, or -1.
func (p *parser) matchPatterns(v *Vendor, line []byte) int {
	p.fields = p.fields[:0]
	patterns, _ := v.patterns() // replay has reported a pattern that does not compile
	for _, pattern := range patterns {
		match := pattern.FindSubmatchIndex(line[:min(len(line), maxMatched)])
		if match == nil {
			continue
		}
		for i, key := range pattern.keys {
			if from, end := match[2*i], match[2*i+1]; len(key) > 0 && from >= 0 {
				p.fields.add(key, line[from:end], end < maxMatched)
			}
		}
		return match[0]
	}
	return -1
}

// readVendor fills the event from p.fields, whatever syntax they came in.
func (p *parser) readVendor(v *Vendor, header []byte) {
	p.noteVendor(v.Name)
	kind := v.kindOf(p.fields)
	if kind == "" {
		return
	}
	p.takeFields(v)
	if method, own := v.methods[string(p.values.text[fieldMethod])]; own {
		p.values.text[fieldMethod] = method
	}
	p.fillEvent()
	recordKinds[kind](p)
	p.dateRecord(header)
	p.rememberAsker()
}

// dateRecord dates a record by its own fields, else by its header.
func (p *parser) dateRecord(header []byte) {
	switch err := p.fillTime(); {
	case errors.Is(err, errAmbiguous), errors.Is(err, errOrder):
		p.ambiguousDate = string(p.dateText())
	case err != nil:
		p.unreadTimes++
	}
	p.timeFromHeader(header)
}

// rememberAsker gives a resolver's verdict the client of the question before it. Without one it would
// count as a further client.
func (p *parser) rememberAsker() {
	switch {
	case !p.question || len(p.host) == 0:
	case len(p.address) > 0:
		p.lastQuestion, p.lastAsker = append(p.lastQuestion[:0], p.host...), append(p.lastAsker[:0], p.address...)
	case bytes.Equal(p.host, p.lastQuestion):
		start := len(p.arena)
		p.arena = append(p.arena, p.lastAsker...)
		p.address = p.arena[start:]
	}
}

// kindOf returns the kind of a record, or "" if it names no site.
func (v *Vendor) kindOf(fields namedFields) string {
	if len(v.Records) == 0 {
		return "request"
	}
	for _, rule := range v.Records {
		matches := true
		for key, want := range rule.When {
			value := fields.whole(key)
			matches = matches && len(value) > 0 && matchesWord(value, want)
		}
		if matches {
			return rule.Kind
		}
	}
	return ""
}
