package sanitize

import (
	"encoding/base64"
	"slices"
	"strings"
	"unicode/utf8"

	"pure.example/pure/pkg/redact"
)

// MaxBody is the size of the largest body that is inspected. A larger one is removed.
const MaxBody = 8 << 20

// cleanedBody marks a string that has been cleaned as a body, so that the later walk leaves it alone.
const cleanedBody = 'd'

// body cleans a request's postData or a response's content.
func (c *cleaner) body(holder *node) {
	encoded := strings.EqualFold(holder.get("encoding").text(), "base64")
	c.content(holder.get("text"), strings.ToLower(holder.get("mimeType").text()), encoded)
	if params := holder.get("params"); c.level == Medium && c.Learn == nil && len(params.children) > 0 {
		params.children = nil
		c.add(countBodies, 1)
	}
	if holder.get("_file").kind != 0 && c.Learn == nil {
		c.run.Notef("some bodies are in files beside the HAR, which are not cleaned: do not pass them on")
	}
}

// message cleans a WebSocket or event-stream message.
func (c *cleaner) message(m *node) { c.content(m.get("data"), "", m.get("opcode").text() == "2") }

func (c *cleaner) content(n *node, mimeType string, encoded bool) {
	if n.kind != '"' || len(n.raw) == len(`""`) {
		return
	}
	switch {
	case c.level == Medium && c.Learn == nil:
		c.add(countBodies, 1)
		n.set("")
	case len(n.raw) > MaxBody:
		c.add(countUnreadable, 1)
		n.set("")
	default:
		old := n.text()
		c.replace(n, old, c.cleanBody(old, mimeType, encoded))
	}
	n.kind = cleanedBody
}

func (c *cleaner) cleanBody(text, mimeType string, encoded bool) string {
	plain := text
	if encoded {
		plain, encoded = decodeBody(text, mimeType)
	}
	m := c.Masker
	m.Code = strings.Contains(mimeType, "script") || strings.Contains(mimeType, "css")
	binary := isBinary(plain) && !strings.HasPrefix(mimeType, "multipart/")
	if binary && isMedia(mimeType) && !c.Known.In(plain) {
		return text
	}
	masked := c.mask(m, plain)
	switch {
	case binary: // protobuf and the like have no names to go by
		c.add(countUnreadable, 1)
		return ""
	case masked == plain:
		return text
	case encoded:
		return base64.StdEncoding.EncodeToString([]byte(masked))
	}
	return masked
}

// decodeBody undoes base64, and any compression inside it. If text is no base64, it comes back as it is.
func decodeBody(text, mimeType string) (plain string, ok bool) {
	data, err := base64.StdEncoding.DecodeString(text)
	if err != nil {
		return text, false
	}
	plain = string(data)
	if isBinary(plain) && !isMedia(mimeType) {
		if unpacked, whole := redact.Unpack(data); whole && len(unpacked) > 0 {
			plain = string(unpacked)
		}
	}
	return plain, true
}

// isBinary looks at the start of a body. A text may end in NUL, as a STOMP frame does.
func isBinary(body string) bool {
	head := strings.TrimRight(body[:min(len(body), 512)], "\x00\n")
	invalid := 0
	for _, r := range head {
		if r == utf8.RuneError {
			invalid++
		} else if r < ' ' && r != '\t' && r != '\r' && r != '\n' && r != '\f' && r != '\x1e' {
			return true
		}
	}
	return invalid > 3+len(head)/8
}

func isMedia(mimeType string) bool {
	return !strings.Contains(mimeType, "svg") &&
		slices.ContainsFunc([]string{"image/", "font", "audio/", "video/", "wasm"},
			func(kind string) bool { return strings.Contains(mimeType, kind) })
}
