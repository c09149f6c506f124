package summary

import (
	"cmp"
	"maps"
	"slices"

	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/result"
	"pure.example/pure/pkg/stats"
)

// maxPayers is how many sites and categories a result names.
const maxPayers = 10

func warm(r record.Round) bool { return !r.Cold }

// contrast picks two visits of a round: the one that may be slower, and the one that it is compared with.
// Either is nil where the round does not count.
type contrast func(record.Round) (slower, faster *record.Times)

func throughFirewall(r record.Round) (slower, faster *record.Times) { return &r.Firewall, &r.Direct }

// where returns the contrast on the rounds that counts accepts.
func (c contrast) where(counts func(record.Round) bool) contrast {
	return func(r record.Round) (slower, faster *record.Times) {
		if !counts(r) {
			return nil, nil
		}
		return c(r)
	}
}

func firstByte(t *record.Times) float64 { return t.FirstByte }

// anyDecrypted reports whether the firewall decrypted a warm visit.
func (all *costs) anyDecrypted() bool {
	return slices.ContainsFunc(all.urls, func(u timedURL) bool {
		return slices.ContainsFunc(u.Rounds, func(r record.Round) bool { return !r.Cold && r.Decrypted() })
	})
}

// section returns the figures. Visits that passed undecrypted would flatter them, and so stand apart,
// unless there are no others.
func (all *costs) section() *result.Cost {
	decrypted := all.anyDecrypted()
	counts := func(r record.Round) bool { return r.Decrypted() == decrypted }
	warmDelays := func(c contrast) *result.Delays { return delays(all.urls, c.where(warm)) }
	own := contrast(throughFirewall).where(counts)
	c := &result.Cost{
		Delays:   *warmDelays(own),
		BudgetMS: all.first.BudgetMS,
		Cold:     delays(all.urls, own.where(func(r record.Round) bool { return r.Cold })),
		Control:  warmDelays(func(r record.Round) (_, _ *record.Times) { return r.Control, &r.Direct }),
		Path:     warmDelays(func(r record.Round) (_, _ *record.Times) { return r.Bypass, &r.Direct }),
		Inspection: warmDelays(contrast(func(r record.Round) (_, _ *record.Times) { return &r.Firewall, r.Bypass }).
			where(record.Round.Decrypted)),
		Undecrypted: warmDelays(contrast(throughFirewall).where(func(r record.Round) bool { return !counts(r) })),
		Sites:       payers(all.urls, own.where(warm), func(u timedURL) string { return u.site }),
		Categories:  payers(all.urls, own.where(warm), func(u timedURL) string { return u.category }),
		Differences: all.differences(),
	}
	pairs := samples(all.urls, own.where(warm), firstByte)
	c.Pairs, c.SiteCount, c.PageLoad = len(pairs), groupsOf(pairs), interval(all.pageSamples())
	return c
}

// delays returns nil if no round counts.
func delays(urls []timedURL, c contrast) *result.Delays {
	d := &result.Delays{
		Handshake: interval(samples(urls, c, func(t *record.Times) float64 { return t.Handshake })),
		FirstByte: interval(samples(urls, c, firstByte)),
		LastByte:  interval(samples(urls, c, func(t *record.Times) float64 { return t.LastByte })),
	}
	if d.FirstByte == nil {
		return nil
	}
	return d
}

// samples returns the difference in each round that counts. A URL's rounds share its weight.
func samples(urls []timedURL, c contrast, phase func(*record.Times) float64) (all []stats.Sample) {
	for _, u := range urls {
		var values []float64
		for _, round := range u.Rounds {
			if slower, faster := c(round); slower != nil && faster != nil {
				values = append(values, phase(slower)-phase(faster))
			}
		}
		all = u.appendSamples(all, values)
	}
	return all
}

func (u timedURL) appendSamples(all []stats.Sample, values []float64) []stats.Sample {
	for _, value := range values {
		all = append(all, stats.Sample{Value: value, Weight: u.Weight / float64(len(values)), Group: u.group})
	}
	return all
}

// pageSamples leaves out the pages of undecrypted hosts, as section does.
func (all *costs) pageSamples() (pages []stats.Sample) {
	decrypted := all.anyDecrypted()
	for _, u := range all.urls {
		if slices.ContainsFunc(u.Rounds, func(r record.Round) bool { return r.Decrypted() != decrypted }) {
			continue
		}
		var values []float64
		for _, page := range u.Pages {
			values = append(values, page.Firewall-page.Direct)
		}
		pages = u.appendSamples(pages, values)
	}
	return pages
}

func groupsOf(samples []stats.Sample) int {
	groups := map[int]bool{}
	for _, s := range samples {
		groups[s.Group] = true
	}
	return len(groups)
}

// interval returns nil for no samples.
func interval(samples []stats.Sample) *result.Interval {
	if len(samples) == 0 {
		return nil
	}
	e := stats.MedianInterval(samples)
	round := func(ms float64) float64 { return cmp.Or(stats.Round(ms, 2), 0) } // cmp.Or turns -0 into 0
	return &result.Interval{
		Median: round(e.Median), Low: round(e.Low), High: round(e.High), Rough: e.Groups < stats.MinGroups,
	}
}

// payers returns the names whose first byte is delayed most. One with few sites is only about those sites,
// so its pairs are resampled singly.
func payers(urls []timedURL, c contrast, nameOf func(timedURL) string) (found []result.Payer) {
	byName, medians := map[string][]stats.Sample{}, map[string]float64{}
	for i, u := range urls {
		if own := samples(urls[i:i+1], c, firstByte); nameOf(u) != "" && len(own) > 0 {
			byName[nameOf(u)] = append(byName[nameOf(u)], own...)
		}
	}
	for name, own := range byName {
		medians[name] = stats.WeightedMedian(own)
	}
	names := result.LargestFirst(medians)
	for _, name := range names[:min(len(names), maxPayers)] {
		own := byName[name]
		if groupsOf(own) < stats.MinGroups {
			for i := range own {
				own[i].Group = i
			}
		}
		if delay := interval(own); delay.Low > 0 { // else chance alone may have put it first
			found = append(found, result.Payer{Name: name, Pairs: len(own), FirstByte: *delay})
		}
	}
	return found
}

func (all *costs) differences() (found []result.Difference) {
	kinds := map[string]bool{}
	for _, u := range all.urls {
		for _, kind := range u.Differences {
			kinds[kind] = true
		}
	}
	for _, kind := range slices.Sorted(maps.Keys(kinds)) {
		hosts := all.hosts(func(u timedURL) bool { return slices.Contains(u.Differences, kind) })
		named := min(len(hosts), maxPayers)
		found = append(found, result.Difference{Kind: kind, Hosts: hosts[:named], MoreHosts: len(hosts) - named})
	}
	return found
}

// hosts returns those of the URLs that match, the busiest first.
func (all *costs) hosts(match func(timedURL) bool) []string {
	weights := map[string]float64{}
	for _, u := range all.urls {
		if match(u) {
			weights[u.host] += u.Weight
		}
	}
	return result.LargestFirst(weights)
}
