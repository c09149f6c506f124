package discover

import (
	"cmp"
	"fmt"
	"runtime/debug"
	"slices"
	"strings"

	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/result"
	"pure.example/pure/pkg/sources"
)

// understood is what one file was read as.
type understood struct {
	file, description string
	empty             bool // it gave no URL
}

// From longLog events on, most of the heap is sets of clients, which hold no pointers and cost the garbage
// collector little. It then runs sooner, so that the heap does not double.
const longLog, longLogGCPercent = 2_000_000, 40

// Add passes a file's sightings on to the catalog, or to --explain.
func (d *discovery) Add(batch []sources.Sighting) {
	found := d.found.Add(int64(len(batch)))
	if found >= longLog && found-int64(len(batch)) < longLog {
		debug.SetGCPercent(longLogGCPercent)
	}
	if d.Explain {
		d.readings.add(batch)
		return
	}
	d.Catalog.Add(batch)
}

// sayUnderstood says what each file was read as, with one line for all that were read alike. It does not wait
// for the summary, which a refusal by the anonymity rule leaves out.
func (d *discovery) sayUnderstood() {
	type group struct {
		understood
		others int64
	}
	var groups []group
	for _, u := range d.files {
		alike := slices.IndexFunc(groups, func(g group) bool { return !g.empty && g.description == u.description })
		if alike >= 0 && !u.empty {
			groups[alike].others++
		} else {
			groups = append(groups, group{understood: u})
		}
	}
	for _, g := range groups {
		switch {
		case g.empty:
			d.env.Sayf("discover: %s gave no URL; it was read as %s", g.file, g.description)
		case g.others > 0:
			d.env.Sayf("discover: %s and %s read as %s", g.file, result.Counted(g.others, "other file"), g.description)
		default:
			d.env.Sayf("discover: %s read as %s", g.file, g.description)
		}
	}
}

// noURLError refuses files of which none gave a URL, where they are the only source.
func (d *discovery) noURLError() error {
	if !d.gotInput {
		return fault.Errorf("the input is empty").
			WithHint("If this is a pipeline, the command before this one failed or gave nothing: see its message")
	}
	if d.found.Load() > 0 || d.live() {
		return nil
	}
	var counts []string
	for name, n := range d.run.Report().Counts {
		if n > 0 {
			counts = append(counts, fmt.Sprint(name, " ", n))
		}
	}
	slices.Sort(counts)
	read := cmp.Or(strings.Join(counts, ", "), "it has no entries")
	return fault.Errorf("the input holds no URL or host name (%s)", read).
		WithHint("%s", strings.Join(append(d.run.Report().Notes,
			"Check that the firewall logs URLs, or that the capture holds web traffic; --explain shows what was read"), "\n"))
}
