package plan

import (
	"bytes"
	"fmt"
	"maps"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/netpath"
	"pure.example/pure/pkg/normalize"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/redact"
)

var now = time.Date(2026, 1, 2, 0, 0, 0, 0, time.UTC)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func seen(url string, hits int64) *record.Record {
	u, _ := normalize.Parse(url)
	return &record.Record{URL: url, Key: url, Host: u.Host, Site: normalize.Site(u.Host), Hits: hits}
}

func newBuilder(t *testing.T) *Builder {
	rules, err := redact.New(redact.Options{})
	must(t, err)
	b := &Builder{Options: Defaults(), Rules: rules, Scripts: []File{{"k6.js", []byte("// script\n")}}}
	b.Policy = netpath.Policy{PersonaPrefixes: []netip.Prefix{netip.MustParsePrefix("198.51.100.0/24")}}
	b.AcknowledgeStale = true
	return b
}

// writePlan plans two URLs, the first with some hits, into a new folder.
func writePlan(t *testing.T, hits int64) *Folder {
	var archive bytes.Buffer
	b, dir := newBuilder(t), t.TempDir()
	b.Archive = &archive
	in := record.Of(seen("https://a.example.com/", hits), seen("https://b.example.org/x", 1))
	out := b.Stage(t.Context(), in, &record.Run{Scope: "default", Now: now})
	must(t, record.Each(out, func(*record.Record) error { return nil }))
	must(t, Write(dir, &archive, Receipt{}))
	folder, err := Open(dir)
	must(t, err)
	return folder
}

func TestWhatIsLeftOut(t *testing.T) {
	b, adult := newBuilder(t), seen("https://example.org/", 1)
	adult.Category = "adult"
	for r, want := range map[*record.Record]string{
		seen("https://example.com/", 1):       "",
		seen("https://example.com/logout", 1): record.ReasonUnsafe,
		seen("https://wiki.internal/", 1):     record.ReasonInternal,
		seen("https://198.51.100.7/", 1):      record.ReasonPersona,
		adult:                                 "adult",
	} {
		if got := b.leftOut(r); got != want {
			t.Errorf("%s: got %q, want %q", r.URL, got, want)
		}
	}
	b.AllowCategories = []string{"Adult"}
	if got := b.leftOut(adult); got != "" {
		t.Errorf("an allowed category is left out as %q", got)
	}
}

func selected(t rapid.TB, s *selection) (records []*record.Record) {
	defer s.spool.Close()
	for r, err := range record.Stored(s.spool.Lines(s.positions())) {
		if err != nil {
			t.Fatal(err)
		}
		records = append(records, r)
	}
	return records
}

func TestSelectionFromALongInput(t *testing.T) {
	const n = 5 * spare
	s := newSelection(Options{Top: 3}, new(record.IndexedSpool))
	for i := range int64(n) {
		_, _ = s.add(seen(fmt.Sprint("https://a.test/", i), n-i), "")
	}
	_, _ = s.add(seen("https://late.test/", 2*n), "")
	kept := selected(t, s)
	if len(kept) != 3 || kept[1].Hits != n-1 || kept[2].Host != "late.test" || s.left["top"] != n-2 {
		t.Errorf("kept %v, and left out %v", kept, s.left)
	}
}

func TestSelectionLimits(t *testing.T) {
	s := newSelection(Options{Top: 2, PerSite: 1}, new(record.IndexedSpool))
	for i, name := range []string{"a.test/", "b.test/", "c.test/1", "c.test/2", "d.test/", "b.test/"} {
		_, _ = s.add(seen("https://"+name, int64(i+1)), "")
	}
	_, _ = s.add(seen("https://d.test/", 1), "broken")
	var got []string
	for _, r := range selected(t, s) {
		got = append(got, r.URL)
	}
	left := map[string]int64{"top": 1, "per-site": 1, "duplicate": 2, "broken": 1}
	if !slices.Equal(got, []string{"https://b.test/", "https://c.test/2"}) || !maps.Equal(s.left, left) {
		t.Errorf("kept %v, and left out %v", got, s.left)
	}
}

func TestSelectionKeepsTheBusiestInAnyOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		hits := rapid.SliceOfNDistinct(rapid.Int64Range(1, 1000), 1, 40, rapid.ID).Draw(t, "hits")
		s := newSelection(Options{Top: rapid.IntRange(1, len(hits)).Draw(t, "top")}, new(record.IndexedSpool))
		for _, n := range hits {
			_, _ = s.add(seen(fmt.Sprintf("https://a.test/%d", n), n), "")
		}
		least, kept := slices.Sorted(slices.Values(hits))[len(hits)-s.Top], selected(t, s)
		if len(kept) != s.Top || slices.ContainsFunc(kept, func(r *record.Record) bool { return r.Hits < least }) {
			t.Fatalf("kept %d, want the %d with %d hits or more", len(kept), s.Top, least)
		}
	})
}

func TestTheManifestDependsOnlyOnTheInput(t *testing.T) {
	first, again, other := writePlan(t, 3), writePlan(t, 3), writePlan(t, 4)
	if first.ID != again.ID || first.ID == other.ID {
		t.Errorf("the ids are %s, %s and %s", first.ID, again.ID, other.ID)
	}
	// The busier site gets three visits in four, and its cap is 2 requests a second for a minute.
	if first.URLs != 2 || first.Sites != 2 || first.Load.Visits != 160 || len(first.Provenance.Files) != 2 {
		t.Errorf("the manifest is %+v", first.Manifest)
	}
}

func TestVerifyFindsAnEditEvenWithNewChecksums(t *testing.T) {
	must(t, writePlan(t, 3).Verify())
	for _, c := range []struct{ file, old, edited string }{
		{"k6.js", "script", "other"},
		{FileTargets, "a.example", "c.example"},
		{FileRecords, "a.example", "c.example"},
		{FileRecords, `"weight":0.75`, `"weight":0.5`},
		{FileManifest, `"urls": 2`, `"urls": 3`},
	} {
		folder := writePlan(t, 3)
		path := filepath.Join(folder.Dir, c.file)
		text, err := os.ReadFile(path)
		must(t, err)
		text = bytes.Replace(text, []byte(c.old), []byte(c.edited), 1)
		must(t, os.WriteFile(path, text, 0o600))
		for _, sum := range []string{folder.Sums[c.file], digest(text)} {
			folder.Sums[c.file] = sum
			if err := folder.Verify(); err == nil || !strings.Contains(err.Error(), "wrote them: "+c.file) {
				t.Errorf("%s with %s: got %v", c.file, c.edited, err)
			}
		}
	}
}

func TestAnArmedPlanIsKeptUntilItsOwnIsolationDisarmsIt(t *testing.T) {
	dir := writePlan(t, 3).Dir
	must(t, Arm(dir, Armed{Isolation: "ours"}))
	must(t, Disarm(dir, "another", false))
	if err := CanWrite(dir, nil); fault.ExitCode(err) != fault.ExitRefused {
		t.Errorf("writing over an armed plan gave %v", err)
	}
	must(t, Disarm(dir, "ours", false))
	must(t, CanWrite(dir, nil))
	if Disarm(dir, "ours", true) == nil || Disarm(filepath.Join(dir, "moved"), "ours", false) == nil {
		t.Error("a plan that is out of reach passed for disarmed")
	}
}
