package filter

import (
	"slices"
	"strings"

	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/normalize"
)

// places holds sites, hosts and the starts of URLs, by host. The start "/" takes the hosts below too.
type places map[string][]string

func parsePlaces(typed []string) (places, error) {
	all := places{}
	for _, place := range typed {
		u, err := normalize.Parse(strings.TrimLeft(place, "*."))
		if err != nil {
			return nil, fault.Usagef("%q is no site, host or URL", place).
				WithHint("Write it as example.com or example.com/path")
		}
		host := strings.TrimSuffix(u.Host, ".")
		all[host] = append(all[host], u.RequestURI())
	}
	return all, nil
}

// cover reports whether a URL lies at or below one of the places, whatever the scheme.
func (all places) cover(host, url string) bool {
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
