package fetch

import (
	"bytes"
	"slices"
	"strings"

	"golang.org/x/net/html"

	"pure.example/pure/pkg/normalize"
)

// The kinds of part that a page's checks compare.
const (
	PartScript = "script"
	PartStyle  = "style"
	PartAPI    = "api"
)

// NamedPart is a script or a style sheet that a page's HTML names.
type NamedPart struct {
	Kind string
	URL  normalize.URL
}

// NamedParts returns the scripts and style sheets of the page at base, each once.
func NamedParts(base normalize.URL, body []byte) (parts []NamedPart) {
	for tokens := html.NewTokenizer(bytes.NewReader(body)); tokens.Next() != html.ErrorToken; {
		token := tokens.Token()
		kind, ref := "", attribute(token, "href")
		switch {
		case token.Type != html.StartTagToken && token.Type != html.SelfClosingTagToken:
			continue
		case token.Data == "script":
			kind, ref = PartScript, attribute(token, "src")
		case token.Data == "link" && strings.Contains(strings.ToLower(attribute(token, "rel")), "stylesheet"):
			kind = PartStyle
		case token.Data != "base":
			continue
		}
		u, err := normalize.Resolve(base, ref)
		switch part := (NamedPart{kind, u}); {
		case err != nil || ref == "":
		case kind == "":
			base = u
		case !slices.Contains(parts, part):
			parts = append(parts, part)
		}
	}
	return parts
}

func attribute(token html.Token, name string) string {
	for _, a := range token.Attr {
		if a.Key == name {
			return a.Val
		}
	}
	return ""
}

// MayHaveParts reports whether a page of this size that starts with body could request a script, a
// style sheet or an API. One that could not needs no browser.
func MayHaveParts(body []byte, size int64) bool {
	lower := bytes.ToLower(body)
	signs := []string{"<script", "stylesheet", "@import", "<iframe", "<frame", "onload", "onerror"}
	return int64(len(body)) < size ||
		slices.ContainsFunc(signs, func(sign string) bool { return bytes.Contains(lower, []byte(sign)) })
}

// WithoutTokens returns the URL of a page's part as it may be recorded.
func (c *Client) WithoutTokens(u normalize.URL) normalize.URL {
	clean, _ := c.rules.Clean(u, true)
	return clean
}

// MayRequestPart reports whether the safety and secrets rules let a page at asked request u as it is.
func (c *Client) MayRequestPart(asked, u normalize.URL) bool {
	_, secret := c.rules.Clean(u, false)
	return !secret && c.MayRequest(asked, u)
}
