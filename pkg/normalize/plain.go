package normalize

import (
	"strconv"
	"strings"
)

// parsePlain reads the URLs that need none of a browser's repairs, and reports false for all others.
// An already normal URL costs no allocation.
func parsePlain(raw string) (u URL, ok bool) {
	switch {
	case strings.HasPrefix(raw, "https://"):
		u.Scheme = "https"
	case strings.HasPrefix(raw, "http://"):
		u.Scheme = "http"
	default:
		return u, false
	}
	if raw[len(raw)-1] <= ' ' {
		return u, false
	}
	rest, _, _ := strings.Cut(raw[len(u.Scheme)+3:], "#")
	rest, u.Query, u.HasQuery = strings.Cut(rest, "?")
	u.Path = "/"
	if i := strings.IndexByte(rest, '/'); i >= 0 {
		rest, u.Path = rest[:i], rest[i:]
	}
	u.Host, u.Port, _ = strings.Cut(rest, ":")
	if !plainHost(u.Host) || !plainPort(u.Port) {
		return u, false
	}
	u.Host = strings.ToLower(u.Host)
	if u.Port == defaultPort(u.Scheme) {
		u.Port = ""
	}
	inPath, inQuery := classesOf(u.Path), classesOf(u.Query)
	if (inPath|inQuery)&ignored != 0 || inPath&backslash != 0 || hasDotSegment(u.Path) {
		return u, false
	}
	if inPath&escapedInPath != 0 {
		u.Path = escape(u.Path, escapedInPath)
	}
	if inQuery&escapedInQuery != 0 {
		u.Query = escape(u.Query, escapedInQuery)
	}
	return u, true
}

// plainHost reports whether host is an ordinary ASCII name or a dotted-decimal address.
func plainHost(host string) bool {
	if host == "" || host[0] == '.' || host[len(host)-1] == '.' || classesOf(host)&notInName != 0 {
		return false
	}
	// A last label that starts with a digit may be an address in octal or hex.
	return !isDigit(host[strings.LastIndexByte(host, '.')+1]) || IsIP(host)
}

func plainPort(port string) bool {
	if port == "" {
		return true
	}
	_, err := strconv.ParseUint(port, 10, 16)
	return err == nil && port[0] != '0'
}

func hasDotSegment(path string) bool {
	if !strings.Contains(path, "/.") && !strings.Contains(path, "/%2") {
		return false
	}
	for segment := range strings.SplitSeq(path, "/") {
		if len(segment) <= len("%2e%2e") {
			if s := strings.ReplaceAll(strings.ToLower(segment), "%2e", "."); s == "." || s == ".." {
				return true
			}
		}
	}
	return false
}

// The classes of a byte.
const (
	escapedInPath = 1 << iota
	escapedInQuery
	notInName
	ignored
	backslash
)

var classes = func() (t [256]uint8) {
	for c := range t {
		if c <= ' ' || c > '~' {
			t[c] = escapedInPath | escapedInQuery
		}
		if lower := c | 0x20; (lower < 'a' || lower > 'z') && !isDigit(byte(c)) && c != '-' && c != '_' && c != '.' {
			t[c] |= notInName
		}
	}
	for class, members := range [...]string{escapedInPath: "\"<>^`{}", escapedInQuery: `"'<>`, ignored: "\t\r\n",
		backslash: `\`} {
		for _, c := range members {
			t[c] |= uint8(class)
		}
	}
	return t
}()

func classesOf(s string) (all uint8) {
	for i := range len(s) {
		all |= classes[s[i]]
	}
	return all
}

// escape percent-encodes the bytes of a class, and leaves existing escapes alone, broken ones too.
func escape(s string, class uint8) string {
	b := make([]byte, 0, len(s)+16)
	for i := range len(s) {
		if classes[s[i]]&class == 0 {
			b = append(b, s[i])
		} else {
			b = appendEscaped(b, s[i])
		}
	}
	return string(b)
}

func appendEscaped(b []byte, c byte) []byte {
	const hex = "0123456789ABCDEF"
	return append(b, '%', hex[c>>4], hex[c&15])
}
