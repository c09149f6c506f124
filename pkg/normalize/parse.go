package normalize

import (
	"errors"
	"strings"
)

// MaxLength is the length in bytes of the longest URL that is accepted.
const MaxLength = 64 << 10

// The errors of Parse and Resolve. None quotes the input, which may hold a secret.
var (
	ErrInvalid = errors.New("not a valid URL or host name")
	ErrScheme  = errors.New("not an http or https URL")
	ErrTooLong = errors.New("the URL is longer than 64 KiB")
)

// Parse reads an http, https, ws or wss URL. A bare host, with or without port and path, gets https.
func Parse(raw string) (URL, error) {
	if len(raw) > MaxLength {
		return URL{}, ErrTooLong
	}
	if u, ok := parsePlain(raw); ok {
		return checkLength(u)
	}
	raw = stripIgnored(raw)
	scheme, rest, _ := strings.Cut(raw, ":")
	switch {
	case len(scheme) < len(raw) && (strings.EqualFold(scheme, "http") || strings.EqualFold(scheme, "https")):
		return parseWHATWG("", raw)
	case strings.HasPrefix(rest, "//") && (strings.EqualFold(scheme, "ws") || strings.EqualFold(scheme, "wss")):
		u, err := parseWHATWG("", "http"+raw[len("ws"):])
		u.Socket = err == nil
		return u, err
	case IsIP(raw) && strings.Contains(raw, ":"):
		return parseBare("[" + raw + "]")
	case len(scheme) < len(raw) && isScheme(scheme) && !startsWithPort(rest):
		return URL{}, ErrScheme
	}
	return parseBare(strings.TrimPrefix(raw, "//"))
}

// Resolve reads ref, such as a Location header, relative to base.
func Resolve(base URL, ref string) (URL, error) {
	if len(ref) > MaxLength {
		return URL{}, ErrTooLong
	}
	absolute := ref
	if strings.HasPrefix(ref, "/") && !strings.HasPrefix(ref, "//") {
		absolute = base.Scheme + "://" + base.Authority() + ref
	}
	if u, ok := parsePlain(absolute); ok {
		return checkLength(u)
	}
	return parseWHATWG(base.String(), stripIgnored(ref))
}

// parseBare is stricter than a browser: without a scheme, only the host's shape tells a site
// from a number, an e-mail address or a stray word.
func parseBare(raw string) (URL, error) {
	u, err := Parse("https://" + raw)
	if err != nil {
		return URL{}, err
	}
	authority := raw[:strings.IndexAny(raw+"/", `/\?#`)]
	u.Host = strings.TrimSuffix(u.Host, ".")
	switch {
	case authority == "" || strings.Contains(authority, "@"):
		return URL{}, ErrInvalid
	case strings.Contains(u.Host, ":"):
	case IsIP(u.Host) && !strings.HasPrefix(authority, u.Host), !plainHost(u.Host):
		return URL{}, ErrInvalid
	}
	u.SchemeGuessed = true
	return u, nil
}

// checkLength checks the length again, since escaping adds to it and a result must parse in its turn.
func checkLength(u URL) (URL, error) {
	if len(u.Host)+len(u.Path)+len(u.Query) > MaxLength-32 && len(u.String()) > MaxLength {
		return URL{}, ErrTooLong
	}
	return u, nil
}

// stripIgnored removes what browsers ignore: controls and spaces at the ends, tabs and newlines anywhere.
func stripIgnored(s string) string {
	s = strings.TrimFunc(s, func(r rune) bool { return r <= ' ' })
	if strings.ContainsAny(s, "\t\r\n") {
		return strings.NewReplacer("\t", "", "\r", "", "\n", "").Replace(s)
	}
	return s
}

func isScheme(s string) bool {
	const letters = "abcdefghijklmnopqrstuvwxyz"
	s = strings.ToLower(s)
	return s != "" && strings.Contains(letters, s[:1]) && strings.TrimLeft(s, letters+"0123456789+-.") == ""
}

func startsWithPort(s string) bool {
	rest := strings.TrimLeft(s, "0123456789")
	return len(rest) < len(s) && (rest == "" || strings.Contains(`/\?#`, rest[:1]))
}
