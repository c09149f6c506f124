package report

import (
	"html"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pure.example/pure/pkg/plan"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/report"
	"pure.example/pure/pkg/result"
)

var markup = regexp.MustCompile(`(?s)<style>.*?</style>|<script.*?</script>|<[^>]*>`)

func readable(page string) string {
	return strings.Join(strings.Fields(html.UnescapeString(markup.ReplaceAllString(page, " "))), " ")
}

func wantAll(t *testing.T, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			t.Errorf("the page lacks %q", phrase)
		}
	}
}

func TestTheFirstScreenSaysWhatAnUpgradeDid(t *testing.T) {
	page := written(t, upgradePage(t))
	first, rest, _ := strings.Cut(page, `<section id="findings">`)
	wantAll(t, readable(first), "Decryption stopped for 273 of the 392 URLs compared.",
		"The firewall no longer blocks 1 URL.", proxy, dutCA, "netops", "CHG-4711", "firmware=7.6.1",
		"Compared with 2031-03-08 02:00 UTC", "99% of the traffic 392 of 396 URLs", "185+ people",
		"Check the firewall's decryption policy")
	wantAll(t, readable(rest), "Weaker protocols than before are used for 10 URLs.", "Answer HTTP 200 HTTP 403",
		"pure check 'https://wiki3.test/' --proxy '"+proxy+"'", "first seen 2031-02-28", "new in this run",
		"not as expected at 02:07:05", "New connections: 400 connections a second", "decryption costs 50%",
		"first byte +9.2 8.3 to 10.2", "revoked hidden",
		"shop2.test +22 rough")
	if groups := strings.Count(rest, `id="change-`); groups != 4 {
		t.Errorf("the changes are in %d groups", groups)
	}
	if jargon := regexp.MustCompile(`(?i)\b(pvi|pvp|dut|sightings?)\b`).FindString(readable(page)); jargon != "" {
		t.Errorf("the page says %q", jargon)
	}
}

func TestOnlyWhatWasMeasuredIsShown(t *testing.T) {
	whole := upgradePage(t)
	for section, res := range map[string]*result.Result{
		"cost": {Cost: cost()}, "capacity": {Capacity: capacity()}, "grade": {Grade: grade()},
		"load": {Load: whole.Result.Load}, "changes": {Changes: whole.Result.Changes}, "findings": {},
	} {
		page := report.New(began)
		page.Result = res
		res.Conclude()
		text := written(t, page)
		for _, id := range strings.Fields("cost capacity grade load changes trends urls decryption delay") {
			if strings.Contains(text, `id="`+id+`"`) != (id == section) {
				t.Errorf("a result with only %s is wrong about the section %s", section, id)
			}
		}
	}
}

// plant adds a name to every free text under v, so that a field added later is covered too.
func plant(v reflect.Value) {
	const name = " planted.test"
	switch v.Kind() {
	case reflect.Pointer:
		plant(v.Elem())
	case reflect.Struct:
		for field, value := range v.Fields() {
			// These are the operator's own, or hashes, or choose the section that a value is shown in.
			if field.IsExported() && !slices.Contains(strings.Fields("Subject Before ID Mode Verdict Test"), field.Name) {
				plant(value)
			}
		}
	case reflect.Slice:
		if v.Len() == 0 && v.Type().Elem().Kind() != reflect.Uint8 {
			v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		}
		for i := range v.Len() {
			plant(v.Index(i))
		}
	case reflect.Map:
		if counts, ok := v.Interface().(map[string]int); ok && counts != nil {
			counts[name] = 1
		}
	case reflect.String:
		if v.Type() == reflect.TypeFor[string]() {
			v.SetString(v.String() + name)
		}
	default:
	}
}

func TestNoURLsLeavesNothingFromBrowsing(t *testing.T) {
	page := upgradePage(t)
	r := checked(sites, true)
	r.Trail, _ = r.Trail.With(record.Step{Stage: "planted.test", Flags: []string{"planted"}})
	if err := page.Add(r); err != nil {
		t.Fatal(err)
	}
	browsing := regexp.MustCompile(`(?i).{0,40}(\.test|private|planted|` + strings.Join(categories, "|") + `).{0,40}`)
	check := func() string {
		page.NoURLs = false
		if !browsing.MatchString(written(t, page)) {
			t.Fatal("the whole page has no browsing data to leave out")
		}
		page.NoURLs = true
		text := written(t, page)
		if found := browsing.FindAllString(text, 5); found != nil {
			t.Errorf("the page holds %q", found)
		}
		return readable(text)
	}
	wantAll(t, check(), page.Result.Headline, "The firewall blocks 3 URLs that at least 185 people use.",
		"Decryption stopped for 273", "392 of 396 URLs", "Host 2", "first byte +9.2", "revoked hidden", "Trends", proxy)

	for _, id := range strings.Fields("run-invalid portal pinned regression over-budget unheard-of a.test") {
		page.Result.Conclude(result.Finding{ID: id, Severity: result.SeverityFail, Title: "On planted.", Clients: 999})
	}
	page.Plan = &plan.Manifest{}
	for _, part := range []any{page.Result, page.Test, page.Plan, &page.History} {
		plant(reflect.ValueOf(part))
	}
	check()
}
