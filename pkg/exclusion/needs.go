package exclusion

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"time"

	"pure.example/pure/pkg/harm"
	"pure.example/pure/pkg/normalize"
	"pure.example/pure/pkg/record"
)

// hostName is all that may go into a firewall's command line. No command can take it for an option.
var hostName = regexp.MustCompile(`^[a-z0-9_][a-z0-9_-]{0,62}(\.[a-z0-9_][a-z0-9_-]{0,62})+$`)

var causeWord = regexp.MustCompile(`^[a-z-]{1,40}$`)

const maxHostName = 253

// The reasons why a host that fails gets no exclusion.
const (
	heldThreat       = "it is a threat"
	heldCertificate  = "its own certificate is bad"
	heldIntermediate = "it leaves out its intermediate certificate: import that into the firewall instead"
	heldName         = "the list takes only plain host names"
)

// Entry is a line of a list.
type Entry struct {
	Host     string // with Wildcard, the domain whose subdomains it covers
	Wildcard bool
	Cause    string
	Clients  int       // of its busiest host
	Seen     time.Time // the date of the evidence
}

// Needs gathers the hosts that need an exclusion, from a log's evidence and from pvp's. The zero Needs is empty.
type Needs struct {
	// Threats holds the threats that are known besides those of the records. It may be nil.
	Threats *harm.Set

	wanted map[string]Entry
	held   map[string]string // by host, why it is never excluded
}

// Need returns the exclusion that a record asks for, if any.
func Need(r *record.Record) (Entry, bool) {
	e := Entry{Host: r.HostToExclude(), Cause: record.LogClientCertificate, Clients: r.Clients, Seen: r.AsOf}
	for _, v := range r.Visits() {
		e.Seen = later(e.Seen, v.At)
	}
	d := r.Decryption
	switch {
	case d.Failure(record.LogPinned).Count > 0:
		e.Cause = record.LogPinned
	case r.PVP != nil && r.PVP.Exclude != "":
		e.Cause = "failed"
		if causeWord.MatchString(r.PVP.Cause) {
			e.Cause = r.PVP.Cause
		}
		return e, true
	case e.Host != "":
		return e, true
	case d.Failure(record.LogMissingIntermediate).Count > 0:
		e.Cause = record.LogMissingIntermediate
	case !d.Mostly(record.LogClientCertificate):
		return Entry{}, false
	}
	return Entry{Host: r.Host, Cause: e.Cause, Clients: d.Failure(e.Cause).Clients, Seen: d.Last}, true
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

// Add takes in a record.
func (n *Needs) Add(r *record.Record) {
	if n.wanted == nil {
		n.wanted, n.held = map[string]Entry{}, map[string]string{}
	}
	if r.Baseline().BadCertificate() {
		host := cmp.Or(r.PVI.LastHop().Host, r.Host)
		n.held[host] = cmp.Or(n.held[host], heldCertificate)
	}
	if r.Decryption.Failure(record.LogBadCertificate).Count > 0 {
		n.held[r.Host] = cmp.Or(n.held[r.Host], heldCertificate)
	}
	if harm.Of(r.Skip) >= harm.Threat || harm.OfCategory(r.Category) != harm.None {
		n.held[r.Host] = heldThreat
	}
	e, needed := Need(r)
	if !needed {
		return
	}
	before, known := n.wanted[e.Host]
	if known && (before.Cause == record.LogPinned || e.Cause == record.LogMissingIntermediate) {
		e.Cause = before.Cause
	}
	e.Clients, e.Seen = max(e.Clients, before.Clients), later(e.Seen, before.Seen)
	n.wanted[e.Host] = e
}

// whyNot returns why the entry's host gets no exclusion, or "".
func (n *Needs) whyNot(e Entry) string {
	_, err := normalize.Parse("https://" + e.Host + "/")
	switch why := n.harmOf(e.Host); {
	case err != nil, len(e.Host) > maxHostName, !hostName.MatchString(e.Host), normalize.IsIP(e.Host):
		return heldName
	case why == "" && e.Cause == record.LogMissingIntermediate:
		return heldIntermediate
	default:
		return why
	}
}

// harmOf returns why it is unsafe to stop decrypting a host, or "".
func (n *Needs) harmOf(host string) string {
	u, err := normalize.Parse(host)
	if err == nil && n.Threats != nil && n.Threats.Covers(u) != harm.None {
		return heldThreat
	}
	return n.held[host]
}

// Entries returns the exact hosts in order, and by host why the others that fail are left out.
func (n *Needs) Entries() (entries []Entry, leftOut map[string]string) {
	leftOut = map[string]string{}
	for _, host := range slices.Sorted(maps.Keys(n.wanted)) {
		if why := n.whyNot(n.wanted[host]); why != "" {
			leftOut[host] = why
		} else {
			entries = append(entries, n.wanted[host])
		}
	}
	return entries, leftOut
}
