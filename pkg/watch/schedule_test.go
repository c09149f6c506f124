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
			test.origins = append(test.origins, &watchedOrigin{want: mode})
		}
		times := []time.Duration{0}
		for i, sampling := range test.schedule() {
			if sampling.every < defaultStep || sampling.every > time.Minute || sampling.samples != 1 {
				t.Fatalf("%+v", sampling)
			}
			for at := sampling.first; at < 3*time.Minute && test.origins[i].want == record.ModeActive; at += sampling.every {
				times = append(times, at)
			}
		}
		slices.Sort(times)
		for i := range times[1:] {
			if unproven := times[i+1] - times[i]; unproven >= 2*time.Second {
				t.Fatalf("a gap of %v after %v", unproven, times[i])
			}
		}
	})
}
