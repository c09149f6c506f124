package run

import (
	"testing"
	"time"

	"pure.example/pure/pkg/piepa"
)

func TestARunEndsWithTheArmingOfItsOwnPlan(t *testing.T) {
	short, long := time.Unix(100, 0), time.Unix(200, 0)
	a, b := piepa.Armed{Dir: "/plans/short", Expires: short}, piepa.Armed{Dir: "/plans/long", Expires: long}
	for line, want := range map[string]time.Time{
		"k6 run /plans/short/k6.js": short, "k6 run /plans/long/k6.js": long, "./load.sh": short,
		"k6 run /plans/long/k6.js & k6 run /plans/short/k6.js": short,
	} {
		for _, armed := range [][]piepa.Armed{{a, b}, {b, a}} {
			if got := expiry(armed, []string{"sh", "-c", line}); !got.Equal(want) {
				t.Errorf("%s ends at %v", line, got.Unix())
			}
		}
	}
}
