package report

import (
	"cmp"
	"hash/maphash"
	"slices"
	"strings"
	"unique"

	"pure.example/pure/pkg/check"
	"pure.example/pure/pkg/probe"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/result"
	"pure.example/pure/pkg/summary"
)

// tally is what the page keeps of the records, besides their rows.
type tally struct {
	safe, usable, tested, working int64
	hasHits                       bool

	requests map[string]int64 // by category
	delays   [len(delayLimits) + 1]int64
	examples map[findingKey]*examples

	seed  maphash.Seed
	hosts map[uint64]hostTally // by the hash of the name
}

// hostTally is a host that works over TLS, under the category of the first URL that reached it.
type hostTally struct {
	category unique.Handle[string]
	mode     unique.Handle[record.Mode]
}

// delayLimits divides the added times, in milliseconds.
var delayLimits = [...]float64{5, 10, 25, 50, 100, 250, 1000}

func newTally() tally {
	return tally{
		requests: map[string]int64{}, examples: map[findingKey]*examples{},
		seed: maphash.MakeSeed(), hosts: map[uint64]hostTally{},
	}
}

func findingsOf(r *record.Record) []record.Finding {
	if r.PVP == nil {
		return nil
	}
	return check.Findings(r)
}

func (t *tally) add(r *record.Record, findings []record.Finding) {
	count := func(n *int64, is bool) {
		if is {
			*n++
		}
	}
	count(&t.safe, r.Skip == nil || r.PVI != nil || r.PVP != nil)
	count(&t.usable, r.PVI != nil && r.PVI.Usable())
	count(&t.tested, r.PVP.Tested())
	t.hasHits = t.hasHits || r.Hits > 0
	category := cmp.Or(r.Category, "no category")
	t.requests[category] += max(r.Hits, 1)
	for _, f := range findings {
		key := keyOfFinding(f)
		t.examples[key] = cmp.Or(t.examples[key], &examples{})
		t.examples[key].add(r, example{Evidence: f.Evidence})
	}
	p := r.PVP
	if p == nil || p.Outcome != record.OutcomeOK {
		return
	}
	count(&t.working, p.Tested() && !p.TestOnly)
	if p.DeltaMS != nil && !p.Cached {
		bucket, _ := slices.BinarySearch(delayLimits[:], *p.DeltaMS)
		t.delays[bucket]++
	}
	for host, mode := range summary.Handshakes(r) {
		t.addHost(host, category, mode)
	}
}

func (t *tally) addHost(name, category string, mode record.Mode) {
	hash := maphash.String(t.seed, name)
	if before, ok := t.hosts[hash]; ok {
		category, mode = before.category.Value(), probe.Combine(before.mode.Value(), mode)
	}
	t.hosts[hash] = hostTally{unique.Make(category), unique.Make(mode)}
}

// findingKey joins the findings of records with the finding of the result that stands for them.
type findingKey struct {
	id, cause string
	severity  result.Severity
}

func keyOfFinding(f record.Finding) findingKey { return findingKey{f.ID, f.Cause, f.Severity.OrFail()} }

// label names a finding in the table's filter, which tells a warning from a failure of the same cause.
func (k findingKey) label() string {
	return Label(result.Finding{ID: k.id, Cause: k.cause}) + ", " + strings.ToLower(plainWord(k.severity))
}
