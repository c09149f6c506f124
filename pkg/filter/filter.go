// Package filter selects records by their fields.
package filter

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/record"
)

// Unchecked is the verdict, for a Filter, of a URL that has no baseline.
const Unchecked = "unchecked"

// Verdicts lists what a Filter's verdicts may be.
var Verdicts = []string{
	string(record.VerdictBoth), string(record.VerdictBrowser), string(record.VerdictStealth),
	string(record.VerdictOrigin), string(record.VerdictSkip), string(record.VerdictUnknown), Unchecked,
}

// Filter picks records. It takes one that matches some word of each list that is not empty.
type Filter struct {
	Sources    []string `mapstructure:"sources"`
	Categories []string `mapstructure:"categories"`
	Sites      []string `mapstructure:"sites"` // with the hosts below them
	Decrypt    []string `mapstructure:"decrypt"`
	Exclude    []string `mapstructure:"exclude"` // sites, hosts and URL prefixes that it never takes

	Verdicts      []string      `mapstructure:"-"`
	SeenWithin    time.Duration `mapstructure:"-"` // by as_of
	CheckedBefore time.Duration `mapstructure:"-"` // or never
}

// Picker is a Filter that has been checked.
type Picker struct {
	Filter
	sites, excluded prefixes
}

// Parse checks the filter. An unknown word is an error, since it would match nothing.
func (f Filter) Parse() (*Picker, error) {
	modes := []record.Mode{record.ModeActive, record.ModeBypass, record.ModeMixed, record.ModeUnclassified}
	sites, errSites := parsePrefixes(f.Sites)
	excluded, errExcluded := parsePrefixes(f.Exclude)
	return &Picker{f, sites, excluded}, cmp.Or(
		checkWords("source", f.Sources, record.Sources), checkWords("verdict", f.Verdicts, Verdicts),
		checkWords("decrypt mode", f.Decrypt, modes), errSites, errExcluded)
}

func checkWords[T ~string](what string, words []string, known []T) error {
	for _, word := range words {
		if !slices.Contains(known, T(strings.ToLower(word))) {
			return fault.Usagef("no %s is called %q", what, word).WithHint("Use one of %v", known)
		}
	}
	return nil
}

// excludes looks at the redirects too, since a replay requests them.
func (p *Picker) excludes(r *record.Record) bool {
	excluded := func(h record.Hop) bool { return p.excluded.cover(h.Host, h.URL) }
	return len(p.excluded) > 0 && (p.excluded.cover(r.Host, r.URL) ||
		slices.ContainsFunc(r.Visits(), func(v *record.Visit) bool { return slices.ContainsFunc(v.Hops, excluded) }))
}

// Takes reports whether r passes.
func (p *Picker) Takes(r *record.Record, now time.Time) bool {
	some := func(words []string, matches func(word string) bool) bool {
		return len(words) == 0 || slices.ContainsFunc(words, func(word string) bool { return matches(strings.ToLower(word)) })
	}
	verdict, checked := Unchecked, time.Time{}
	if r.PVI != nil {
		verdict, checked = string(r.PVI.Verdict), r.PVI.At
	}
	return some(p.Sources, func(word string) bool { return slices.Contains(r.Sources, record.Source(word)) }) &&
		some(p.Categories, func(word string) bool { return r.Category == word }) &&
		some(p.Verdicts, func(word string) bool { return verdict == word }) &&
		some(p.Decrypt, func(word string) bool { return r.PVP != nil && string(r.PVP.Decrypt) == word }) &&
		(len(p.sites) == 0 || p.sites.cover(r.Host, r.URL)) && !p.excludes(r) &&
		(p.SeenWithin == 0 || now.Sub(r.AsOf) <= p.SeenWithin) &&
		(p.CheckedBefore == 0 || now.Sub(checked) > p.CheckedBefore)
}
