package exclusion

import (
	"cmp"
	"slices"
	"strings"

	"pure.example/pure/pkg/normalize"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/result"
)

// Check is the test of one host after a list was loaded.
type Check struct {
	Host    string         `json:"host"`
	Want    record.Mode    `json:"want"`
	Verdict result.Verdict `json:"verdict"`
	Detail  string         `json:"detail"`

	// Record leads to the host. It is the caller's to put through pvp again before Judge.
	Record *record.Record `json:"-"`

	wasDecrypted bool
}

// Candidates keeps a record for each host that a verification could try. The zero Candidates is empty.
type Candidates struct {
	leading   map[string]*record.Record // by the host that they show to need an exclusion
	others    []Check
	known     map[string]bool
	notSample map[string]bool
}

// Add takes in a record. Records come by rank, so the first of a host is its busiest.
func (c *Candidates) Add(r *record.Record) {
	if c.known == nil {
		c.leading, c.known, c.notSample = map[string]*record.Record{}, map[string]bool{}, map[string]bool{}
	}
	if e, needed := Need(r); needed {
		c.leading[e.Host], c.notSample[e.Host] = cmp.Or(c.leading[e.Host], r), true
		return
	}
	d := cmp.Or(r.Decryption, &record.Decryption{})
	decrypted := d.Decrypted > 0 && d.Bypassed == 0
	if r.PVP != nil {
		decrypted = r.PVP.Outcome == record.OutcomeOK && r.PVP.TLSTo(r.Host).Decrypt == record.ModeActive
	}
	switch {
	case c.known[r.Host], r.Skip != nil, !strings.HasPrefix(r.URL, "https://"):
	case !decrypted && (r.PVP != nil || d.Bypassed > 0):
		c.notSample[r.Host] = true
	default:
		c.known[r.Host] = true
		// The earlier visit is not kept, since most of these records are never tried.
		sample := *r
		sample.PVP = nil
		c.others = append(c.others, Check{Host: r.Host, Want: record.ModeActive, Record: &sample, wasDecrypted: decrypted})
	}
}

// Checks returns a check for each exact entry, and for up to sample hosts that the loaded entries do not cover.
// Those known to have been decrypted come first, and among them the neighbours of excluded hosts.
func (c *Candidates) Checks(exactEntries, loaded []Entry, t *Target, sample int) (checks []Check) {
	sites := map[string]bool{}
	for _, e := range exactEntries {
		sites[normalize.Site(e.Host)] = true
		checks = append(checks, Check{Host: e.Host, Want: record.ModeBypass, Record: c.leading[e.Host]})
	}
	wildcards := slices.DeleteFunc(slices.Clone(loaded), func(e Entry) bool { return !e.Wildcard })
	others := slices.DeleteFunc(c.others, func(o Check) bool {
		return c.notSample[o.Host] || slices.ContainsFunc(wildcards, func(e Entry) bool {
			return depth{anyDepth.labels, t.wildcard.apex}.covers(e.Host, o.Host)
		})
	})
	priority := func(o Check) (n int) {
		if o.wasDecrypted {
			n += 2
		}
		if sites[o.Record.Site] {
			n++
		}
		return n
	}
	slices.SortStableFunc(others, func(a, b Check) int { return priority(b) - priority(a) })
	return append(checks, others[:min(len(others), sample)]...)
}

// Judge sets the verdict from the record's new visit through the firewall.
func (c *Check) Judge(r *record.Record) {
	p := r.PVP
	if p == nil {
		c.Verdict, c.Detail = result.Unproven, "not tried: "+cmp.Or(r.Skip, &record.Skip{Reason: "no visit"}).Reason
		return
	}
	tls := p.TLSTo(c.Host)
	// We have no client certificate, so the site's own demand for one is all that can be seen.
	works := p.Outcome == record.OutcomeOK || tls.ClientCert && p.DemandsClientCert()
	switch excluded := c.Want == record.ModeBypass; {
	case excluded && tls.Decrypt == record.ModeActive:
		c.Verdict, c.Detail = result.Fail, "still decrypted"
	case excluded && tls.Decrypt == record.ModeBypass && works:
		c.Verdict, c.Detail = result.Pass, "works, and is bypassed"
	case excluded && !works && p.Tested():
		c.Verdict, c.Detail = result.Fail, "still fails: "+p.Evidence
	case !excluded && tls.Decrypt == record.ModeActive:
		c.Verdict, c.Detail = result.Pass, "still decrypted"
	case !excluded && tls.Decrypt == record.ModeBypass && c.wasDecrypted:
		c.Verdict, c.Detail = result.Fail, "no longer decrypted"
	case !excluded && tls.Decrypt == record.ModeBypass:
		c.Verdict, c.Detail = result.Unproven, "bypassed, and the input does not say whether it was before"
	default:
		c.Verdict, c.Detail = result.Unproven, cmp.Or(p.Evidence, "its certificate does not show who signed it")
	}
}

// Conclude returns the verdict of all checks and its reason. One sampled host that is decrypted must show that
// decryption is still on; others that could not be tried decide nothing.
func Conclude(checks []Check) (result.Verdict, string) {
	var failed, unproven, excluded, decrypted int
	for _, c := range checks {
		switch {
		case c.Verdict == result.Fail:
			failed++
		case c.Want == record.ModeBypass && c.Verdict == result.Pass:
			excluded++
		case c.Want == record.ModeBypass:
			unproven++
		case c.Verdict == result.Pass:
			decrypted++
		}
	}
	switch {
	case failed > 0:
		return result.Fail, "the firewall does not do what the list means for " + result.Counted(failed, "host")
	case unproven > 0:
		return result.Unproven, "nothing shows the effect on " + result.Counted(unproven, "excluded host")
	case decrypted == 0:
		return result.Unproven, "no other host shows that the firewall still decrypts"
	}
	return result.Pass, result.Counted(excluded, "host") + " bypassed and working, and " +
		result.Counted(decrypted, "other host") + " still decrypted"
}
