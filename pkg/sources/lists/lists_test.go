package lists

import (
	"os"
	"strings"
	"testing"
	"time"

	"pure.example/pure/pkg/input"
	"pure.example/pure/pkg/normalize"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/sources"
)

func keys(t *testing.T, text string) (string, record.Report, error) {
	var got []string
	run := &record.Run{Now: time.Unix(2e9, 0)}
	err := Read(t.Context(), input.Text(strings.NewReader(text)), run, func(batch []sources.Sighting) {
		for _, s := range batch {
			u, err := normalize.Parse(string(s.URL))
			if err != nil || s.At != 2e9 || s.Source != record.SourceManual {
				t.Errorf("bad sighting of %q: %+v, %v", s.URL, s, err)
			}
			got = append(got, u.Key())
		}
	})
	return strings.Join(got, " "), run.Report(), err
}

func TestListsAsPeopleSaveThem(t *testing.T) {
	const want = "https://a.test/ http://b.test:81/X?i=1,2"
	for _, text := range []string{
		"a.test\nhttp://b.test:81/X?i=1,2\n",
		"\ufeffa.test\r\n\r\nhttp://b.test:81/X?i=1,2",
		"a.test\rhttp://b.test:81/X?i=1,2\r",
		"# mine\n  A.TEST.\u00a0 # first\n// more\nHTTP://B.Test:81/X?i=1,2#top\n#c.test",
		"Sites to test, v1.2\nurls.txt\n\nURL\n\"a.test\"\n\"http://b.test:81/X?i=1,2\"\n",
		"url;;\n;;\n;a.test;\n\"\";\"\"\nhttp://b.test:81/X?i=1,2;;\n",
		"- “a.test”\n2. <http://b.test:81/X?i=1,2>\n",
	} {
		if got, _, err := keys(t, text); got != want || err != nil || !Sniff([]byte(text)) {
			t.Errorf("%q gives %q, %v; told as a list: %v", text, got, err, Sniff([]byte(text)))
		}
	}
	if got, _, err := keys(t, "\xff\xfea\x00.\x00c\x00o\x00\r\x00\n\x00"); got != "https://a.co/" || err != nil {
		t.Errorf("UTF-16 gives %q, %v", got, err)
	}
}

func TestJunkIsNeverAHost(t *testing.T) {
	for _, skipped := range []string{
		"Total", "42", "1.5", "10.1.2", "0x7f.1", "ann@example.com", "report.pdf", "e.g.", "N/A", "/index.html", "*.c.test",
		".c.test",
		"see c.test", "c.test d.test", "c.test,d.test", "1,c.test", "c.test;news", "c.test\tnews", "ftp://c.test/",
		"https://",
		`"https://c.test/","news"`, "https://c.test/,https://d.test/", "https://c.test/caf\xe9", `C:\lists\a.txt`, "-----",
	} {
		got, report, err := keys(t, "a.test\n"+skipped+"\n")
		if got != "https://a.test/" || err != nil || report.Counts["list lines that are not one URL"] != 1 ||
			!strings.HasSuffix(report.Notes[0], "line 2") {
			t.Errorf("%q gives %q, %+v, %v", skipped, got, report, err)
		}
	}
}

func TestHosts(t *testing.T) {
	got, _, err := keys(t, "192.0.2.1:8443\n[2001:db8::1]\nbücher.de\ngithub.io\nhttp://wiki/\nwiki.corp\n")
	if want := "https://192.0.2.1:8443/ https://[2001:db8::1]/ https://xn--bcher-kva.de/ https://github.io/ " +
		"http://wiki/ https://wiki.corp/"; got != want || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestRefusals(t *testing.T) {
	for text, want := range map[string]string{
		"url,user\nhttps://a.test/,ann\n":                   "line 1: this looks like a table",
		"https://a.test/,ann\nhttps://b.test/,bob\n":        "several columns",
		"ann went\nhome\n":                                  "no line is a URL",
		"a.test\n" + strings.Repeat("ann", input.MaxLine/2): "line 2 is past the limit",
	} {
		if _, _, err := keys(t, text); err == nil || !strings.Contains(err.Error(), want) ||
			strings.Contains(err.Error(), "ann") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAnUnknownLogIsNoList(t *testing.T) {
	line := "08:00 ann 10.1.1.1 GET http://a.test/\n"
	for _, text := range []string{line, strings.Repeat(line, 20) + "a.test\n", "a.test\n" + line + line} {
		if Sniff([]byte(text)) {
			t.Errorf("%q is told as a list", text)
		}
	}
}

func TestTranco(t *testing.T) {
	var all []sources.Sighting
	run := &record.Run{}
	if err := Embedded().Emit(Cut{}, run, func(batch []sources.Sighting) { all = append(all, batch...) }); err != nil ||
		len(all) != 1000 {
		t.Fatal(len(all), err)
	}
	for i, s := range all {
		if _, err := normalize.Parse(string(s.URL)); err != nil || int(s.Rank) != i+1 ||
			time.Unix(s.At, 0).UTC().Format(time.DateOnly) != Embedded().Date {
			t.Fatalf("row %d: %+v, %v", i+1, s, err)
		}
	}
	notice, err := os.ReadFile("../../../NOTICE")
	if l := all[0].List; err != nil || !strings.Contains(string(notice), "Tranco list "+l.ID+" of "+l.Date) ||
		!strings.Contains(string(notice), l.SHA256+".") || l.SHA256 == "" {
		t.Errorf("NOTICE does not name the list %+v: %v", l, err)
	}
	if notes := run.Report().Notes; len(notes) != 1 || !strings.Contains(notes[0], "non-commercial") {
		t.Errorf("notes: %q", notes)
	}
}

func FuzzTyped(f *testing.F) {
	f.Add("URL\r\n\"a.test\";;\n- <http://b.test/x,y> # note\n[::1]:8\n")
	f.Add("0::")
	f.Fuzz(func(t *testing.T, text string) {
		Sniff([]byte(text))
		_, _, _ = keys(t, text) // checks each sighting
	})
}
