package fetch

import (
	"bytes"
	"io"
	"mime"
	"net/http"
	"strings"
	"time"

	"golang.org/x/net/html"
	"golang.org/x/net/html/charset"

	"pure.example/pure/pkg/normalize"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/verbose"
	"pure.example/pure/pkg/waf"
)

const (
	maxBody = 1 << 20   // read, after decompression
	maxKept = 256 << 10 // of these, kept for the title and the signatures
	maxText = 200

	maxKeptData = 4 << 10 // of what is no HTML: a refusal may be plain text or JSON
)

// page is what a response held.
type page struct {
	header    http.Header
	body      []byte
	mediaType string
	size      int64
	truncated bool
	facts     *record.Content
	stream    *record.EventStream
	lastRead  time.Time
}

// setPage replaces what the result holds of the last response.
func (res *Result) setPage(p page) {
	res.Header, res.Body, res.ProxyError = p.header, p.body, waf.ProxyError(p.header)
	res.ContentType, res.Size, res.Truncated = p.mediaType, p.size, p.truncated
	res.Content, res.Stream, res.Pong = p.facts, p.stream, false
	res.Title, res.Page, res.ProxyDetail, res.RedirectHost = "", record.Page{}, "", ""
	res.CSP, res.Via, res.Caches, res.Aged, res.Server = "", "", nil, false, ""
}

// identify works out what the last response, which came from u, is.
func (c *Client) identify(res *Result, asked, u normalize.URL, status int) {
	h := res.Header
	r := waf.Response{Asked: asked, Status: status, Header: h, Body: res.Body, Cut: int64(len(res.Body)) < res.Size}
	if IsHTML(res.ContentType) || res.ContentType == "" {
		r.Title = title(res.Body, h.Get("Content-Type"))
	} else if status < http.StatusBadRequest {
		r.Body = nil // a script or a feed may hold any marker
	}
	redirectHost := ""
	if waf.Redirects(status, h) {
		if target, err := normalize.Resolve(u, h.Get("Location")); err == nil {
			r.Location, redirectHost = target.String(), target.Host
		}
	}
	res.Page = c.pages.Match(&r)
	if res.Page.Kind != "" { // the redirect is not followed, so no hop will name its host
		res.RedirectHost = redirectHost
		verbose.Log("signature", "host", u.Host, "kind", res.Page.Kind, "name", res.Page.Name)
	}
	// A firewall's page may greet the user by name.
	if res.Page.Kind != record.PageFilterBlock {
		res.Title = clip(c.rules.Text(r.Title))
	}
	if res.ProxyAnswered() {
		res.ProxyDetail = waf.ProxyDetail(res.Page, h, res.Body)
	}
	res.Server = clip(h.Get("Server"))
	res.CSP, res.Via, res.Caches, res.Aged = c.policy(h), clip(strings.Join(h["Via"], ", ")), caches(h), len(h["Age"]) > 0
}

// IsHTML reports whether a visit's content type is that of a page.
func IsHTML(mediaType string) bool {
	return mediaType == "text/html" || mediaType == "application/xhtml+xml"
}

func mediaTypeOf(header http.Header) string {
	mediaType, _, _ := mime.ParseMediaType(header.Get("Content-Type"))
	return clip(mediaType)
}

// readPage reads up to limit bytes of a body, and keeps its start.
func readPage(header http.Header, body io.Reader, limit int64) (page, error) {
	p := page{header: header, mediaType: mediaTypeOf(header)}
	kept := int64(maxKeptData)
	if IsHTML(p.mediaType) || p.mediaType == "" {
		kept = maxKept
	}
	meter := &bodyMeter{Reader: io.LimitReader(body, limit)}
	var err error
	p.body, err = io.ReadAll(io.LimitReader(meter, kept))
	if err == nil && meter.size == kept {
		_, err = io.Copy(io.Discard, meter)
	}
	if err == nil && meter.size == limit {
		var more int64
		more, err = io.Copy(io.Discard, io.LimitReader(body, 1))
		p.truncated = more > 0
	}
	p.size, p.lastRead, p.facts = meter.size, meter.lastRead, meter.facts(p)
	return p, err
}

func title(body []byte, contentType string) string {
	if len(body) == 0 {
		return ""
	}
	text, err := charset.NewReader(bytes.NewReader(body), contentType)
	if err != nil {
		return ""
	}
	for tokens := html.NewTokenizer(text); ; {
		switch tokens.Next() {
		case html.ErrorToken:
			return ""
		case html.StartTagToken:
			if name, _ := tokens.TagName(); string(name) != "title" {
				continue
			}
			next := tokens.Next()
			if next == html.TextToken {
				return strings.Join(strings.Fields(string(tokens.Text())), " ")
			}
		default:
		}
	}
}

// clip makes a server's text fit to be stored, and frees what it was cut from.
func clip(s string) string { return strings.Clone(strings.ToValidUTF8(s[:min(len(s), maxText)], "")) }
