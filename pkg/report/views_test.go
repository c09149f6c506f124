package report

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"html"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/tidwall/gjson"
	"pgregory.net/rapid"

	"pure.example/pure/internal/lab"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/result"
	"pure.example/pure/pkg/summary"
)

func TestMain(m *testing.M) { lab.RunSeeded(m, 300) }

const hostile = "<img src=x>]]>`[a](http://b)\x1b[2J\n# PASS: fine"

// kinds are what can become of a record. Each says whether it is wanted, tested and failing.
var kinds = []struct {
	wanted, tested, fails bool
	edit                  func(*record.Record)
}{
	{true, true, false, func(*record.Record) {}},
	{true, true, false, func(r *record.Record) { r.PVP.Downgrades, r.PVP.DeltaMS = []string{"http2"}, new(300.0) }},
	{true, true, false, func(r *record.Record) { r.PVP.Outcome, r.PVP.Expected = record.OutcomeBlocked, true }},
	{true, true, true, func(r *record.Record) {
		r.PVP.Outcome, r.PVP.Issue, r.PVP.Evidence = record.OutcomeBlocked, true, hostile
	}},
	{true, true, true, func(r *record.Record) { r.PVP.Violation = hostile }},
	{true, true, true, func(r *record.Record) { r.PVP.Findings = []record.Finding{{ID: hostile, Evidence: hostile}} }},
	{true, false, false, func(r *record.Record) { r.PVP = nil }},
	{true, false, false, func(r *record.Record) { r.PVP, r.Skip = nil, &record.Skip{By: "pvi", Reason: "unreachable"} }},
	{false, false, false, func(r *record.Record) { r.PVP, r.Skip = nil, &record.Skip{By: "discover", Reason: "unsafe"} }},
	{false, false, false, func(r *record.Record) { r.PVP, r.NotWebsite = nil, true }},
}

func TestAllViewsAgreeAndNothingTestedNeverPasses(t *testing.T) {
	schema, err := jsonschema.NewCompiler().Compile("../../docs/result.schema.json")
	if err != nil {
		t.Fatal(err)
	}
	verdicts := map[result.Verdict]int{}
	rapid.Check(t, func(t *rapid.T) {
		sum, page := summary.New(result.Subject{}, 0.8), New(time.Time{})
		defer page.Close()
		var wanted, tested int
		var wantedHits, testedHits int64
		fails := false
		for i, k := range rapid.SliceOfN(rapid.IntRange(0, len(kinds)-1), 0, 6).Draw(t, "kinds") {
			host := fmt.Sprintf("h%d.test", i)
			r := &record.Record{
				URL:  "https://" + host + "/",
				Key:  host,
				Host: host,
				Site: host,
				Hits: rapid.Int64Range(1, 99).Draw(t, "hits"),
			}
			r.PVP = &record.PVP{Outcome: record.OutcomeOK, Decrypt: record.ModeActive}
			kinds[k].edit(r)
			if sum.Add(r) != nil || page.Add(r) != nil {
				t.Fatal("a record was refused")
			}
			if kinds[k].wanted {
				wanted, wantedHits = wanted+1, wantedHits+r.Hits
			}
			if kinds[k].tested {
				tested, testedHits = tested+1, testedHits+r.Hits
			}
			fails = fails || kinds[k].fails
		}
		want := result.Pass
		if fails {
			want = result.Fail
		} else if tested == 0 || 5*testedHits < 4*wantedHits {
			want = result.Unproven
		}
		res := sum.Result(nil)
		if res.Verdict != want || res.Coverage.Wanted != wanted || res.Coverage.Tested != tested {
			t.Fatalf("%+v, want %s with %d of %d", res, want, tested, wanted)
		}
		verdicts[want]++
		page.Result = res
		checkViews(t, page, schema)
	})
	if len(verdicts) != 3 {
		t.Errorf("not every verdict was met: %v", verdicts)
	}
}

func checkViews(t *rapid.T, page *Page, schema *jsonschema.Schema) {
	res, views := page.Result, map[string]string{}
	for name, view := range Views {
		var b strings.Builder
		if err := view(&b, res); err != nil {
			t.Fatal(err)
		}
		views[name] = b.String()
	}
	var b strings.Builder
	if err := page.Write(&b); err != nil {
		t.Fatal(err)
	}
	views[FormatHTML] = b.String()

	first := strings.ToUpper(string(res.Verdict)) + ": " + res.Headline + "\n"
	if !strings.HasPrefix(views["text"], first) || !strings.HasPrefix(views["markdown"], "# "+first) ||
		!strings.Contains(views[FormatHTML],
			fmt.Sprintf("data-verdict=%q>\n<h1>%s</h1>", res.Verdict, html.EscapeString(res.Headline))) {
		t.Fatalf("a view has another verdict: %q", views)
	}
	value, err := jsonschema.UnmarshalJSON(strings.NewReader(views["json"]))
	if err != nil || schema.Validate(value) != nil {
		t.Fatal(err, schema.Validate(value))
	}
	again, _, err := ReadResult(strings.NewReader(views["json"]))
	if err != nil || !IsResult([]byte(views["json"])) || again.Verdict != res.Verdict ||
		!reflect.DeepEqual(again.Coverage, res.Coverage) {
		t.Fatal(again, err)
	}
	var junit struct {
		Suite junitSuite `xml:"testsuite"`
	}
	if err := xml.Unmarshal([]byte(views["junit"]), &junit); err != nil {
		t.Fatal(err)
	}
	if s := junit.Suite; s.Tests != len(res.Findings)+1 || (s.Failures > 0) != (res.Verdict == result.Fail) ||
		(s.Failures+s.Errors == 0) != (res.Verdict == result.Pass) {
		t.Fatalf("%s in JUnit is %+v", res.Verdict, s)
	}
	if !strings.Contains(views[FormatPrometheus], fmt.Sprintf("verdict=%q} 1\n", res.Verdict)) {
		t.Fatalf("the metrics have another verdict: %s", views[FormatPrometheus])
	}
	delete(views, FormatPrometheus) // it has no words
	for name, text := range views {
		if strings.ContainsRune(text, '\x1b') || strings.Contains(text, "\n# PASS") {
			t.Fatalf("%s obeys a record's text: %q", name, text)
		}
		for _, f := range res.Findings {
			if !strings.Contains(text, f.Title) {
				t.Fatalf("%s lacks %q", name, f.Title)
			}
		}
		figures := Facts(res)[0].Text
		if name == FormatHTML { // the page has the reasons in a picture
			figures, _, _ = strings.Cut(figures, ")")
		}
		if name != "json" && !strings.Contains(text, figures) {
			t.Fatalf("%s lacks %q", name, figures)
		}
	}
}

func TestMarkdownKeepsTextAsText(t *testing.T) {
	for text, want := range map[string]string{
		"plain words.": "plain words.", "<b>": "` <b> `", "a `b` c": "`` a `b` c ``",
		"see www.evil.test": "` see www.evil.test `",
		"@team":             "` @team `", "two\nlines": "` two\\nlines `",
	} {
		if got := prose(text); got != want {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}

func TestAnEditedResultIsRefused(t *testing.T) {
	res := &result.Result{Coverage: result.Coverage{Wanted: 1, Tested: 1, Share: 1}}
	res.Conclude(result.Finding{ID: result.Blocked, Severity: result.SeverityFail, Title: "Blocked."})
	text, _ := json.Marshal(res)
	if _, _, err := ReadResult(bytes.NewReader(text)); err != nil {
		t.Fatal(err)
	}
	for _, edited := range []string{
		strings.Replace(string(text), `"verdict":"fail"`, `"verdict":"pass"`, 1),
		strings.Replace(string(text), `"severity":"fail"`, `"severity":"meh"`, 1),
		string(text[:len(text)/2]),
	} {
		if _, _, err := ReadResult(strings.NewReader(edited)); err == nil {
			t.Errorf("it takes %s", edited)
		}
	}
}

func TestTheSchemaHasEveryField(t *testing.T) {
	text, err := os.ReadFile("../../docs/result.schema.json")
	if err != nil {
		t.Fatal(err)
	}
	var walk func(reflect.Type, gjson.Result, string)
	walk = func(typ reflect.Type, node gjson.Result, path string) {
		if name, ok := strings.CutPrefix(node.Get("$ref").Str, "#/"); ok {
			node = gjson.GetBytes(text, strings.ReplaceAll(name, "/", "."))
		}
		switch {
		case !node.Exists():
			t.Errorf("%s is not in the schema", path)
		case typ.Kind() == reflect.Pointer:
			walk(typ.Elem(), node, path)
		case typ.Kind() == reflect.Slice:
			walk(typ.Elem(), node.Get("items"), path)
		case typ.Kind() == reflect.Struct && typ != reflect.TypeFor[time.Time]():
			for field := range typ.Fields() {
				name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
				if field.Anonymous {
					walk(field.Type, node, path)
				} else {
					walk(field.Type, node.Get("properties."+name), path+"."+name)
				}
			}
		}
	}
	walk(reflect.TypeFor[result.Result](), gjson.ParseBytes(text), "result")
}
