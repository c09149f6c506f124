package discover

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/input"
	"pure.example/pure/pkg/normalize"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/sources"
)

// maxReadings is how many of a file's sightings --explain shows.
const maxReadings = 5

// readings holds a file's first sightings, without what could identify a person.
type readings struct {
	mu      sync.Mutex
	lines   []string
	clients []string // they are shown by their number
}

var verdictNames = [...]string{
	sources.ActionUnknown: "no verdict", sources.ActionAllowed: "allowed", sources.ActionBlocked: "blocked",
	sources.ActionThreat: "threat",
}

func (r *readings) add(batch []sources.Sighting) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for i := 0; i < len(batch) && len(r.lines) < maxReadings; i++ {
		s := &batch[i]
		u, err := normalize.Parse(string(s.URL))
		if err != nil || s.Action == sources.ActionChildAbuse {
			continue
		}
		at, client := "no time", "no client"
		if s.At != 0 {
			at = time.Unix(s.At, 0).UTC().Format(time.RFC3339)
		}
		if len(s.Client) > 0 {
			if !slices.Contains(r.clients, string(s.Client)) {
				r.clients = append(r.clients, string(s.Client))
			}
			client = fmt.Sprint("client ", slices.Index(r.clients, string(s.Client))+1)
		}
		r.lines = append(r.lines, fmt.Sprintf("  %-20s  %-9s  %-10s  %s  %.60s",
			at, client, verdictNames[s.Action], withoutPath(u), cmp.Or(string(s.Category), "no category")))
	}
}

// withoutPath shows only that a URL has a path or a query, since those can name a person.
func withoutPath(u normalize.URL) string {
	shown := u.Scheme + "://" + u.Host
	if u.Port != "" {
		shown += ":" + u.Port
	}
	if u.RequestURI() != "/" {
		return shown + "/…"
	}
	return shown + "/"
}

// explain writes what each file is read as. It opens no store.
func (d *discovery) explain(ctx context.Context) error {
	if len(d.Curated)+len(d.APIs) > 0 || d.live() {
		return fault.Usagef("--explain takes only files").WithHint("Leave out --curated, --api, --listen and --span")
	}
	err := input.Each(d.Files, d.env.Stdin, func(f *input.File) error {
		d.run, d.readings, d.files = d.env.NewRun(), &readings{}, nil
		if err := d.readFile(ctx, f); err != nil {
			return fmt.Errorf("%s: %w", f.Name, err)
		}
		lines := []string{f.Name + ": empty"}
		if len(d.files) > 0 {
			lines[0] = f.Name + ": " + d.files[0].description
		}
		report := d.run.Report()
		for _, name := range slices.Sorted(maps.Keys(report.Counts)) {
			if report.Counts[name] > 0 {
				lines = append(lines, fmt.Sprint("  ", name, ": ", report.Counts[name]))
			}
		}
		for _, note := range report.Notes {
			lines = append(lines, "  "+note)
		}
		if len(d.readings.lines) > 0 {
			lines = append(append(lines, "First readings, without names and paths:"), d.readings.lines...)
		}
		for i := range lines {
			lines[i] = record.Escape(lines[i])
		}
		return d.env.Printf("%s\n", strings.Join(lines, "\n"))
	})
	return cmp.Or(err, d.noURLError())
}
