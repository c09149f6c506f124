package sanitize

import (
	"bytes"
	"slices"
	"sync"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Exporters write duplicate names and raw bytes.
var lenient = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

// node is a JSON value. It keeps its members' order and its scalars' spelling, so that what is
// harmless comes out as it went in, and a body is not even unquoted unless somebody asks.
type node struct {
	name     string // in its object
	kind     jsontext.Kind
	raw      []byte // of a scalar
	children []node
}

// parse reads a value that a decoder has already found valid, so it has nothing to check and
// jumps over a body at the speed of a byte search.
func parse(text []byte) node {
	p := parsers.Get().(*parser)
	defer parsers.Put(p)
	p.text, p.at = text, 0
	return p.value()
}

var parsers = sync.Pool{New: func() any { return new(parser) }}

type parser struct {
	text []byte
	at   int
	open []node // the members of the objects and arrays that have not ended yet
}

// peek returns the first byte of the next value, or of its container's end.
func (p *parser) peek() byte {
	for c := p.text[p.at]; c <= ' ' || c == ',' || c == ':'; c = p.text[p.at] {
		p.at++
	}
	return p.text[p.at]
}

func (p *parser) value() (n node) {
	first := p.peek()
	start := p.at
	p.at++
	switch first {
	case '{', '[':
		from := len(p.open)
		for p.peek() != first+2 { // } follows { by two, and ] follows [
			var name node
			if first == '{' {
				name = p.value()
			}
			child := p.value()
			child.name = name.text()
			p.open = append(p.open, child)
		}
		n.children, p.open = slices.Clone(p.open[from:]), p.open[:from]
		p.at++
	case '"':
		for escaped := true; escaped; {
			p.at += bytes.IndexByte(p.text[p.at:], '"') + 1
			escaped = false
			for i := p.at - 2; p.text[i] == '\\'; i-- {
				escaped = !escaped
			}
		}
		n.raw = p.text[start:p.at]
	default:
		for p.at < len(p.text) && p.text[p.at] > ' ' && p.text[p.at] != ',' && p.text[p.at] != '}' && p.text[p.at] != ']' {
			p.at++
		}
		n.raw = p.text[start:p.at]
	}
	n.kind = jsontext.Value(p.text[start:]).Kind()
	return n
}

// absent stands for a member that is not there. Nothing changes it, as it is no scalar.
var absent node

func (n *node) get(name string) *node {
	for i := range n.children {
		if n.children[i].name == name {
			return &n.children[i]
		}
	}
	return &absent
}

// text returns a string's value, a number's spelling, or "".
func (n *node) text() string {
	switch {
	case n.kind == '0':
		return string(n.raw)
	case n.kind != '"':
		return ""
	case bytes.IndexByte(n.raw, '\\') < 0 && utf8.Valid(n.raw):
		return string(n.raw[1 : len(n.raw)-1])
	}
	plain := buffers.Get().(*[]byte)
	defer buffers.Put(plain)
	*plain, _ = jsontext.AppendUnquote((*plain)[:0], n.raw) // bad UTF-8 becomes U+FFFD
	return string(*plain)
}

var buffers = sync.Pool{New: func() any { return new([]byte) }}

func (n *node) set(text string) {
	n.kind, n.children = '"', nil
	n.raw, _ = jsontext.AppendQuote(make([]byte, 0, len(text)+len(text)/8+2), text)
}

func (n *node) appendTo(b []byte) []byte {
	if n.kind != '{' && n.kind != '[' {
		if !utf8.Valid(n.raw) || bytes.Contains(n.raw, []byte(`\ud`)) ||
			bytes.Contains(n.raw, []byte(`\uD`)) { // maybe half a surrogate pair
			n.set(n.text())
		}
		return append(b, n.raw...)
	}
	b = append(b, byte(n.kind))
	for i := range n.children {
		if i > 0 {
			b = append(b, ',')
		}
		if n.kind == '{' {
			b, _ = jsontext.AppendQuote(b, n.children[i].name)
			b = append(b, ':')
		}
		b = n.children[i].appendTo(b)
	}
	return append(b, byte(n.kind)+2)
}

func object(name string, children ...node) node {
	return node{name: name, kind: '{', children: children}
}

func array(name string, children ...node) node {
	return node{name: name, kind: '[', children: children}
}

func str(name, text string) node {
	n := node{name: name}
	n.set(text)
	return n
}

// num returns the member of from if it is a number, else the fallback.
func num(from *node, name, fallback string) node {
	if n := from.get(name); n.kind == '0' && len(n.raw) <= 24 {
		return *n
	}
	return node{name: name, kind: '0', raw: []byte(fallback)}
}
