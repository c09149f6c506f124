package redact

import (
	"strings"

	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/normalize"
)

// FlagReplayAllowed is the audit flag for a URL that only the allow list let pass.
const FlagReplayAllowed = "replay-allowed"

// Rules applies the secrets and harmful-replay rules. It is safe for concurrent use.
type Rules struct {
	internal     []string
	allowedKeys  map[string]bool
	allowedHosts map[string]bool
	allowedBelow []string // from *.host, with the dot
}

// New checks the options and returns their rules.
func New(o Options) (*Rules, error) {
	r := &Rules{
		internal:     strings.Fields("local internal lan corp home.arpa localhost localdomain home intranet onion"),
		allowedKeys:  map[string]bool{},
		allowedHosts: map[string]bool{},
	}
	for i, suffix := range o.InternalSuffixes {
		u, err := normalize.Parse(strings.TrimLeft(strings.TrimSpace(suffix), "*."))
		if err != nil || !isHost(u) || normalize.IsIP(u.Host) {
			return nil, fault.Usagef("internal_suffixes: entry %d is not a domain name", i+1).
				WithHint("Write it like corp.example.com")
		}
		r.internal = append(r.internal, u.Host)
	}
	for i, entry := range o.AllowReplay {
		entry, wildcard := strings.CutPrefix(strings.TrimSpace(entry), "*.")
		u, err := normalize.Parse(entry)
		switch host := isHost(u) && !strings.Contains(entry, "/"); {
		case err != nil, wildcard && !host, strings.Contains(u.Host, "*"):
			return nil, fault.Usagef("allow_replay: entry %d is not valid", i+1).
				WithHint("Write a URL, a host or *.host")
		case wildcard:
			r.allowedBelow = append(r.allowedBelow, "."+u.Host)
		case host:
			r.allowedHosts[u.Host] = true
		default:
			r.allowedKeys[u.Key()] = true
			if u.SchemeGuessed {
				u.Scheme = "http"
				r.allowedKeys[u.Key()] = true
			}
		}
	}
	return r, nil
}

func isHost(u normalize.URL) bool { return u.SchemeGuessed && u.Port == "" && u.RequestURI() == "/" }

// Allowed reports whether u is on the allow list of the harmful-replay rule.
func (r *Rules) Allowed(u normalize.URL) bool {
	for _, suffix := range r.allowedBelow {
		if strings.HasSuffix(u.Host, suffix) {
			return true
		}
	}
	return r.allowedHosts[u.Host] || len(r.allowedKeys) > 0 && r.allowedKeys[u.Key()]
}

// Internal reports whether host is a name that must not reach an external resolver.
func (r *Rules) Internal(host string) bool {
	host = strings.ToLower(strings.TrimRight(host, "."))
	if normalize.IsIP(host) {
		return false
	}
	for _, suffix := range r.internal {
		if within(host, suffix) {
			return true
		}
	}
	return !strings.Contains(host, ".")
}

// within reports whether host is domain or a name below it.
func within(host, domain string) bool {
	rest, ok := strings.CutSuffix(host, domain)
	return ok && (rest == "" || rest[len(rest)-1] == '.')
}
