package report

import (
	"fmt"
	"math"
	"slices"

	"pure.example/pure/pkg/catalog"
	"pure.example/pure/pkg/result"
	"pure.example/pure/pkg/summary"
)

// maxCategories is how many rows a picture by category has. The last takes in all the rest.
const maxCategories = 12

const otherCategories = "all others"

// bar is one row of a bar chart.
type bar struct {
	Name, Figure string
	Percent      float64
}

func percentOf(part, whole float64) float64 {
	if whole <= 0 {
		return 0
	}
	return math.Round(part*10000/whole) / 100
}

func barsOf(names []string, counts []int64, figure func(int64) string) []bar {
	all, most := make([]bar, len(names)), slices.Max(append([]int64{0}, counts...))
	for i, name := range names {
		all[i] = bar{name, figure(counts[i]), percentOf(float64(counts[i]), float64(most))}
	}
	return all
}

// discovery says what discover read, if the store still knows.
func (p *Page) discovery() string {
	var events, withheld int64
	for _, counts := range p.discoveries {
		events, withheld = events+counts[catalog.CountEvents], withheld+counts[catalog.CountWithheld]
	}
	if events == 0 {
		return ""
	}
	return fmt.Sprintf("The URLs come from %s entries in logs and lists; %s were left out to keep people anonymous.",
		withCommas(events), withCommas(withheld))
}

// funnel returns how many URLs passed each stage.
func (p *Page) funnel() []bar {
	var names []string
	var counts []int64
	add := func(name string, n int64, always bool) {
		if n > 0 || always {
			names, counts = append(names, name), append(counts, n)
		}
	}
	t := &p.tally
	add("Found", int64(len(p.table.numbers)), false)
	add("Safe to request", t.safe, false)
	add("Work directly", t.usable, false)
	add("Work through the firewall", t.working, t.tested > 0)
	add("In the load plan", int64(p.table.planned), false)
	return barsOf(names, counts, withCommas)
}

// categoryBars returns each category's share of the requests, unless there is only one.
func (t *tally) categoryBars() []bar {
	if len(t.requests) < 2 {
		return nil
	}
	var names []string
	var counts []int64
	var total int64
	for i, name := range result.LargestFirst(t.requests) {
		total += t.requests[name]
		if i < maxCategories {
			names, counts = append(names, name), append(counts, t.requests[name])
		} else {
			names[maxCategories-1] = otherCategories
			counts[maxCategories-1] += t.requests[name]
		}
	}
	return barsOf(names, counts, func(n int64) string { return fmt.Sprintf("%.1f%%", float64(n)*100/float64(total)) })
}

// delayBars returns how many URLs have each amount of added time.
func (t *tally) delayBars() []bar {
	if slices.Max(t.delays[:]) == 0 {
		return nil
	}
	names := []string{"up to 5 ms", "5–10 ms", "10–25 ms", "25–50 ms", "50–100 ms", "100–250 ms", "250 ms–1 s", "over 1 s"}
	return barsOf(names, t.delays[:], withCommas)
}

// ReasonBars returns a bar for each fixed word that is counted, such as a reason not to test a URL.
func (c *content) ReasonBars(counts map[string]int) []bar {
	var names []string
	var figures []int64
	for _, reason := range result.LargestFirst(counts) {
		names, figures = append(names, plainWord(reason)), append(figures, int64(counts[reason]))
	}
	return barsOf(names, figures, withCommas)
}

// decryptionRow counts some hosts by decrypt mode.
type decryptionRow struct {
	Name string
	result.Decryption
}

// Percent returns n hosts' part of the row.
func (d decryptionRow) Percent(n int) float64 { return percentOf(float64(n), float64(d.Hosts())) }

// Share returns the part of the row that is decrypted.
func (d decryptionRow) Share() string { return result.Percent(float64(d.Active) / float64(d.Hosts())) }

// AllDecrypted returns the result's own totals as a row.
func (c *content) AllDecrypted() decryptionRow {
	return decryptionRow{"All hosts", c.Result.Decryption}
}

// decryptionRows returns a row for each category, unless there is only one.
func (t *tally) decryptionRows() []decryptionRow {
	sizes := map[string]int{}
	for _, h := range t.hosts {
		sizes[h.category.Value()]++
	}
	if len(sizes) < 2 {
		return nil
	}
	rows, places := make([]decryptionRow, min(len(sizes), maxCategories)), map[string]int{}
	for i, name := range result.LargestFirst(sizes) {
		places[name] = min(i, maxCategories-1)
		rows[places[name]].Name = name
		if i >= maxCategories {
			rows[places[name]].Name = otherCategories
		}
	}
	for _, h := range t.hosts {
		summary.CountMode(&rows[places[h.category.Value()]].Decryption, h.mode.Value())
	}
	return rows
}
