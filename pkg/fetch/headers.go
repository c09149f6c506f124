package fetch

import (
	"net/http"
	"slices"
	"strings"
)

const (
	maxPolicy = 1024
	maxCaches = 8
)

// policy returns the Content-Security-Policy without what differs for each visit or visitor.
func (c *Client) policy(h http.Header) string {
	text := strings.Join(h["Content-Security-Policy"], "; ")
	var kept []string
	for directive := range strings.SplitSeq(text[:min(len(text), 4*maxPolicy)], ";") {
		words := slices.DeleteFunc(strings.Fields(directive), func(word string) bool {
			return strings.HasPrefix(word, "'nonce-") || strings.HasPrefix(word, "'sha")
		})
		if len(words) > 0 && !strings.HasPrefix(words[0], "report-") {
			kept = append(kept, strings.Join(words, " "))
		}
	}
	if len(kept) == 0 {
		return ""
	}
	text = c.rules.Text(strings.Join(kept, "; "))
	return strings.Clone(strings.ToValidUTF8(text[:min(len(text), maxPolicy)], ""))
}

// caches lists the caches that have signed a response, by Cache-Status (RFC 9211) and X-Cache.
func caches(h http.Header) []string {
	var list []string
	note := func(hit bool, name string) {
		state := "miss "
		if hit {
			state = "hit "
		}
		list = append(list, clip(strings.TrimSpace(state+strings.Trim(name, `" `))))
	}
	for _, value := range h["Cache-Status"] {
		for entry := range strings.SplitSeq(strings.ToLower(value), ",") {
			parts := strings.Split(strings.ReplaceAll(entry, " ", ""), ";")
			note(slices.Contains(parts[1:], "hit"), parts[0])
		}
	}
	for _, value := range h["X-Cache"] {
		for entry := range strings.SplitSeq(strings.ToLower(value), ",") {
			state, name, _ := strings.Cut(entry, " from ")
			note(strings.Contains(state, "hit"), name)
		}
	}
	return list[max(0, len(list)-maxCaches):]
}
