package summary

import (
	"cmp"
	"slices"

	"pure.example/pure/pkg/probe"
	"pure.example/pure/pkg/provenance"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/result"
)

// costs holds the cost sections of the records.
type costs struct {
	first    *record.Cost // it has the settings of the run
	records  int64
	urls     []timedURL
	sites    map[string]int // their numbers
	coverage result.Coverage
	example  string // of why a URL is untested

	wanted, tested float64 // weights
}

// timedURL is a URL with at least one warm round.
type timedURL struct {
	*record.Cost
	host, site, category string
	group                int // the number of its site
}

// AddCost takes in a record's cost section alone. Add does that too.
func (b *Builder) AddCost(r *record.Record) {
	c, all := r.Cost, &b.costs
	if all.first == nil {
		all.first, all.sites, all.coverage = c, map[string]int{}, newCoverage().Coverage
	}
	all.records++
	first := b.firstTime("cost " + r.Key)
	if !first {
		return
	}
	if c.Withheld {
		all.coverage.Withheld[c.Untested]++
		return
	}
	if !(c.Weight > 0) {
		c.Weight = float64(max(r.Hits, 1))
	}
	all.coverage.Wanted++
	all.wanted += c.Weight
	if !slices.ContainsFunc(c.Rounds, warm) {
		all.coverage.Untested[cmp.Or(c.Untested, reasonNotChecked)]++
		if all.example == "" && c.Detail != "" {
			all.example = r.Host + ": " + c.Detail
		}
		return
	}
	all.coverage.Tested++
	all.tested += c.Weight
	if _, known := all.sites[r.Site]; !known {
		all.sites[r.Site] = len(all.sites)
	}
	all.urls = append(all.urls, timedURL{c, r.Host, r.Site, r.Category, all.sites[r.Site]})
}

// CostResult returns the result of the run of cost that is giving the records, whose trails do not name it yet.
func (b *Builder) CostResult(step record.Step) *result.Result {
	if b.costs.first == nil { // a shard with no records
		b.costs.first, b.costs.coverage = &record.Cost{At: step.At}, newCoverage().Coverage
	}
	return b.costResult([]*provenance.Run{{Step: step, Records: b.costs.records}}, nil)
}

// withCost adds what cost measured to the result of pvp, or replaces that if no record has been through pvp.
func (b *Builder) withCost(res *result.Result, flags []string) *result.Result {
	if b.costs.first == nil {
		return res
	}
	own := b.costResult(b.trails.Latest(record.StageCost), flags)
	if !b.checked {
		return own
	}
	res.Cost = own.Cost
	res.Conclude(own.Findings...)
	return res
}

func (b *Builder) costResult(runs []*provenance.Run, flags []string) *result.Result {
	all := &b.costs
	res := &result.Result{Subject: b.subject, Coverage: all.coverage, Findings: []result.Finding{}}
	s := &res.Subject
	s.Firewall, s.CA, s.Began, s.Ended = record.FirewallName(all.first.Path), "", all.first.At, all.first.At
	completeSubject(s, runs)
	for _, u := range all.urls {
		s.CA = cmp.Or(s.CA, u.Issuer)
	}
	if all.wanted > 0 {
		res.Coverage.Share = result.FloorShare(all.tested / all.wanted)
	}
	modes := all.modes()
	for _, mode := range modes {
		CountMode(&res.Decryption, mode)
	}
	if len(all.urls) > 0 {
		res.Cost = all.section()
		res.Findings = all.findings(res.Cost, modes)
	}
	res.Conclude(all.coverageFindings(res.Coverage, b.minCoverage, b.partialCost(runs, flags))...)
	return res
}

// partialCost says why the records are not all of a run of cost, or nothing.
func (b *Builder) partialCost(runs []*provenance.Run, flags []string) string {
	lost, inShards := b.missing(runs)
	switch {
	case slices.ContainsFunc(runs, interrupted):
		return "the run was interrupted"
	case lost+inShards > 0:
		return "the input lacks " + result.Counted(lost+inShards, "URL") + " of the run"
	case slices.Contains(flags, record.FlagEdited):
		return "the records were edited after they were timed"
	}
	return ""
}

// modes returns the decrypt mode of each host, over all its timed connections.
func (all *costs) modes() map[string]record.Mode {
	modes := map[string]record.Mode{}
	for _, u := range all.urls {
		for _, round := range u.Rounds {
			if round.Decrypt != "" {
				modes[u.host] = probe.Combine(cmp.Or(modes[u.host], round.Decrypt), round.Decrypt)
			}
		}
	}
	return modes
}
