package gate

import (
	"errors"
	"testing"
	"time"

	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/record"
)

var now = time.Date(2030, 6, 1, 12, 0, 0, 0, time.UTC)

func after(steps ...record.Step) func(*record.Record) {
	return func(r *record.Record) { r.Trail, _ = record.NewTrail(steps...) }
}

func TestEachRefusalAtItsBoundary(t *testing.T) {
	aged := func(age time.Duration) func(*record.Record) { return func(r *record.Record) { r.AsOf = now.Add(-age) } }
	checked := func(ago time.Duration) func(*record.Record) {
		return func(r *record.Record) { r.PVP.At = now.Add(-ago) }
	}
	skipped := func(reason string) func(*record.Record) {
		return func(r *record.Record) { r.Skip = &record.Skip{Reason: reason} }
	}
	shard := func(other int64) record.Step {
		return record.Step{Stage: "pvp", Shard: &record.Shard{Sizes: []int64{1, other}}}
	}
	production, lab := Options{Production: true}, Options{}
	for name, c := range map[string]struct {
		o    Options
		edit func(*record.Record)
		gate string
	}{
		"sound":                  {production, aged(0), ""},
		"just under 90 days":     {production, aged(90*day - time.Second), ""},
		"90 days":                {production, aged(90 * day), "staleness"},
		"90 days in a lab":       {lab, aged(90 * day), "staleness"},
		"90 days, acknowledged":  {Options{AcknowledgeStale: true}, aged(90 * day), ""},
		"a day ahead":            {production, aged(-day), ""},
		"over a day ahead":       {production, aged(-day - time.Second), "staleness"},
		"undated":                {production, func(r *record.Record) { r.AsOf = time.Time{} }, "staleness"},
		"checked under 24 h ago": {production, checked(day - time.Second), ""},
		"checked 24 h ago":       {production, checked(day), "evidence"},
		"a clock 10 min ahead":   {production, checked(-clockSkew), ""},
		"checked in the future":  {production, checked(-clockSkew - time.Second), "evidence"},
		"no baseline":            {production, func(r *record.Record) { r.PVI = nil }, "evidence"},
		"no check":               {production, func(r *record.Record) { r.PVP = nil }, "evidence"},
		"no check in a lab":      {lab, func(r *record.Record) { r.PVP = nil }, ""},
		"another scope":          {production, func(r *record.Record) { r.PVP.Scope = "other" }, "evidence"},
		"a persona":              {lab, skipped(record.ReasonPersona), "collision"},
		"over the issue ratio":   {lab, skipped(record.ReasonIssueRatio), "issue-ratio"},
		"an ordinary skip":       {lab, skipped(record.ReasonBlocked), ""},
		"a failed check":         {lab, after(record.Step{Stage: "pvp", Exit: 5}), "evidence"},
		"a failed check, redone": {lab, after(record.Step{Stage: "pvp", Exit: 5}, record.Step{Stage: "pvp",
			Snapshot: "2"}), ""},
		"a missing shard":       {lab, after(shard(1)), "shard"},
		"an empty shard":        {lab, after(shard(0)), ""},
		"a shard behind a plan": {lab, after(shard(1), record.Step{Stage: "plan"}), ""},
	} {
		r := &record.Record{
			AsOf: now, PVI: &record.PVI{Verdict: record.VerdictBoth},
			PVP: &record.PVP{Outcome: record.OutcomeOK, Visit: record.Visit{At: now}},
		}
		c.edit(r)
		g := New(c.o, &record.Run{Now: now})
		err := g.See(r)
		if Unusable(r) == "" {
			g.Use(r)
		}
		got := ""
		if refusal, ok := errors.AsType[*fault.Refusal](g.Check()); ok {
			got = refusal.Gate
		}
		if got != c.gate || err != nil {
			t.Errorf("%s: the gate %q refuses, want %q (%v)", name, got, c.gate, err)
		}
	}
}

func TestRemovingASkipDoesNotMakeARecordUsable(t *testing.T) {
	for want, r := range map[string]*record.Record{
		"login":   {PVI: &record.PVI{Verdict: record.VerdictSkip, Reason: record.ReasonLogin}},
		"blocked": {PVP: &record.PVP{Outcome: record.OutcomeBlocked}},
		"":        {PVI: &record.PVI{Verdict: record.VerdictSkip, Reason: record.ReasonLogin, Forced: true}},
	} {
		if got := Unusable(r); got != want {
			t.Errorf("%q, want %q", got, want)
		}
	}
}
