// Package record defines the URL record that every stage reads and writes, and its NDJSON form.
package record

import (
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

// Record is one URL and all that the stages have learnt about it.
type Record struct {
	URL      string `json:"url"` // what is requested: the form that was seen
	Key      string `json:"key"` // the identity
	Host     string `json:"host"`
	Site     string `json:"site"`
	Category string `json:"category,omitzero"`

	Rank     int       `json:"rank,omitzero"`
	Hits     int64     `json:"hits,omitzero"`
	Clients  int       `json:"clients,omitzero"` // the busiest day's count
	Sources  []Source  `json:"sources,omitempty"`
	Evidence Evidence  `json:"evidence,omitzero"`
	AsOf     time.Time `json:"as_of,omitzero"` // the age of the evidence; zero is unknown, not fresh
	List     *List     `json:"list,omitzero"`

	SchemeGuessed bool `json:"scheme_guessed,omitzero"`
	Force         bool `json:"force,omitzero"`
	NotWebsite    bool `json:"not_website,omitzero"` // a listed name that is known to have no site of its own

	Decryption *Decryption `json:"decryption,omitzero"`

	PVI     *PVI     `json:"pvi,omitzero"`
	PVP     *PVP     `json:"pvp,omitzero"`
	Decrypt *Decrypt `json:"decrypt,omitzero"`
	Cost    *Cost    `json:"cost,omitzero"`
	Plan    *Plan    `json:"plan,omitzero"`
	Diff    *Diff    `json:"diff,omitzero"`
	Skip    *Skip    `json:"skip,omitzero"`
	Trail   Trail    `json:"trail,omitzero"`

	Unknown jsontext.Value `json:",embed"`
}

// Source is the kind of input that a URL came from.
type Source string

// The sources.
const (
	SourceSpan    Source = "span"
	SourceSyslog  Source = "syslog"
	SourceAPI     Source = "api"
	SourcePcap    Source = "pcap"
	SourceHAR     Source = "har"
	SourceCurated Source = "curated"
	SourceCloud   Source = "cloud"
	SourceNmap    Source = "nmap"
	SourceManual  Source = "manual"
)

// Sources lists every source, the most trusted first.
var Sources = []Source{
	SourceSpan, SourceSyslog, SourceAPI, SourcePcap, SourceHAR, SourceCurated, SourceCloud, SourceNmap, SourceManual,
}

// Observed reports whether s is users' traffic, as opposed to the operator's own input.
func (s Source) Observed() bool {
	return s == SourceSyslog || s == SourceSpan || s == SourceAPI || s == SourcePcap || s == SourceCloud
}

// Observed reports whether any of the record's sources is users' traffic.
func (r *Record) Observed() bool { return slices.ContainsFunc(r.Sources, Source.Observed) }

// FromBrowsing reports whether somebody's browser asked for the URL, so that an opaque token in it may be a secret.
func (r *Record) FromBrowsing() bool { return r.Observed() || slices.Contains(r.Sources, SourceHAR) }

// Evidence says how much of a URL was really seen.
type Evidence string

// The kinds of evidence.
const (
	EvidenceURL  Evidence = "url"
	EvidenceSNI  Evidence = "sni"
	EvidenceDNS  Evidence = "dns"
	EvidenceList Evidence = "list"
)

// Evidences lists every kind of evidence, the best first.
var Evidences = []Evidence{EvidenceURL, EvidenceSNI, EvidenceDNS, EvidenceList}

// List names the top list that holds a URL.
type List struct {
	Name   string `json:"name"`
	ID     string `json:"id,omitzero"`
	Date   string `json:"date,omitzero"` // YYYY-MM-DD
	SHA256 string `json:"sha256,omitzero"`
	Rank   int    `json:"rank,omitzero"` // in the list, not in the catalog

	Unknown jsontext.Value `json:",embed"`
}

// Same reports whether two records' lists are one copy of one list.
func (l *List) Same(other *List) bool {
	return l.Name == other.Name && l.ID == other.ID && l.Date == other.Date && l.SHA256 == other.SHA256
}

// Plan is a record's place in a plan.
type Plan struct {
	ID     string  `json:"id"`
	Weight float64 `json:"weight"` // its share of the plan's requests; the weights add up to 1
	Dir    string  `json:"dir,omitzero"`

	Unknown jsontext.Value `json:",embed"`
}
