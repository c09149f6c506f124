// Package anonymity decides which URLs from users' traffic may be written. A URL needs enough
// distinct clients within one day; otherwise its visits count for the URL above it. It does no I/O.
package anonymity

import (
	"fmt"
	"strings"

	"pure.example/pure/pkg/fault"
)

// Level says how specific a URL is. Visits roll up through the levels in this order.
type Level int

// The levels.
const (
	Query  Level = iota // has a query
	Path                // has a path and no query
	Origin              // has neither
	Levels              // how many there are
)

// LevelOf returns the level of a URL's key, which ends in a slash only for an origin.
func LevelOf(key string) Level {
	switch {
	case strings.Contains(key, "?"):
		return Query
	case key[len(key)-1] == '/':
		return Origin
	}
	return Path
}

// OriginOf returns the origin of a key, with its final slash.
func OriginOf(key string) string {
	host := strings.IndexByte(key, '/') + len("//")
	return key[:host+strings.IndexByte(key[host:], '/')+1]
}

// Parent returns the key and the spelling of the URL that takes the visits of a withheld one.
func Parent(key, url string) (parentKey, parentURL string) {
	if LevelOf(key) != Query {
		return OriginOf(key), OriginOf(key)
	}
	parentKey, _, _ = strings.Cut(key, "?")
	parentURL, _, _ = strings.Cut(url, "?")
	return parentKey, parentURL
}

// Rule is the anonymity rule with its threshold.
type Rule struct{ MinClients int }

// Traffic is what the rule needs to know of the visits to one URL, those rolled up to it included.
type Traffic struct {
	Level       Level
	Clients     int  // distinct ones, on the busiest day
	NamesClient bool // the URL holds a client's name or address
	Forbidden   bool // its category is never written
}

// Decision is what becomes of a URL's visits.
type Decision int

// The decisions.
const (
	Withhold Decision = iota // they are only counted
	RollUp                   // they count for the URL's Parent
	Release                  // the URL may be written
)

// Enough reports whether so many clients reach the threshold.
func (r Rule) Enough(clients int) bool { return clients >= r.MinClients }

// Decide applies the rule to one URL.
func (r Rule) Decide(t Traffic) Decision {
	switch {
	case r.Enough(t.Clients) && !t.NamesClient && !t.Forbidden:
		return Release
	case t.Level == Origin:
		return Withhold
	}
	return RollUp
}

// Refusal explains why all the traffic was withheld. mostClients is that of the busiest origin.
func (r Rule) Refusal(events int64, mostClients int) *fault.Refusal {
	if r.Enough(mostClients) {
		return &fault.Refusal{
			Gate:    "anonymity",
			Figures: "it withheld all the traffic: each host with enough clients holds the name or address of one",
			Hint:    "To test such a host, put it in a list of your own",
		}
	}
	return &fault.Refusal{
		Gate: "anonymity",
		Figures: fmt.Sprintf("it withheld all the traffic (%d events): a URL needs %d distinct clients within "+
			"one day, and the most for any host was %d", events, r.MinClients, mostClients),
		Hint: fmt.Sprintf("If this is your own traffic, or its clients are hidden behind NAT or a proxy, pass "+
			"--min-clients %d, which leaves an audit flag. "+
			"Otherwise use logs that name the clients and cover more of them", mostClients),
	}
}
