package sanitize

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"pure.example/pure/pkg/normalize"
	"pure.example/pure/pkg/redact"
)

// The aggressive level builds a new document. No text of the original reaches it unless it is on
// one of these lists, is a date or a number, or is a URL's host or one of its path's plain words.
var (
	methods   = strings.Fields("GET HEAD POST PUT PATCH DELETE OPTIONS CONNECT TRACE")
	versions  = strings.Fields("http/0.9 http/1.0 http/1.1 http/2 http/2.0 http/3 http/3.0 h2 h3 unknown")
	schemes   = strings.Fields("data blob about file chrome chrome-extension moz-extension safari-extension")
	mimeKinds = strings.Fields("application audio font image multipart text video")
)

func oneOf(list []string, text, fallback string) string {
	if slices.ContainsFunc(list, func(word string) bool { return strings.EqualFold(word, text) }) {
		return text
	}
	return fallback
}

func (c *cleaner) allowedEntry(e *node) *node {
	request, response, timings := e.get("request"), e.get("response"), e.get("timings")
	content, status := response.get("content"), num(response, "status", "0")
	code, _ := strconv.Atoi(status.text())
	entry := object(
		"",
		str("startedDateTime", date(e.get("startedDateTime"))),
		num(e, "time", "0"),
		object(
			"request",
			str("method", oneOf(methods, request.get("method").text(), "OTHER")),
			str("url", c.allowedURL(request.get("url").text())),
			str("httpVersion", oneOf(versions, request.get("httpVersion").text(), "unknown")),
			array("cookies"),
			array("headers"),
			array("queryString"),
			num(request, "headersSize", "-1"),
			num(request, "bodySize", "-1"),
		),
		object(
			"response",
			status,
			str("statusText", http.StatusText(code)),
			str("httpVersion", oneOf(versions, response.get("httpVersion").text(), "unknown")),
			array("cookies"),
			array("headers"),
			object("content", num(content, "size", "0"), str("mimeType", c.mimeType(content.get("mimeType").text()))),
			str("redirectURL", ""),
			num(response, "headersSize", "-1"),
			num(response, "bodySize", "-1"),
		),
		object("cache"),
		object("timings", num(timings, "blocked", "-1"), num(timings, "dns", "-1"), num(timings, "connect", "-1"),
			num(timings, "ssl", "-1"), num(timings, "send", "0"), num(timings, "wait", "0"), num(timings, "receive", "0")),
	)
	if ref := e.get("pageref").text(); c.Learn != nil {
		entry.children = append(entry.children, str("pageref", ref)) // the pages may come after the entries
	} else if id, ok := c.pages[ref]; ok {
		entry.children = append(entry.children, str("pageref", id))
	}
	for _, message := range []*node{request, response} {
		c.add(countHeaders, len(message.get("headers").children))
		c.add(countCookies, len(message.get("cookies").children))
	}
	c.add(countParameters, len(request.get("queryString").children))
	c.add(countBodies, min(len(content.get("text").raw), 1)+min(len(request.get("postData").children), 1))
	c.add(countBodies, len(e.get("_webSocketMessages").children))
	return &entry
}

func (c *cleaner) allowedOther(n *node, inLog bool) []node {
	if !inLog || n.name != "pages" {
		return nil
	}
	pages := array("pages")
	for i, page := range n.children {
		timings, id := page.get("pageTimings"), fmt.Sprint("page_", i+1) // its own id can be any text
		if c.Learn != nil {
			c.pages[page.get("id").text()] = id
		}
		pages.children = append(pages.children, object("",
			str("startedDateTime", date(page.get("startedDateTime"))), str("id", id), str("title", ""),
			object("pageTimings", num(timings, "onContentLoad", "-1"), num(timings, "onLoad", "-1"))))
	}
	return []node{pages}
}

func allowedBeginning() []node {
	return []node{str("version", "1.2"), object("creator", str("name", "pure"), str("version", "1"))}
}

func date(n *node) string {
	at := time.Unix(0, 0) // the catalog reads this as an unknown date
	text := strings.ToUpper(strings.Replace(n.text(), " ", "T", 1))
	for _, zone := range [...]string{"Z07:00", "Z0700", "Z07", ""} { // ISO 8601 allows each
		if parsed, err := time.Parse("2006-01-02T15:04:05"+zone, text); err == nil {
			at = parsed
			break
		}
	}
	return at.UTC().Format("2006-01-02T15:04:05.000Z")
}

func (c *cleaner) mimeType(text string) string {
	text, _, _ = strings.Cut(text, ";")
	text = strings.TrimSpace(text)
	kind, subtype, _ := strings.Cut(strings.ToLower(text), "/")
	if !slices.Contains(mimeKinds, kind) || strings.Trim(subtype, "abcdefghijklmnopqrstuvwxyz0123456789.+-") != "" ||
		isIdentifier(subtype) ||
		c.Known.In(text) {
		return "x-unknown"
	}
	return kind + "/" + subtype
}

// parseWeb reads an http(s) or ws(s) URL. socket says which.
func parseWeb(raw string) (u normalize.URL, socket bool, err error) {
	rest, socket := strings.CutPrefix(raw, "ws")
	socket = socket && (strings.HasPrefix(rest, "://") || strings.HasPrefix(rest, "s://"))
	if socket {
		raw = "http" + rest
	}
	u, err = normalize.Parse(raw)
	return u, socket, err
}

func (c *cleaner) allowedURL(raw string) string {
	scheme, _, _ := strings.Cut(raw, ":")
	u, socket, err := parseWeb(raw)
	// Without a scheme only CONNECT's host:port is taken for a host.
	if err != nil || slices.Contains(schemes, scheme) ||
		u.SchemeGuessed && (!strings.Contains(raw, ":") || strings.Contains(raw, "@")) {
		return oneOf(schemes, scheme, "about") + ":" + redact.Blank
	}
	u.Userinfo, u.Host = "", c.host(u.Host)
	u = u.WithoutQuery()
	clean, _ := c.rules.Clean(u, true)
	segments, at := strings.Split(u.Path, "/"), 0
	for i, whole := range segments {
		segment, _, _ := strings.Cut(whole, ";")
		if segment != "" && segment != redact.Blank &&
			(at+len(segment) > len(clean.Path) || isIdentifier(redact.Decode(segment)) ||
				i > 0 && namesPerson(segments[i-1]) || c.Known.In(redact.Decode(segment))) {
			segment = redact.Blank
			c.add(countSegments, 1)
		}
		segments[i], at = segment, at+len(whole)+1
	}
	u.Path = strings.Join(segments, "/")
	if socket {
		return "ws" + strings.TrimPrefix(u.String(), "http")
	}
	return u.String()
}

// host blanks a known secret in the labels that lie below a site.
func (c *cleaner) host(host string) string {
	labels := strings.Split(strings.TrimSuffix(host, normalize.Site(host)), ".")
	if !slices.ContainsFunc(labels, c.Known.In) {
		return host
	}
	c.add(countCredentials, 1)
	return strings.ToLower(redact.Blank) + "." + normalize.Site(host)
}

func namesPerson(segment string) bool {
	return slices.Contains(
		[]string{"user", "users", "u", "profile", "profiles", "people", "member", "members", "customer", "customers"},
		strings.ToLower(segment))
}

// isIdentifier reports whether a path's segment is more than plain words, a year or a version.
func isIdentifier(segment string) bool {
	if len(segment) > 80 || strings.ContainsAny(segment, "@~=:{") {
		return true
	}
	for word := range strings.FieldsFuncSeq(segment, func(r rune) bool { return strings.ContainsRune("-_.+, ", r) }) {
		var digits, capitals int
		for _, r := range word {
			if r >= '0' && r <= '9' {
				digits++
			} else if r >= 'A' && r <= 'Z' {
				capitals++
			}
		}
		year := len(word) == 4 && digits == 4 && (word[:2] == "19" || word[:2] == "20")
		if digits >= 4 && !year || digits > 0 && len(word) > 6 || capitals > 4 || len(word) > 20 {
			return true
		}
	}
	return false
}
