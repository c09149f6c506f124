package check

import (
	"context"
	"fmt"
	"slices"
	"testing"

	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/result"
)

// A check that is only a line in the table observes on both paths, finds, and is noted as made.
func TestAnObservingCheck(t *testing.T) {
	table, size := All, 0
	t.Cleanup(func() { All = table })
	All = []Check{{
		ID: "shrunk", Severity: result.SeverityFail,
		Observe: func(context.Context, Tools, *record.Record, *record.Visit) (any, error) { return size, nil },
		Judge: func(p record.Pair) []record.Finding {
			before, _ := Observation[int](p.Baseline, "shrunk")
			if now, _ := Observation[int](&p.Firewall.Visit, "shrunk"); now < before {
				return []record.Finding{{Evidence: "smaller"}}
			}
			return nil
		},
	}}
	r := &record.Record{PVI: &record.PVI{}}
	run := func(now int) string {
		size = now
		p := &record.PVP{}
		found, err := Run(t.Context(), Tools{}, r, p)
		return fmt.Sprint(found, p.Checked, err)
	}
	if got := run(1); got != "[] [] <nil>" {
		t.Errorf("with a baseline that lacks the observation: %s", got)
	}
	size = 10
	if err := Observe(t.Context(), Tools{}, r, r.Baseline()); err != nil {
		t.Fatal(err)
	}
	for now, want := range map[int]string{10: "[] [shrunk] <nil>", 5: "[{shrunk fail  smaller []}] [shrunk] <nil>"} {
		if got := run(now); got != want {
			t.Errorf("%d: %s", now, got)
		}
	}
}

func TestRecordsOfFormat1GetTheirFindings(t *testing.T) {
	p := &record.PVP{Outcome: record.OutcomeOK, Violation: "no", Downgrades: []string{"http2"}, DeltaMS: new(100.0)}
	var ids []string
	for _, f := range Findings(&record.Record{PVP: p}) {
		ids = append(ids, f.ID)
	}
	if !slices.Equal(ids, []string{"rule-violated", "downgrade"}) {
		t.Error(ids)
	}
}
