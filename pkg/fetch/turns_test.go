package fetch

import (
	"context"
	"testing"
	"time"

	"pure.example/pure/pkg/record"
)

func TestSiteRateCountsRedirects(t *testing.T) {
	rate := NewSiteRate(0.01)
	first := &record.Record{Key: "a", Site: "a.test"}
	rate.noteVisit(first, []record.Hop{{Host: "a.test"}, {Host: "www.b.test"}}, time.Time{})
	for _, r := range []*record.Record{first, {Site: "c.test"}} {
		if err := rate.Wait(t.Context(), r); err != nil {
			t.Fatal(err)
		}
	}
	for _, site := range []string{"a.test", "b.test"} {
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
		if rate.Wait(ctx, &record.Record{Site: site}) == nil {
			t.Errorf("%s is asked again at once", site)
		}
		cancel()
	}
}

func TestTimesLeaveOutLookupsAndLogins(t *testing.T) {
	hop := record.Hop{Timing: &record.Timing{DNS: 100, Auth: 100, Connect: 1, TLS: 2, FirstByte: 4, Body: 8}}
	got := TimesOf(&Result{Visit: record.Visit{Hops: []record.Hop{hop, hop}}})
	if got != (record.Times{Handshake: 3, FirstByte: 22, LastByte: 30}) {
		t.Errorf("%+v", got)
	}
}
