package redact

import "strings"

// Header returns the value of a header or a parameter without what its name marks as sensitive, and the
// kind of that. Cookies keep their names and attributes, and a login its scheme.
func (m Masker) Header(name, value string) (string, Kind) {
	switch lower := strings.ToLower(name); {
	case lower == "cookie" || lower == "set-cookie" || lower == "set-cookie2":
		return m.cookies(value, lower != "cookie"), Credential
	case strings.HasSuffix(lower, "authorization") || strings.HasSuffix(lower, "-authenticate"):
		scheme, rest, _ := strings.Cut(value, " ")
		if isScheme(scheme) {
			m.Learn.Add("", rest, Credential)
			if rest == "" {
				return value, 0
			}
			return scheme + " " + Blank, Credential
		}
	}
	kind := m.Field(name, value)
	if kind == 0 {
		return value, 0
	} else if kind != Address {
		m.Learn.Add(name, value, kind)
	}
	return Blank, kind
}

// LearnHeader learns what Header would blank.
func (m Masker) LearnHeader(name, value string) {
	if m.Learn != nil {
		m.Header(name, value)
	}
}

func isScheme(word string) bool {
	switch strings.ToLower(word) {
	case "basic", "bearer", "digest", "ntlm", "negotiate", "dpop", "oauth", "token", "aws4-hmac-sha256":
		return true
	}
	return false
}

// cookies blanks every value, since a cookie's name says nothing.
func (m Masker) cookies(text string, set bool) string {
	var b strings.Builder
	first := true
	for text != "" {
		end := strings.IndexAny(text+";", ";\n")
		item, separator := text[:end], text[end:min(end+1, len(text))]
		text = text[end+len(separator):]
		name, value, paired := strings.Cut(item, "=")
		switch {
		case set && !first && isAttribute(name, value), strings.TrimSpace(item) == "", paired && value == "":
			b.WriteString(item)
		case paired && strings.Trim(value, "=") != "" && !strings.Contains(name, ","):
			m.Learn.Add("", value, Credential)
			if set && !first { // cookies that were joined by a comma
				m.Learn.Add("", value[strings.LastIndexByte(value, '=')+1:], Credential)
			}
			b.WriteString(name + "=" + Blank)
		default:
			m.Learn.Add("", item, Credential)
			b.WriteString(item[:span(item, 0, isSpace)] + Blank)
		}
		b.WriteString(separator)
		first = separator == "\n"
	}
	return b.String()
}

func isAttribute(name, value string) bool {
	switch strings.ToLower(strings.TrimSpace(name)) {
	case "path", "domain", "expires", "max-age", "secure", "httponly", "samesite", "partitioned", "priority", "version":
		return !strings.Contains(value, "=")
	}
	return false
}
