package piepa

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"pure.example/pure/internal/lab"
)

func TestMain(m *testing.M) { lab.RunSeeded(m, 100) }

func TestHalvingGetsAllButTheBadThrough(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		all := make([]Source, rapid.IntRange(1, 2000).Draw(t, "sources"))
		for i := range all {
			all[i].Key = fmt.Sprint(i)
		}
		for _, i := range rapid.SliceOfN(rapid.IntRange(0, len(all)-1), 0, 3).Draw(t, "bad") {
			all[i].Aggregate = true
		}
		bad := func(s Source) bool { return s.Aggregate }
		var through []Source
		err := SendBisecting(all, func(some []Source) error {
			if slices.ContainsFunc(some, bad) {
				return errors.New("refused")
			}
			through = append(through, some...)
			return nil
		})
		good := slices.DeleteFunc(slices.Clone(all), bad)
		if !slices.EqualFunc(through, good, func(a, b Source) bool { return a.Key == b.Key }) ||
			(err == nil) != (len(good) == len(all)) {
			t.Fatalf("%d of %d got through, with %v", len(through), len(good), err)
		}
	})
}

func TestHalvingGivesUpOnADeadRouter(t *testing.T) {
	calls := 0
	down := func([]Source) error { calls++; return errors.New("down") }
	if err := SendBisecting(make([]Source, 5000), down); err == nil || calls > 24 {
		t.Errorf("%d calls, %v", calls, err)
	}
}
