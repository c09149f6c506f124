package record

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"pure.example/pure/internal/lab"
)

func read(t *testing.T, text string) ([]*Record, []string, error) {
	reader := &Reader{Now: time.Unix(1e9, 0).UTC()}
	all, err := lab.Collect(reader.Read(t.Context(), strings.NewReader(text)))
	return all, reader.Flags(), err
}

// pass does what a stage does that changes nothing, and returns its output.
func pass(t *testing.T, records []*Record) string {
	spool, err := NewSpool()
	if err != nil {
		t.Fatal(err)
	}
	defer spool.Close()
	for _, r := range records {
		if err := spool.Add(r); err != nil {
			t.Fatal(err)
		}
	}
	step, _ := json.Marshal(Step{Stage: "test", Snapshot: spool.Digest(), Of: spool.Len()})
	content, _ := spool.Open()
	var out []byte
	for line, err := range Lines(content) {
		if err != nil {
			t.Fatal(err)
		}
		out = AppendStep(out, line, step)
	}
	return string(out)
}

func TestRecordsSurviveStagesInOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var text strings.Builder
	const count = 3000 // several batches
	for i := range count {
		fmt.Fprintf(&text, `{"x":"%s]}","url":"https://h%d.test/","pvi":{"verdict":"both","y":[%[2]d]}}`+"\r\n",
			strings.Repeat("é", random.IntN(2)*random.IntN(50)*(1+i/2999*2000)), i)
	}
	out := text.String()
	for stage := range 3 {
		records, flags, err := read(t, out)
		if err != nil || len(records) != count || len(flags) != 0 {
			t.Fatalf("stage %d: %d records, %v, %v", stage, len(records), flags, err)
		}
		for i, r := range records {
			steps, _ := r.Trail.Steps()
			if r.Host != fmt.Sprintf("h%d.test", i) || len(steps) != stage ||
				string(r.PVI.Unknown) != fmt.Sprintf(`{"y":[%d]}`, i) ||
				!bytes.HasSuffix(r.Unknown, []byte(`]}"}`)) {
				t.Fatalf("stage %d, record %d: %+v", stage, i, r)
			}
		}
		out = pass(t, records)
	}
}

func TestChangesBetweenStagesAreFlagged(t *testing.T) {
	records, _, _ := read(t, "a.test\nb.test\n")
	lines := slices.Collect(strings.Lines(pass(t, records)))
	for text, want := range map[string]string{
		lines[0] + lines[1]:            "",
		lines[1]:                       FlagFiltered,
		lines[1] + lines[0]:            FlagEdited,
		lines[0] + lines[1] + lines[1]: FlagEdited,
		lines[0] + strings.Replace(lines[1], "]}\n", `],"force":true}`, 1): FlagEdited,
	} {
		if _, flags, err := read(t, text); strings.Join(flags, " ") != want || err != nil {
			t.Errorf("%s: %v, %v", text, flags, err)
		}
	}
}

func TestEvidenceDoesNotMoveToAnEditedURL(t *testing.T) {
	records, _, err := read(t, `{"url":"https://B.test/x","key":"https://a.test/","host":"a.test","pvp":{"outcome":"ok"}}`)
	if r := records[0]; err != nil || r.Host != "b.test" || r.Key != "https://b.test/x" || r.PVP != nil {
		t.Errorf("%+v, %v", r, err)
	}
}

func TestBadLinesAreNamedAndNotQuoted(t *testing.T) {
	for line, want := range map[string]string{
		`{"url":"s3cret`:                    "not one whole JSON record",
		`{"log":"s3cret"}`:                  `no "url"`,
		`{"url":"a.test","trail":"s3cret"}`: "/trail",
		`{"url":"a.test","url":"s3cret"}`:   "not one whole JSON record",
		"ftp://s3cret/":                     "neither a record nor a web URL",
		strings.Repeat("s3cret", MaxLine/5): "longer than",
	} {
		_, _, err := read(t, "# note\n"+line+"\n")
		if err == nil || !strings.HasPrefix(err.Error(), "line 2: ") || !strings.Contains(err.Error(), want) ||
			strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%.40s: %v", line, err)
		}
	}
}

func TestAStageReplacesOnlyItsOwnSkip(t *testing.T) {
	for _, c := range []struct {
		by, stage   string
		fetch, kept bool
	}{
		{StageDiscover, StagePVI, false, true}, {StagePVI, StagePVI, true, false}, {StagePVP, StagePVI, true, true},
		{StagePVI, StagePVP, false, true}, {StagePVP, StagePVP, true, false}, {"a script", StagePVP, false, true},
	} {
		r := &Record{Skip: &Skip{By: c.by}}
		if fetch := r.Begin(c.stage); fetch != c.fetch || (r.Skip != nil) != c.kept {
			t.Errorf("%+v: fetch %v, skip %v", c, fetch, r.Skip)
		}
	}
}
