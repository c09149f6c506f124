package watch

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"

	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/probe"
	"pure.example/pure/pkg/record"
)

const hintPolicy = "Fix the firewall's policy, or allow an exception under expect in the config"

// summary gathers a stage's verdicts, each origin once.
type summary struct {
	*Prober
	run *record.Run

	seen                  map[string]bool
	modes                 map[record.Mode]bool
	sites, categories     map[string]map[record.Mode]int
	lines, advised        []string
	openHTTP3, violations []string
	pages                 portalDetector
}

func newSummary(p *Prober, run *record.Run) *summary {
	return &summary{
		Prober: p, run: run, seen: map[string]bool{}, modes: map[record.Mode]bool{},
		sites: map[string]map[record.Mode]int{}, categories: map[string]map[record.Mode]int{},
	}
}

func (s *summary) add(r *record.Record) {
	d := r.Decrypt
	if d == nil {
		if s.Own && r.Skip != nil {
			s.violations = append(s.violations, r.Host+" was not contacted: "+r.Skip.Detail)
		}
		return
	}
	// Rules go by category, so an origin may break one for just some of its records.
	if d.Violation != "" && !s.seen[d.Violation] {
		s.seen[d.Violation], s.violations = true, append(s.violations, d.Violation)
	}
	if s.seen[d.Target] {
		return
	}
	s.seen[d.Target], s.modes[d.Mode] = true, true
	s.run.Count("origins "+string(d.Mode), 1)
	category := cmp.Or(strings.Join(strings.Fields(r.Category), " "), "-")
	count(s.categories, category, d.Mode)
	count(s.sites, r.Site+"\t"+category, d.Mode)
	if s.Own {
		s.lines = append(s.lines, d.Target+" is "+describe(d))
	}
	if d.OpenHTTP3() {
		s.openHTTP3 = append(s.openHTTP3, d.Target)
	}
	if text := s.advice(d); text != "" && len(s.advised) < 3 && !slices.Contains(s.advised, text) {
		s.advised = append(s.advised, text)
	}
	if probe.NamedLikeDUT(d.Basis) && d.Mode == record.ModeActive {
		s.run.Notef("active rests on the issuer's name, which anybody can copy; set dut.ca to check its signature")
	}
	if probe.Untrusted(d.Basis) {
		s.run.Notef("the firewall distrusts some origins (basis %s): it decrypts them, and clients fail", d.Basis)
	}
}

func count(groups map[string]map[record.Mode]int, name string, mode record.Mode) {
	if groups[name] == nil {
		groups[name] = map[record.Mode]int{}
	}
	groups[name][mode]++
}

// conclude writes the notes, and returns the error for what is not as expected.
func (s *summary) conclude() error {
	if len(s.lines) > 0 {
		s.run.Notef("%s", record.Listed(s.lines))
	}
	if s.modes[record.ModeMixed] ||
		s.modes[record.ModeActive] && (s.modes[record.ModeBypass] || s.modes[record.ModeUnclassified]) {
		s.run.Notef("partial bypass, in origins by category and by site:\n%s\n%s", table("CATEGORY", s.categories),
			table("SITE\tCATEGORY", s.sites))
	}
	if len(s.openHTTP3) > 0 {
		s.run.Notef("HTTP/3 passes undecrypted beside decrypted TCP; block QUIC on the firewall, or decrypt it:\n%s",
			record.Listed(s.openHTTP3))
	}
	for _, text := range s.advised {
		s.run.Notef("%s", text)
	}
	if text := s.pages.portal(); text != "" {
		s.violations = append(s.violations, text)
	}
	switch {
	case len(s.violations) > 0:
		return fault.Unexpectedf("not as expected:\n%s", record.Listed(s.violations)).WithHint(hintPolicy)
	case s.Expect != "" && len(s.modes) == 0:
		return fault.Unexpectedf("unproven: no record could be sampled").
			WithHint("Give https URLs that are not skipped")
	}
	return nil
}

// table lists the groups with the most origins that are not decrypted first.
func table(heading string, groups map[string]map[record.Mode]int) string {
	exceptions := func(name string) int {
		return groups[name][record.ModeBypass] + groups[name][record.ModeMixed] + groups[name][record.ModeUnclassified]
	}
	names := slices.SortedFunc(maps.Keys(groups),
		func(a, b string) int { return cmp.Or(exceptions(b)-exceptions(a), cmp.Compare(a, b)) })
	var text strings.Builder
	w := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintf(w, "%s\tACTIVE\tBYPASS\tMIXED\tUNCLASSIFIED\tOFFLINE", heading)
	for _, name := range names {
		n := groups[name]
		fmt.Fprintf(w, "\n%s\t%d\t%d\t%d\t%d\t%d", name, n[record.ModeActive], n[record.ModeBypass], n[record.ModeMixed],
			n[record.ModeUnclassified], n[record.ModeOffline])
	}
	_ = w.Flush() // into memory
	lines := strings.Split(text.String(), "\n")
	return lines[0] + "\n" + record.Listed(lines[1:])
}
