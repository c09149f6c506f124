package plan

import (
	"context"
	"crypto/sha256"
	"io"
	"maps"
	"math"
	"slices"

	"github.com/go-json-experiment/json"

	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/gate"
	"pure.example/pure/pkg/netpath"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/redact"
	"pure.example/pure/pkg/result"
	"pure.example/pure/pkg/verbose"
)

// Builder makes one plan.
type Builder struct {
	Options
	Production bool
	Rules      *redact.Rules
	Policy     netpath.Policy
	Settings   map[string]string // all that shapes the plan, for its provenance
	Scripts    []File
	Dir        string    // absolute; named in the records that the stage gives
	Archive    io.Writer // takes the folder's files, for Write

	// Manifest starts with the mode, test id, labels and user agent. The stage fills in the rest.
	Manifest Manifest

	spool     record.IndexedSpool
	positions []record.Position // of the planned records
	facts     facts
}

// Close frees the records.
func (b *Builder) Close() { b.spool.Close() }

// Stage applies the gates to its input, and gives the planned records.
func (b *Builder) Stage(_ context.Context, in record.Stream, run *record.Run) record.Stream {
	if err := b.choose(in, run); err != nil {
		return record.Fail(err)
	}
	files, err := b.build(run)
	if err != nil {
		return record.Fail(err)
	}
	return b.give(files)
}

// give packs the folder, and yields the records with their plan section.
func (b *Builder) give(files []File) record.Stream {
	if err := b.packFolder(files); err != nil {
		return record.Fail(err)
	}
	picks := b.facts.picks
	return record.Tap(record.Stored(b.spool.Lines(b.positions)), func(r *record.Record) {
		r.Plan, picks = &record.Plan{ID: b.Manifest.ID, Weight: picks[0].weight, Dir: b.Dir}, picks[1:]
	})
}

// packFolder writes the archive. Its records do not name the folder, which may move.
func (b *Builder) packFolder(files []File) error {
	planned, err := record.NewSpool()
	if err != nil {
		return err
	}
	defer planned.Close()
	picks := b.facts.picks
	var buf []byte
	for line, err := range record.Lines(b.spool.Lines(b.positions)) {
		if err == nil {
			buf, err = record.AppendPlanned(buf[:0], line, record.Plan{ID: b.Manifest.ID, Weight: picks[0].weight})
		}
		if err == nil {
			_, err = planned.Write(buf)
		}
		if err != nil {
			return err
		}
		picks = picks[1:]
	}
	return pack(b.Archive, files, planned)
}

// choose reads the input, and picks the records to plan if the gates let them pass.
func (b *Builder) choose(in record.Stream, run *record.Run) error {
	g := gate.New(gate.Options{Production: b.Production, AcknowledgeStale: b.AcknowledgeStale}, run)
	best := newSelection(b.Options, &b.spool)
	picker, err := b.Filter.Parse()
	if err != nil {
		return err
	}
	for r, err := range in {
		if err == nil {
			err = g.See(r)
		}
		if err != nil {
			return err
		}
		reason := b.leftOut(r)
		if reason == "" && !picker.Takes(r, run.Now) {
			reason = "filter"
		}
		if verbose.On() && reason != "" {
			verbose.Log("plan leave out", "line", best.next+1, "reason", reason)
		}
		fresh, err := best.add(r, reason)
		if err != nil {
			return err
		}
		if fresh {
			b.Manifest.Coverage.observe(r)
		}
	}
	b.positions = best.positions()
	for reason, n := range best.left {
		run.Count(record.CountSkipped+reason, n)
	}
	hash := sha256.New()
	err = record.Each(record.Stored(io.TeeReader(b.spool.Lines(b.positions), hash)), func(r *record.Record) error {
		g.Use(r)
		return b.note(r)
	})
	if err != nil {
		return err
	}
	b.facts.digest = record.Digest(hash)
	if len(b.Policy.AllowNets) > 0 {
		run.Flag(netpath.FlagAllowNet)
	}
	if err := g.Check(); err != nil {
		return err
	}
	if len(b.positions) == 0 {
		return fault.Errorf("no URL is left to plan; they were left out as %v", slices.Sorted(maps.Keys(best.left))).
			WithHint("The records' skip.detail says why")
	}
	b.Manifest.AsOf = g.Oldest()
	return nil
}

// build makes the schedule and the manifest, and returns the folder's files but for the records.
func (b *Builder) build(run *record.Run) ([]File, error) {
	picks := b.facts.picks
	weigh(picks)
	load, targets, busiest := schedule(b.Options, picks)
	weights := sha256.New()
	for _, p := range picks {
		load.VisitMS += p.weight * p.visitMS
		hashWeight(weights, p.weight)
	}
	load.VisitMS = math.Round(load.VisitMS)
	text, err := json.Marshal(targets, json.Deterministic(true))
	if err != nil {
		return nil, err
	}
	files := append([]File{{FileTargets, append(text, '\n')}}, b.Scripts...)

	m := &b.Manifest
	m.Format, m.Scope, m.Load = Format, run.Scope, load
	m.Thresholds = new(b.Thresholds())
	if err := b.describe(files, run); err != nil {
		return nil, err
	}
	m.Provenance.Weights = record.Digest(weights)
	m.ID, err = m.computeID()
	if err != nil {
		return nil, err
	}
	verbose.Log("plan load", "plan", m.ID, "urls", m.URLs, "visits", load.Visits, "rate", load.Rate, "busiest", busiest)
	b.addNotes(run, targets, busiest)
	text, err = indentedJSON(m)
	return append([]File{{FileManifest, text}}, files...), err
}

// addNotes puts the plan's figures, and where it falls short of the options, into the closing summary.
func (b *Builder) addNotes(run *record.Run, targets []scheduled, busiest string) {
	m := &b.Manifest
	run.Notef("%v", m.Coverage)
	run.Notef("%s to %s in %d s", result.Counted(m.Load.Visits, "visit"), result.Counted(m.Sites, "site"), m.Load.Seconds)
	if float64(m.Load.Visits) < 0.99*b.Rate*float64(m.Load.Seconds) {
		flags := "--site-rate, --flatten"
		if b.Flatten {
			flags = "--site-rate"
		}
		run.Notef(
			"the rate is %.3g visits a second, not the %g asked for: %s would pass its cap of %g requests a second (%s)",
			m.Load.Rate, b.Rate, busiest, b.SiteRate, flags)
	}
	if idle := m.URLs - int64(len(targets)); idle > 0 {
		run.Notef("too light to get a visit: %s; a higher --rate or a longer --duration reaches more",
			result.Counted(idle, "URL"))
	}
	if n := len(slices.DeleteFunc(slices.Clone(targets), func(t scheduled) bool { return t.browser == "" })); n > 0 {
		run.Notef("in need of a browser, so visited by Playwright alone: %s", result.Counted(n, "URL"))
	}
}
