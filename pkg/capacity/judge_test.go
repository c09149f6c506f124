package capacity

import (
	"testing"

	"pure.example/pure/pkg/result"
)

func TestConnectionsThatK6WasTooLateToBeginAreNoBacklog(t *testing.T) {
	l := &Load{Rate: 1000, WarmUpMS: 1000, SustainMS: 3000, Requests: 1, Sizes: []int{1000}}
	for _, c := range []struct {
		begun, ended float64
		valid        bool
	}{{4000, 4000, true}, {3990, 3990, true}, {4000, 3990, false}, {3800, 3800, false}} {
		m := device{limit: l.Rate}.metrics(l)
		m["lateness"]["count"], m["clock"]["count"] = c.begun, c.ended
		var step result.LoadStep
		judge(&step, l, readFigures(m.output(), l))
		if step.Valid != c.valid {
			t.Errorf("%+v: valid is %v: %s", c, step.Valid, step.Why)
		}
	}
}
