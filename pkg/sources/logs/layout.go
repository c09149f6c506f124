package logs

import (
	"bytes"
	"slices"
)

// layout holds the keys of the last record, if that was an unknown vendor's. The next record with the same
// keys is one too, which spares it the search for every vendor's signature: half of its time.
type layout struct {
	syntax string // empty if there is none
	keys   []layoutKey
}

type layoutKey struct {
	key    []byte
	format *jsonFormat // that some value of this key would identify
}

// rememberLayout keeps the keys in p.fields, unless other values under them could make it a known vendor's record.
func (p *parser) rememberLayout(syntax string) {
	if p.envelopes > 0 {
		return
	}
	vendors := p.vendorsOf("pairs")
	if syntax == syntaxJSON {
		vendors = p.vendorsOf("json")
	}
	keys := slices.Grow(p.layout.keys[:0], len(p.fields))[:len(p.fields)]
	for i, f := range p.fields {
		isSignature := func(v *Vendor) bool { return matchesWord(f.key, v.Signature) }
		if slices.ContainsFunc(vendors, isSignature) || syntax == syntaxJSON && isEnvelopeKey(f.key) {
			return
		}
		keys[i] = layoutKey{key: append(keys[i].key[:0], f.key...)}
		if syntax == syntaxJSON {
			keys[i].format = jsonFormatByKey()[string(f.key)]
		}
	}
	p.layout = layout{syntax, keys}
}

// readLikeLast reads a line that has the layout of the one before it, and reports whether it has.
func (p *parser) readLikeLast(line []byte) bool {
	syntax := p.layout.syntax
	p.layout.syntax, p.fields = "", p.fields[:0]
	var header []byte
	if syntax == syntaxJSON {
		header = line[:find(line, 0, '{')]
		p.splitJSON(line[len(header):])
	} else {
		header = p.splitPairs(line)
	}
	same := slices.EqualFunc(p.fields, p.layout.keys, func(f namedField, k layoutKey) bool {
		return bytes.Equal(f.key, k.key) && (k.format == nil || k.format.accepts != nil && !k.format.accepts(f.value))
	})
	read := same && p.readOrdinary(syntax, header)
	if !read {
		return false
	}
	p.layout.syntax = syntax
	return true
}
