package lists

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/publicsuffix"

	"pure.example/pure/pkg/normalize"
)

// entry is one URL of a typed list.
type entry struct {
	url     string
	guessed bool // it was typed without a scheme
	columns int  // how many cells the line has, if it is a table's row
}

// isPadding reports whether editors or spreadsheets leave r around a cell.
func isPadding(r rune) bool {
	return unicode.IsSpace(r) || r == ',' || r == ';' || r == '\ufeff' || r == '\u200b' || r == '\x1a'
}

// trimLine returns a line without its padding and comment.
func trimLine(line string) string {
	for at := strings.IndexByte(line, '#'); at >= 0; {
		before := line[:at]
		if before == "" || before == `"` || strings.TrimRightFunc(before, unicode.IsSpace) != before {
			line = before
			break
		}
		next := strings.IndexByte(line[at+1:], '#')
		if next < 0 {
			break
		}
		at += 1 + next
	}
	line = strings.TrimFunc(line, isPadding)
	if strings.HasPrefix(line, "#") || strings.HasPrefix(line, "// ") || strings.Trim(line, `",;`) == "" {
		return ""
	}
	return line
}

// parseEntry reads a trimmed line that is one URL or host name, perhaps as a list item or in quotes.
func parseEntry(text string) (entry, bool) {
	if marker, rest, ok := strings.Cut(text, " "); ok && isBullet(marker) {
		text = strings.TrimSpace(rest)
	}
	text, quoted := unquote(withoutRemark(text))
	// A firewall's list ends a prefix with *. Anywhere else in a path it is a pattern, and no URL to request.
	if path, _, _ := strings.Cut(text, "?"); strings.Contains(path, "*") {
		text = strings.TrimRight(text, "*")
		if strings.Contains(text, "*") {
			return entry{}, false
		}
	}
	if !utf8.ValidString(text) ||
		strings.ContainsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }) {
		return entry{}, false
	}
	if !strings.Contains(text, "/") {
		text = strings.TrimSuffix(text, ".") // a full stop, or the root of DNS
	}
	u, err := normalize.Parse(text)
	severalURLs := !strings.Contains(text, "?") && (strings.Contains(text, ",http") || strings.Contains(text, ";http"))
	if err != nil || severalURLs || strings.Trim(u.Host, "abcdefghijklmnopqrstuvwxyz0123456789.-_:") != "" ||
		u.SchemeGuessed && !startsWithHost(text, u) {
		return entry{}, false
	}
	e := entry{url: text, guessed: u.SchemeGuessed, columns: 1}
	if e.guessed {
		e.url = u.String()
	}
	if !quoted {
		e.columns += strings.Count(text, ",") + strings.Count(text, ";")
	}
	return e, true
}

// withoutRemark drops words that follow a URL after a dash or in brackets. A client's address or a time
// there shows a log's line, which must not pass as a list's.
func withoutRemark(text string) string {
	end := strings.IndexFunc(text, unicode.IsSpace)
	if end < 0 {
		return text
	}
	remark := strings.TrimSpace(text[end:])
	isRemark := slices.ContainsFunc([]string{"- ", "-- ", "– ", "— ", "(", "// "}, func(start string) bool {
		return strings.HasPrefix(remark, start)
	})
	isLogged := slices.ContainsFunc(strings.Fields(text), func(word string) bool {
		word = strings.Trim(word, "()[],")
		return normalize.IsIP(word) || strings.Count(word, ":") > 1 && !strings.Contains(word, "//")
	})
	if isRemark && !isLogged {
		return text[:end]
	}
	return text
}

// hostsFileNames returns the names on a line of a hosts file that points them nowhere, and whether it is one.
func hostsFileNames(text string) (names []string, ok bool) {
	end := strings.IndexAny(text, " \t")
	if end < 0 || !slices.Contains([]string{"0.0.0.0", "127.0.0.1", "::", "::1"}, text[:end]) {
		return nil, false
	}
	names = strings.Fields(text[end:])
	if slices.ContainsFunc(names, func(name string) bool { return strings.ContainsAny(name, `/:"[`) }) {
		return nil, false
	}
	return slices.DeleteFunc(names, func(name string) bool {
		return !strings.Contains(name, ".") || strings.HasPrefix(name, "localhost.") || normalize.IsIP(name)
	}), true
}

func isBullet(marker string) bool {
	suffix := strings.TrimLeft(marker, "0123456789")
	return marker == "-" || marker == "*" || marker == "•" || suffix != marker && (suffix == "." || suffix == ")")
}

func unquote(text string) (inner string, quoted bool) {
	for _, pair := range [...][2]string{{`"`, `"`}, {"'", "'"}, {"“", "”"}, {"‘", "’"}, {"<", ">"}, {"`", "`"}} {
		rest, opens := strings.CutPrefix(text, pair[0])
		inner, closes := strings.CutSuffix(rest, pair[1])
		// A quote that is not doubled ends a cell, so more cells follow.
		if opens && closes && !strings.Contains(strings.ReplaceAll(inner, `""`, ""), pair[1]) {
			return strings.TrimSpace(strings.ReplaceAll(inner, `""`, `"`)), true
		}
	}
	return text, false
}

// privateSuffixes are in use without being on the Public Suffix List.
var privateSuffixes = []string{
	"test", "example", "invalid", "localhost", "local", "internal", "intranet", "lan", "corp", "home",
}

// startsWithHost reports whether text, which has no scheme, starts with a host. Browsers' rules alone
// would also take a word, a number, a file name or an e-mail address for one.
func startsWithHost(text string, u normalize.URL) bool {
	if u.Userinfo != "" || strings.HasPrefix(text, "/") && !strings.HasPrefix(text, "//") || strings.HasPrefix(text, ".") {
		return false
	}
	if normalize.IsIP(u.Host) {
		return strings.Contains(u.Host, ":") || strings.HasPrefix(text, u.Host)
	}
	suffix, listed := publicsuffix.PublicSuffix(u.Host)
	dots := strings.Count(u.Host, ".")
	return dots > 1 || dots == 1 && (listed || suffix == u.Host || slices.Contains(privateSuffixes, suffix))
}

// isTableHeader reports whether a line names a column of URLs beside other columns.
func isTableHeader(line string) bool {
	cells := strings.FieldsFunc(strings.ToLower(line), func(r rune) bool { return strings.ContainsRune(",;\t|", r) })
	names := []string{"url", "uri", "link", "host", "hostname", "domain", "site", "website", "fqdn"}
	return len(cells) > 1 && slices.ContainsFunc(cells, func(cell string) bool {
		return slices.Contains(names, strings.Trim(cell, `" `))
	})
}
