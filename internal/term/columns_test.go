package term

import (
	"bytes"
	"errors"
	"testing"
	"time"

	"pure.example/pure/pkg/record"
)

func TestBriefRecordsGiveEveryCell(t *testing.T) {
	visit := record.Visit{Status: 200, Title: `a "b", {c}`, Hops: []record.Hop{{Host: "a.test"}}}
	whole := &record.Record{
		URL: "https://a.test/", Key: "k", Host: "a.test", Site: "s", Category: "news", Rank: 1, Hits: 2, Clients: 3,
		Sources: record.Sources, Evidence: record.EvidenceURL, AsOf: time.Unix(1e9, 0).UTC(),
		PVI: &record.PVI{Verdict: record.VerdictBoth, Visit: visit},
		PVP: &record.PVP{
			Outcome: record.OutcomeOK, Decrypt: record.ModeActive, DeltaMS: new(1.5), Cause: "c", Remedy: "r",
			Violation: "v", Downgrades: []string{"http2"}, Visit: visit,
		},
		Cost: &record.Cost{AddedMS: new(2.5), Untested: "u"}, Plan: &record.Plan{Weight: 1},
		Diff: &record.Diff{Change: record.ChangeGone}, Skip: &record.Skip{By: "b", Reason: "r", Detail: "d"},
	}
	var line bytes.Buffer
	err := record.Encode(&line, whole)
	var brief *record.Record
	err = errors.Join(err, record.Each(record.StoredBriefly(&line, VisitMembers...), func(r *record.Record) error {
		brief = r
		return nil
	}))
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range Columns {
		if want := c.Cell(whole); want == "" || c.Cell(brief) != want {
			t.Errorf("%s is %q, want %q", c.Name, c.Cell(brief), want)
		}
	}
}
