package pvp

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"pure.example/pure/pkg/cause"
	"pure.example/pure/pkg/check"
	"pure.example/pure/pkg/record"
)

// storedPair is a file of testdata/pairs: two visits to https://a.test/, and what they must give.
type storedPair struct {
	Baseline record.Visit `json:"baseline"`
	Firewall record.Visit `json:"firewall"`
	Findings []string     `json:"findings"` // severity, id and cause
	Paired   bool         `json:"paired"`   // paired visits have confirmed the delay
	Exclude  string       `json:"exclude"`
}

func TestStoredPairs(t *testing.T) {
	// The pairs hold the observations, so nothing is requested.
	table := check.All
	t.Cleanup(func() { check.All = table })
	check.All = slices.Clone(table)
	for i := range check.All {
		check.All[i].Observe, check.All[i].Confirm = nil, nil
	}

	shown := map[string]bool{}
	files, _ := filepath.Glob("../../testdata/pairs/*.json")
	for _, file := range files {
		var pair storedPair
		text, err := os.ReadFile(file)
		if err := cmp.Or(err, json.Unmarshal(text, &pair, json.RejectUnknownMembers(true))); err != nil {
			t.Fatal(file, err)
		}
		r := &record.Record{Host: "a.test", PVI: &record.PVI{Visit: pair.Baseline}}
		r.URL = cmp.Or(pair.Baseline.FinalURL, "https://a.test/")
		if pair.Baseline.Failure != nil {
			r.Skip = &record.Skip{By: record.StagePVI}
		}
		r.PVP, _ = Judge(r, pair.Firewall)
		r.PVP.Paired = pair.Paired
		found, err := check.Run(t.Context(), check.Tools{Page: true}, r, r.PVP)
		if err != nil {
			t.Fatal(file, err)
		}
		r.PVP.Findings = append(r.PVP.OutcomeFindings(), found...)
		var got []string
		for _, f := range check.Findings(r) {
			got = append(got, strings.TrimSpace(string(f.Severity)+" "+f.ID+" "+f.Cause))
			shown[f.ID] = true
		}
		shown[r.PVP.Cause] = true
		if !slices.Equal(got, pair.Findings) || r.PVP.Exclude != pair.Exclude {
			t.Errorf("%s: %q, and the exclusion %q", file, got, r.PVP.Exclude)
		}
	}
	for _, c := range check.All {
		if !shown[c.ID] || !strings.Contains(c.Title, "%s") || c.Remedy == "" {
			t.Errorf("the check %s needs a stored pair, a title and a remedy", c.ID)
		}
	}
	for _, c := range cause.All {
		if c.Match != nil && !shown[c.ID] || c.Remedy == "" {
			t.Errorf("the cause %s needs a stored pair and a remedy", c.ID)
		}
	}
}
