package normalize

import (
	"strings"
	"sync"
	"unicode/utf8"

	whatwg "github.com/nlnwa/whatwg-url/url"
)

// whatwgParser parses as browsers do. Its library predates two changes to the standard: ^ is escaped in a
// path, and an ASCII host is not checked for valid Punycode. For the second, the prefix is hidden from it.
var whatwgParser = sync.OnceValue(func() whatwg.Parser {
	return whatwg.NewParser(
		whatwg.WithPathPercentEncodeSet(whatwg.PathPercentEncodeSet.Set('^')),
		whatwg.WithPreParseHostFunc(func(_ *whatwg.Url, host string) string {
			if classesOf(host)&escapedInPath != 0 || strings.Contains(host, "%") {
				return host
			}
			return strings.ReplaceAll(strings.ToLower(host), "xn--", disguisedPunycodePrefix)
		}),
	)
})

const disguisedPunycodePrefix = "xn-_pure_-"

// parseWHATWG reads raw, relative to base if there is one, with a full WHATWG parser.
func parseWHATWG(base, raw string) (URL, error) {
	var (
		w   *whatwg.Url
		err error
	)
	raw = escapeInvalidUTF8(raw)
	if base == "" {
		w, err = whatwgParser().Parse(raw)
	} else {
		w, err = whatwgParser().ParseRef(base, raw)
	}
	if err != nil {
		return URL{}, ErrInvalid
	}
	if w.Scheme() != "http" && w.Scheme() != "https" {
		return URL{}, ErrScheme
	}
	u := URL{
		Scheme:   w.Scheme(),
		Userinfo: w.Username(),
		Host:     strings.ReplaceAll(strings.Trim(w.Hostname(), "[]"), disguisedPunycodePrefix, "xn--"),
		Port:     w.Port(),
		Path:     w.Pathname(),
		Query:    w.Query(),
		HasQuery: strings.Contains(w.Href(true), "?"),
	}
	if w.Password() != "" {
		u.Userinfo += ":" + w.Password()
	}
	return checkLength(u)
}

// escapeInvalidUTF8 escapes the bytes that are not UTF-8, which the parser would turn into U+FFFD.
func escapeInvalidUTF8(s string) string {
	if utf8.ValidString(s) {
		return s
	}
	b := make([]byte, 0, len(s)+16)
	for len(s) > 0 {
		r, n := utf8.DecodeRuneInString(s)
		if r == utf8.RuneError && n == 1 {
			b = appendEscaped(b, s[0])
		} else {
			b = append(b, s[:n]...)
		}
		s = s[n:]
	}
	return string(b)
}
