package plan

import (
	"context"
	"crypto/sha256"
	"io"
	"maps"
	"math"
	"net/netip"
	"slices"

	"github.com/go-json-experiment/json"

	"pure.example/pure/pkg/browser"
	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/gate"
	"pure.example/pure/pkg/netpath"
	"pure.example/pure/pkg/provenance"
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
}

// Stage applies the gates to its input, and gives the planned records.
func (b *Builder) Stage(_ context.Context, in record.Stream, run *record.Run) record.Stream {
	records, err := b.choose(in, run)
	if err == nil {
		err = b.build(records, run)
	}
	if err != nil {
		return record.Fail(err)
	}
	for _, r := range records {
		r.Plan.Dir = b.Dir
	}
	return record.Of(records...)
}

// choose reads the input, and returns the records to plan if the gates let them pass.
func (b *Builder) choose(in record.Stream, run *record.Run) ([]*record.Record, error) {
	g := gate.New(gate.Options{Production: b.Production, AcknowledgeStale: b.AcknowledgeStale}, run)
	best := newSelection(b.Options)
	picker, err := b.Filter.Parse()
	if err != nil {
		return nil, err
	}
	for r, err := range in {
		if err == nil {
			err = g.See(r)
		}
		if err != nil {
			return nil, err
		}
		reason := b.leftOut(r)
		if reason == "" && !picker.Takes(r, run.Now) {
			reason = "filter"
		}
		if verbose.On() && reason != "" {
			verbose.Log("plan leave out", "line", best.next+1, "reason", reason)
		}
		fresh := best.add(r, reason)
		if fresh {
			b.Manifest.Coverage.observe(r)
		}
	}
	records := best.records()
	for reason, n := range best.left {
		run.Count(record.CountSkipped+reason, n)
	}
	for _, r := range records {
		g.Use(r)
	}
	if len(b.Policy.AllowNets) > 0 {
		run.Flag(netpath.FlagAllowNet)
	}
	if err := g.Check(); err != nil {
		return nil, err
	}
	if len(records) == 0 {
		return nil, fault.Errorf("no URL is left to plan; they were left out as %v", slices.Sorted(maps.Keys(best.left))).
			WithHint("The records' skip.detail says why")
	}
	b.Manifest.AsOf = g.Oldest()
	return records, nil
}

// build gives the records their plan section, and packs the folder.
func (b *Builder) build(records []*record.Record, run *record.Run) error {
	picks := make([]*pick, len(records))
	for i, r := range records {
		picks[i], r.Plan = newPick(r), nil
	}
	weigh(picks)
	load, targets, busiest := schedule(b.Options, picks)
	for i, r := range records {
		load.VisitMS += picks[i].weight * lastVisit(r).MS
	}
	load.VisitMS = math.Round(load.VisitMS)
	text, err := json.Marshal(targets, json.Deterministic(true))
	if err != nil {
		return err
	}
	files := append([]File{{FileTargets, append(text, '\n')}}, b.Scripts...)

	m := &b.Manifest
	m.Format, m.Scope, m.Load = Format, run.Scope, load
	m.Thresholds = new(b.Thresholds())
	if err := b.describe(records, files, run); err != nil {
		return err
	}
	weights := sha256.New()
	for _, p := range picks {
		hashWeight(weights, p.weight)
	}
	m.Provenance.Weights = record.Digest(weights)
	m.ID, err = m.computeID()
	if err != nil {
		return err
	}
	text, err = indentedJSON(m)
	if err != nil {
		return err
	}
	for i, r := range records {
		r.Plan = &record.Plan{ID: m.ID, Weight: picks[i].weight}
	}
	verbose.Log("plan load", "plan", m.ID, "urls", m.URLs, "visits", load.Visits, "rate", load.Rate, "busiest", busiest)
	b.addNotes(run, targets, busiest)

	planned, err := record.NewSpool()
	if err != nil {
		return err
	}
	defer planned.Close()
	if err := planned.AddAll(record.Of(records...)); err != nil {
		return err
	}
	return pack(b.Archive, append([]File{{FileManifest, text}}, files...), planned)
}

// describe fills in what the manifest says of the records and the files.
func (b *Builder) describe(records []*record.Record, files []File, run *record.Run) (err error) {
	var (
		m       = &b.Manifest
		trails  provenance.Index
		lists   []record.List
		sites   = map[string]bool{}
		reached = map[netip.Prefix]bool{}
		version string
	)
	for _, r := range records {
		if _, err := trails.Add(r.Trail); err != nil {
			return err
		}
		if l := r.List; l != nil && !slices.ContainsFunc(lists, func(known record.List) bool { return known.Same(l) }) {
			lists = append(lists, record.List{Name: l.Name, ID: l.ID, Date: l.Date, SHA256: l.SHA256})
		}
		sites[r.Site], m.Proxy = true, m.Proxy || viaProxy(r)
		m.Coverage.plan(r)
		if r.PVI != nil && r.PVI.Browser != nil {
			version = max(version, r.PVI.Browser.Version)
		}
		for _, hop := range lastVisit(r).Hops {
			// A private address that a check reached was allowed by its --allow-net, so the engines may reach it.
			if addr, err := netip.ParseAddr(hop.Address); err == nil && b.Policy.Judge(addr) == netpath.NotPublic {
				reached[netip.PrefixFrom(addr, addr.BitLen())] = true
			}
		}
	}
	// The steps are sorted by time, so that the order in which shards were joined does not change the id.
	steps, flags := trails.Steps(), run.Report().Flags
	slices.SortStableFunc(steps, func(a, b record.Step) int { return a.At.Compare(b.At) })
	for _, step := range steps {
		flags = append(flags, step.Flags...)
	}
	slices.Sort(flags)
	m.URLs, m.Sites, m.Flags = int64(len(records)), len(sites), slices.Compact(flags)
	m.PersonaNets = b.Policy.PersonaPrefixes
	m.ClosedNets = subtractNets(netpath.NotPublicNets(),
		slices.AppendSeq(slices.Clone(b.Policy.AllowNets), maps.Keys(reached)))
	m.Browsers = map[record.Verdict]browser.Setup{record.VerdictBrowser: browser.SetupFor(record.VerdictBrowser, version)}
	if version != "" {
		m.Browsers[record.VerdictStealth] = browser.SetupFor(record.VerdictStealth, version)
	}
	m.BrowserFlags = browser.Flags()

	settings, err := indentedJSON(b.Settings)
	if err != nil {
		return err
	}
	m.Provenance = Provenance{
		Steps: steps, Lists: lists, Settings: b.Settings, SettingsDigest: digest(settings), Files: map[string]string{},
	}
	for _, f := range files {
		m.Provenance.Files[f.Name] = digest(f.Data)
	}
	m.Provenance.Records, err = record.Sum(record.Of(records...))
	return err
}

// addNotes puts the plan's figures, and where it falls short of the options, into the closing summary.
func (b *Builder) addNotes(run *record.Run, targets []Target, busiest string) {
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
	if n := len(slices.DeleteFunc(slices.Clone(targets), func(t Target) bool { return t.Browser == "" })); n > 0 {
		run.Notef("in need of a browser, so visited by Playwright alone: %s", result.Counted(n, "URL"))
	}
}
