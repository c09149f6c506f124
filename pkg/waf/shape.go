package waf

import (
	"bytes"
	"unicode"

	"golang.org/x/net/html"
)

// shape is how much of a page a visitor sees.
type shape struct {
	text      int // characters, without white space
	passwords int // fields

	tokens *html.Tokenizer
	hidden bool
}

// read goes on through body until the text is longer than limit.
func (s *shape) read(body []byte, limit int) *shape {
	if s.tokens == nil {
		s.tokens = html.NewTokenizer(bytes.NewReader(body))
	}
	for tokens := s.tokens; s.text <= limit; {
		switch tokens.Next() {
		case html.ErrorToken:
			return s
		case html.TextToken:
			if s.hidden {
				continue
			}
			for _, r := range string(tokens.Text()) {
				if !unicode.IsSpace(r) {
					s.text++
				}
			}
		case html.StartTagToken, html.SelfClosingTagToken:
			name, more := tokens.TagName()
			switch string(name) {
			case "script", "style", "noscript", "iframe", "textarea":
				s.hidden = true
			case "input":
				for more {
					var key, value []byte
					key, value, more = tokens.TagAttr()
					if string(key) == "type" && bytes.EqualFold(value, []byte("password")) {
						s.passwords++
					}
				}
			}
		default:
			s.hidden = false
		}
	}
	return s
}
