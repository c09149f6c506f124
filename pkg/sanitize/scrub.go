package sanitize

import (
	"slices"
	"strings"

	"pure.example/pure/pkg/normalize"
	"pure.example/pure/pkg/redact"
)

// The light and medium levels keep the document, and visit every string in it, known field or not.
// The same walk runs twice: once to learn the secrets, then to blank them.

// mask returns text without what is sensitive. While learning it returns text as it is.
func (c *cleaner) mask(m redact.Masker, text string) string {
	if m.Learn != nil {
		m.LearnFrom(text)
		return text
	}
	return m.Mask(text, c.count)
}

func (c *cleaner) replace(n *node, old, text string) {
	if text != old {
		n.set(text)
	}
}

func (c *cleaner) scrubEntry(e *node) *node {
	request := e.get("request")
	url := request.get("url")
	old := url.text()
	clean := c.scrubURL(old)
	url.set("") // the walk would mask its host too
	c.body(request.get("postData"))
	c.body(e.get("response").get("content"))
	for _, list := range []string{"_webSocketMessages", "_eventSourceMessages"} {
		for i := range e.get(list).children {
			c.message(&e.get(list).children[i])
		}
	}
	c.walk(e, "")
	e.get("request").get("url").set(clean)
	return e
}

func (c *cleaner) scrubOther(n *node, _ bool) []node {
	holder := object("", *n)
	c.walk(&holder, "")
	return holder.children
}

// networkMembers holds the members that describe the network that a HAR was recorded in.
var networkMembers = []string{"serverIPAddress", "_securityDetails", "_file"}

// walk cleans n and all below it. under is the sensitive name, if any, of what holds it.
func (c *cleaner) walk(n *node, under string) {
	if n.kind == '"' {
		c.scalar(n, under)
		return
	}
	if c.level == Medium {
		n.children = slices.DeleteFunc(n.children,
			func(child node) bool { return slices.Contains(networkMembers, child.name) })
	}
	for i := range n.children {
		switch child := &n.children[i]; {
		case child.kind == cleanedBody:
			child.kind = '"'
		case child.name == "cookies":
			c.cookies(child)
		case child.name == "value" && n.get("name").kind == '"':
			c.field(child, redact.Decode(n.get("name").text()))
		case child.kind == '"' || child.kind == '0' && strings.HasPrefix(child.name, "_"):
			c.field(child, child.name)
			if under != "" && child.kind == '"' {
				c.scalar(child, under)
			}
		case child.name != "" && c.IsSensitiveName(child.name):
			c.walk(child, child.name)
		default:
			c.walk(child, under)
		}
		if child := &n.children[i]; len(child.name) > len("startedDateTime") {
			child.name = c.mask(c.Masker, child.name)
		}
	}
}

// field cleans a value that has a name: a header's, a parameter's or a member's.
func (c *cleaner) field(n *node, name string) {
	if n.kind == '{' || n.kind == '[' {
		if !c.IsSensitiveName(name) {
			name = ""
		}
		c.walk(n, name)
		return
	}
	m, old := c.Masker, n.text()
	if name == "comment" || name == "_error" { // free text has no names to go by
		m.Kinds |= redact.Opaque
	}
	if m.Learn != nil {
		m.LearnFrom(old)
		m.LearnHeader(name, old)
		return
	}
	text, kind := m.Header(name, old)
	if text != old {
		c.count(kind)
	}
	// What follows a login's scheme is blank by now, and would itself be taken for a token.
	if scheme, rest, _ := strings.Cut(text, " "); rest != redact.Blank || !strings.EqualFold(scheme, "bearer") {
		text = c.mask(m, text)
	}
	c.replace(n, old, text)
}

func (c *cleaner) scalar(n *node, under string) {
	if old := n.text(); under != "" && len(old) >= 8 {
		c.field(n, under)
	} else {
		c.replace(n, old, c.mask(c.Masker, old))
	}
}

// cookies blanks every value, whatever its name.
func (c *cleaner) cookies(list *node) {
	for i := range list.children {
		cookie := &list.children[i]
		value := cookie
		if cookie.kind == '{' {
			value = cookie.get("value")
		}
		if old := value.text(); old != "" && old != redact.Blank {
			if c.Learn != nil {
				c.Learn.Add("", old, redact.Credential)
				c.LearnFrom(old) // what is inside it may recur too
			}
			c.add(countCookies, 1)
			value.set(redact.Blank)
		}
	}
	c.walk(list, "")
}

// scrubURL cleans a request's URL, and keeps its scheme and site.
func (c *cleaner) scrubURL(raw string) string {
	if kind, payload, ok := strings.Cut(raw, ","); ok && strings.HasPrefix(kind, "data:") {
		if c.mask(c.Masker, payload) != payload ||
			payload != redact.Blank && (c.level == Medium || !isMedia(kind[len("data:"):])) {
			c.add(countBodies, 1)
			payload = redact.Blank
		}
		return c.mask(c.Masker, kind) + "," + payload
	}
	u, _, err := parseWeb(raw)
	scheme, rest, ok := strings.Cut(raw, "://")
	if err != nil || !ok {
		return c.mask(c.Masker, raw)
	}
	end := strings.IndexAny(rest+"/", `/?#\`)
	authority, rest := rest[:end], rest[end:]
	if at := strings.LastIndexByte(authority, '@'); at >= 0 {
		c.mask(c.Masker, "://"+authority)
		authority = authority[at+1:]
	}
	if host := c.host(u.Host); host != u.Host {
		authority = normalize.URL{Scheme: u.Scheme, Host: host, Port: u.Port}.Authority()
	}
	if c.level == Medium { // a share link names a person's document
		path := rest[:strings.IndexAny(rest+"?", "?#")]
		if clean, cut := c.rules.Clean(u.WithoutQuery(), true); cut && c.Learn == nil && strings.HasPrefix(path, clean.Path) {
			rest = clean.Path + c.mask(redact.Masker{Kinds: redact.All}, path[len(clean.Path):]) + rest[len(path):]
		}
	}
	// The path is masked together with its host, since some paths are secret only on certain hosts.
	site := "x://" + strings.Trim(u.Host, "0123456789.:")
	if masked, ok := strings.CutPrefix(c.mask(c.Masker, site+rest), site); ok {
		return scheme + "://" + authority + masked
	}
	return scheme + "://" + authority + c.mask(c.Masker, rest)
}
