package exclusion

import (
	"slices"
	"strings"

	"pure.example/pure/pkg/record"
)

// The notes of a review. Scripts match on these words.
const (
	NoteUnused    = "unused"
	NoteRepeated  = "repeated"
	NoteTooWide   = "too-wide"
	NoteSharedCDN = "shared-cdn"
	NoteThreat    = "threat"
)

// Reviewed is what observed traffic shows of one entry of a list.
type Reviewed struct {
	Entry    string   `json:"entry"`
	Hosts    int      `json:"hosts"`
	Requests int64    `json:"requests"`
	Share    float64  `json:"share"`  // of all HTTPS requests
	Needed   int      `json:"needed"` // how many of the hosts are known to break when decrypted
	Notes    []string `json:"notes"`
	Repeats  string   `json:"repeats,omitzero"` // the entry that already covers it
}

// Traffic sums the HTTPS requests of records by host. The zero Traffic is empty.
type Traffic struct {
	Requests int64

	hosts map[string]int64
	needs Needs
}

// Add takes in a record.
func (t *Traffic) Add(r *record.Record) {
	t.needs.Add(r)
	if t.hosts == nil {
		t.hosts = map[string]int64{}
	}
	if r.Hits > 0 && !strings.HasPrefix(r.URL, "http://") && !strings.HasPrefix(r.URL, "ws://") {
		t.hosts[r.Host] += r.Hits
		t.Requests += r.Hits
	}
}

// patternIndex holds the places of patterns in their list, by domain.
type patternIndex map[string][]int

// near returns the patterns that could cover a host.
func (x patternIndex) near(host string) []int {
	places := slices.Clone(x[""])
	for ; host != ""; host = parentOf(host) {
		places = append(places, x[host]...)
	}
	return places
}

// Review returns a row for each pattern, and the share of the requests that the whole list leaves uninspected.
func (t *Traffic) Review(patterns []Pattern) (rows []Reviewed, share float64) {
	index := patternIndex{}
	for i, p := range patterns {
		index[p.domain] = append(index[p.domain], i)
	}
	rows = make([]Reviewed, len(patterns))
	threats := make([]bool, len(patterns))
	var uninspected int64
	for host, requests := range t.hosts {
		covering := slices.DeleteFunc(index.near(host), func(i int) bool { return !patterns[i].covers(host) })
		if len(covering) > 0 {
			uninspected += requests
		}
		for _, i := range covering {
			rows[i].Hosts++
			rows[i].Requests += requests
			threats[i] = threats[i] || t.needs.held[host] == heldThreat
			if _, needed := t.needs.wanted[host]; needed {
				rows[i].Needed++
			}
		}
	}
	for i, p := range patterns {
		row := &rows[i]
		row.Entry, row.Share, row.Notes = p.Text, float64(row.Requests)/float64(t.Requests), []string{}
		for _, j := range index.near(p.domain) {
			if j != i && patterns[j].includes(p) && (j < i || !p.includes(patterns[j])) {
				row.Repeats = patterns[j].Text
			}
		}
		note := func(word string, holds bool) {
			if holds {
				row.Notes = append(row.Notes, word)
			}
		}
		wildcard := p.re != nil || p.depth != exact
		note(NoteUnused, row.Hosts == 0)
		note(NoteRepeated, row.Repeats != "")
		note(NoteTooWide, wildcard && (isPublicSuffix(p.domain) || row.fewWouldDo()))
		note(NoteSharedCDN, wildcard && isSharedCDN(p.domain))
		note(NoteThreat, threats[i])
	}
	return rows, float64(uninspected) / float64(t.Requests)
}

// fewWouldDo reports whether a wildcard stands for too few hosts: those known to need it, else those in use.
func (r *Reviewed) fewWouldDo() bool {
	if r.Needed > 0 {
		return r.Needed < widenFrom
	}
	return r.Hosts > 0 && r.Hosts < widenFrom
}

// includes reports whether p surely covers every host that o does.
func (p Pattern) includes(o Pattern) bool {
	switch {
	case p.Text == o.Text:
		return true
	case o.re == nil && o.depth == exact:
		return p.covers(o.domain)
	case p.re != nil, o.re != nil, o.depth.apex && !p.covers(o.domain):
		return false
	case p.domain != o.domain && !strings.HasSuffix(o.domain, "."+p.domain):
		return false
	}
	between := strings.Count(o.domain, ".") - strings.Count(p.domain, ".")
	return p.depth.labels >= min(between+o.depth.labels, maxHostName)
}
