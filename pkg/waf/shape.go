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
	words  *bytes.Buffer // takes the text, if set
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
			text := tokens.Text()
			if s.words != nil {
				s.words.Write(text)
				s.words.WriteByte(' ')
			}
			for _, r := range string(text) {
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

// ThinText returns the visible text of a page that shows no more than a block page does, and else nil.
func ThinText(body []byte) []byte {
	s := shape{words: new(bytes.Buffer)}
	read := s.read(body, defaultMaxText)
	if read.text > defaultMaxText {
		return nil
	}
	return s.words.Bytes()
}
