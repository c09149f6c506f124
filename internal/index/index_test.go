package index

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"testing"
	"time"

	"pure.example/pure/internal/env"
	"pure.example/pure/internal/store"
	"pure.example/pure/pkg/catalog"
	"pure.example/pure/pkg/normalize"
	"pure.example/pure/pkg/record"
)

func check(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

// night stores a run of discover or pvi, on a few of the same URLs.
func night(t *testing.T, e *env.Env, random *rand.Rand) {
	spool, err := record.NewSpool()
	check(t, err)
	defer spool.Close()
	stage := []string{record.StageDiscover, record.StagePVI}[random.IntN(2)]
	for _, n := range random.Perm(40)[:8] {
		u, err := normalize.Parse(fmt.Sprintf("https://h%d.test/%s", n/3, []string{"", "a", "a?b=1"}[n%3]))
		r := &record.Record{
			Hits: random.Int64N(1000), Clients: 1 + random.IntN(11), Evidence: record.Evidences[random.IntN(2)],
			AsOf:    e.Now().AddDate(random.IntN(30)/29*10, 0, -random.IntN(3)),
			Sources: []record.Source{record.Sources[random.IntN(len(record.Sources))]},
		}
		r.SetURL(u)
		if random.IntN(4) == 0 {
			r.List = &record.List{Name: "top", Date: e.Now().Format(time.DateOnly), Rank: 1 + random.IntN(50)}
		}
		if stage == record.StagePVI {
			r.PVI = &record.PVI{Verdict: record.VerdictBoth}
			r.PVI.At = e.Now()
		}
		if random.IntN(12) == 0 {
			r.SetSkip(stage, record.ReasonUnsafe, "never allowed")
		}
		check(t, err, spool.Add(r))
	}
	step := record.Step{Stage: stage, Snapshot: spool.Digest(), Of: spool.Len(), At: e.Now(), Scope: e.Config.Scope}
	snap := store.Snapshot{Step: step, Kind: store.KindRecords}
	check(t, e.Store.Put(e.NewEntry(stage), store.Item{Snapshot: snap, Content: spool}))
	CatchUp(t.Context(), e, stage)
}

// ranked returns the catalog of what read gives, or for the baselines their dates.
func ranked(t *testing.T, e *env.Env, v View, read func(take func(*record.Record) error) error) string {
	c, dates := catalog.New(catalog.Defaults(), e.Rules), map[string]time.Time{}
	if v.name == Baselines.name {
		check(t, read(func(r *record.Record) error { dates[r.URL] = r.PVI.At; return nil }))
		return fmt.Sprint(dates)
	}
	var out bytes.Buffer
	check(t, read(c.AddRecord))
	check(t, record.Each(c.Records(e.NewRun()), func(r *record.Record) error {
		if r.PVI == nil {
			r.Trail = "" // of two runs that found a URL with the same date, either may be named
		}
		return record.Encode(&out, r)
	}))
	return out.String()
}

func TestAnIndexGivesWhatItsSnapshotsGive(t *testing.T) {
	now, random := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC), rand.New(rand.NewPCG(1, 2))
	e := &env.Env{Clock: func() time.Time { return now }}
	check(t, e.Configure("", map[string]any{"state": t.TempDir()}))
	for n := 1; n <= 200; n++ {
		now = now.AddDate(0, 0, 1)
		night(t, e, random)
		switch n % 60 {
		case 20:
			_, err := e.Store.Prune(e.NewEntry("prune"), store.Retention{Since: now.AddDate(0, 0, -90)})
			check(t, err)
		case 40:
			text, err := os.ReadFile(prefix(e) + Catalog.name)
			check(t, err)
			text[len(text)-9] ^= 1
			check(t, os.WriteFile(prefix(e)+Catalog.name, text, 0o600))
		}
		if n%10 != 0 {
			continue
		}
		all, err := e.Store.List(e.Config.Scope, store.KindRecords)
		check(t, err)
		for _, v := range views {
			var reading Reading
			got := ranked(t, e, v, func(take func(*record.Record) error) (err error) {
				reading, err = v.Read(t.Context(), e, time.Time{}, take)
				return err
			})
			want := ranked(t, e, v, func(take func(*record.Record) error) error {
				_, err := v.walk(t.Context(), e, nil, v.among(all), take)
				return err
			})
			if got != want || len(got) < 100 || len(reading.Inputs) > maxBacklog {
				t.Fatalf("night %d, %s from %d inputs:\n%s\nwant\n%s", n, v.name, len(reading.Inputs), got, want)
			}
		}
	}
}
