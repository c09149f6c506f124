package filter

import (
	"slices"
	"strings"

	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/normalize"
)

// prefixes holds URL prefixes by host. The prefix "/" covers subdomains too.
type prefixes map[string][]string

func parsePrefixes(typed []string) (prefixes, error) {
	all := prefixes{}
	for _, text := range typed {
		u, err := normalize.Parse(strings.TrimLeft(text, "*."))
		if err != nil {
			return nil, fault.Usagef("%q is no site, host or URL", text).
				WithHint("Write it as example.com or example.com/path")
		}
		host := strings.TrimSuffix(u.Host, ".")
		all[host] = append(all[host], u.RequestURI())
	}
	return all, nil
}

// cover reports whether a URL lies at or below one of the prefixes, whatever the scheme.
func (all prefixes) cover(host, url string) bool {
	host = strings.TrimSuffix(host, ".")
	for above := host; above != ""; _, above, _ = strings.Cut(above, ".") {
		if slices.Contains(all[above], "/") {
			return true
		}
	}
	if len(all[host]) == 0 {
		return false
	}
	u, _ := normalize.Parse(url)
	uri := u.RequestURI()
	return slices.ContainsFunc(all[host], func(start string) bool { return strings.HasPrefix(uri, start) })
}
