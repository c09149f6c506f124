package diff

import (
	"fmt"
	"testing"

	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/result"
)

func TestACostChangesOnlyBeyondTheIntervals(t *testing.T) {
	cost := func(low, high float64, found ...result.Finding) *result.Result {
		first := &result.Interval{Median: (low + high) / 2, Low: low, High: high}
		return &result.Result{Cost: &result.Cost{Delays: result.Delays{FirstByte: first}}, Findings: found}
	}
	for name, c := range map[string]struct {
		now  *result.Result
		want string
	}{
		"overlapping": {cost(19, 60), ""},
		"just apart":  {cost(20.5, 22), ""},
		"slower":      {cost(22, 24), "fail"},
		"faster":      {cost(1, 2), ""},
		"noisy":       {cost(10, 20, result.Finding{ID: result.Noisy, Severity: result.SeverityUnproven}), "unproven"},
		"undecrypted": {cost(1, 2, result.Finding{ID: result.NothingDecrypted, Severity: result.SeverityFail}), "unproven"},
		"none":        {&result.Result{}, "unproven"},
	} {
		_, found := Costs(cost(10, 20), c.now)
		got := ""
		for _, f := range found {
			got += string(f.Severity)
		}
		if got != c.want {
			t.Errorf("%s: %q, want %q", name, got, c.want)
		}
	}
}

func TestOnlyAConfirmedDelayIsARegression(t *testing.T) {
	before := checked("a.test", 1, record.PVP{Outcome: "ok", DeltaMS: new(5.0)})
	for _, paired := range []bool{true, false} {
		now := checked("a.test", 1, record.PVP{Outcome: "ok", DeltaMS: new(300.0), Paired: paired})
		if d := compare(t, now, before).Changes[0].Diff; d.Change != record.ChangeSlower || d.Regression != paired {
			t.Errorf("paired %v: %+v", paired, d)
		}
	}
}

func TestTheRecordsOfTwoCostsAreCompared(t *testing.T) {
	run := func(ms float64) (records []*record.Record) {
		for i := range 6 {
			round := record.Round{Decrypt: record.ModeActive, Firewall: record.Times{FirstByte: ms}, Control: &record.Times{}}
			name := fmt.Sprint(i, ".test")
			records = append(records, &record.Record{Key: name, Site: name, Cost: &record.Cost{Rounds: []record.Round{round}}})
		}
		return records
	}
	for ms, want := range map[float64]int{10: 0, 30: 1} {
		d, err := NewDiffer(record.Of(run(10)...), nil, 0.8)
		if err != nil {
			t.Fatal(err)
		}
		defer d.Close()
		if err := record.Each(record.Of(run(ms)...), d.Add); err != nil {
			t.Fatal(err)
		}
		if c, err := d.Finish(); err != nil || len(c.Findings(0.8)) != want {
			t.Errorf("%v ms: %+v, %v", ms, c, err)
		}
	}
}
