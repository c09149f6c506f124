package plan

import (
	"maps"
	"net/netip"
	"slices"

	"pure.example/pure/pkg/browser"
	"pure.example/pure/pkg/netpath"
	"pure.example/pure/pkg/provenance"
	"pure.example/pure/pkg/record"
)

// facts is what the schedule and the manifest need of the planned records.
type facts struct {
	picks   []*pick
	digest  string // of the records without their plan section
	trails  provenance.Index
	lists   []record.List
	sites   map[string]bool
	reached map[netip.Prefix]bool
	version string // the newest Chromium's
}

// note takes in a planned record.
func (b *Builder) note(r *record.Record) error {
	m, f := &b.Manifest, &b.facts
	if f.sites == nil {
		f.sites, f.reached = map[string]bool{}, map[netip.Prefix]bool{}
	}
	f.picks = append(f.picks, newPick(r))
	if l := r.List; l != nil && !slices.ContainsFunc(f.lists, func(known record.List) bool { return known.Same(l) }) {
		f.lists = append(f.lists, record.List{Name: l.Name, ID: l.ID, Date: l.Date, SHA256: l.SHA256})
	}
	f.sites[r.Site], m.Proxy = true, m.Proxy || viaProxy(r)
	m.Coverage.plan(r)
	if r.PVI != nil && r.PVI.Browser != nil {
		f.version = max(f.version, r.PVI.Browser.Version)
	}
	for _, hop := range lastVisit(r).Hops {
		// A private address that a check reached was allowed by its --allow-net, so the engines may reach it.
		if addr, err := netip.ParseAddr(hop.Address); err == nil && b.Policy.Judge(addr) == netpath.NotPublic {
			f.reached[netip.PrefixFrom(addr, addr.BitLen())] = true
		}
	}
	_, err := f.trails.Add(r.Trail)
	return err
}

// describe fills in what the manifest says of the records and the files.
func (b *Builder) describe(files []File, run *record.Run) error {
	m, f := &b.Manifest, &b.facts
	// The steps are sorted by time, so that the order in which shards were joined does not change the id.
	steps, flags := f.trails.Steps(), run.Report().Flags
	slices.SortStableFunc(steps, func(a, b record.Step) int { return a.At.Compare(b.At) })
	for _, step := range steps {
		flags = append(flags, step.Flags...)
	}
	slices.Sort(flags)
	m.URLs, m.Sites, m.Flags = int64(len(f.picks)), len(f.sites), slices.Compact(flags)
	m.PersonaNets = b.Policy.PersonaPrefixes
	m.ClosedNets = subtractNets(netpath.NotPublicNets(),
		slices.AppendSeq(slices.Clone(b.Policy.AllowNets), maps.Keys(f.reached)))
	m.Browsers = map[record.Verdict]browser.Setup{
		record.VerdictBrowser: browser.SetupFor(record.VerdictBrowser, f.version),
	}
	if f.version != "" {
		m.Browsers[record.VerdictStealth] = browser.SetupFor(record.VerdictStealth, f.version)
	}
	m.BrowserFlags = browser.Flags()

	settings, err := indentedJSON(b.Settings)
	m.Provenance = Provenance{
		Steps: steps, Lists: f.lists, Records: f.digest, Settings: b.Settings, SettingsDigest: digest(settings),
		Files: map[string]string{},
	}
	for _, file := range files {
		m.Provenance.Files[file.Name] = digest(file.Data)
	}
	return err
}
