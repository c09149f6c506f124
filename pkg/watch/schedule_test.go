package watch

import (
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"pure.example/pure/pkg/probe"
	"pure.example/pure/pkg/record"
)

func TestTheDefaultScheduleLeavesNoGapAndSparesEachHost(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		test := Prober{Options: probe.Defaults()}.NewTest()
		for _, mode := range append(rapid.SliceOfN(modes, 0, 99).Draw(t, "modes"), record.ModeActive) {
			test.panel = append(test.panel, &member{want: mode})
		}
		times := []time.Duration{0}
		for i, turn := range test.schedule() {
			if turn.every < defaultStep || turn.every > time.Minute || turn.samples != 1 {
				t.Fatalf("%+v", turn)
			}
			for at := turn.first; at < 3*time.Minute && test.panel[i].want == record.ModeActive; at += turn.every {
				times = append(times, at)
			}
		}
		slices.Sort(times)
		for i := range times[1:] {
			if gap := times[i+1] - times[i]; gap >= 2*time.Second {
				t.Fatalf("a gap of %v after %v", gap, times[i])
			}
		}
	})
}
