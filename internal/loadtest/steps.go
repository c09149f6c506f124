package loadtest

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"time"

	"pure.example/pure/internal/env"
	"pure.example/pure/internal/term"
	"pure.example/pure/pkg/capacity"
	"pure.example/pure/pkg/report"
	"pure.example/pure/pkg/result"
)

// showProgress prints a line for each step. A terminal also shows the step that is under way.
func showProgress(e *env.Env, t *capacity.Test) (stop func()) {
	stopLine := func() {}
	stop = func() {
		stopLine()
		stopLine = func() {}
	}
	name := func(curve string, s result.LoadStep) string {
		return fmt.Sprintf("capacity: %s, %s, %g a second", curve, s.Path, s.Rate)
	}
	t.Began = func(curve string, s result.LoadStep) {
		began := time.Now()
		if !e.Config.Quiet {
			stopLine = term.Progress(e.Stderr, func() string {
				return fmt.Sprintf("%s: %.0f s", name(curve, s), time.Since(began).Seconds())
			})
		}
	}
	t.Ended = func(curve string, s result.LoadStep) {
		stop()
		e.Sayf("%s: median %g ms, %s", name(curve, s), s.DurationMS.Median, cmp.Or(s.Why, "valid"))
	}
	return stop
}

// stepsWriter returns what writes each curve by rising load, and the limits.
func stepsWriter(c *result.Capacity) func(io.Writer) error {
	return func(w io.Writer) error {
		table := term.NewTable(w, "test", "path", "rate", "achieved", "mbit/s", "median ms", "p95 ms", "outcome")
		for _, curve := range c.Curves {
			steps := slices.DeleteFunc(slices.Clone(c.Steps), func(s result.LoadStep) bool {
				return s.Test != curve.Test || s.ObjectBytes != curve.ObjectBytes
			})
			paths := []string{result.PathFirewall, result.PathBypass, result.PathDirect}
			slices.SortStableFunc(steps, func(a, b result.LoadStep) int {
				return cmp.Or(slices.Index(paths, a.Path)-slices.Index(paths, b.Path), cmp.Compare(a.Rate, b.Rate))
			})
			for _, s := range steps {
				cells := []string{curve.Name(), s.Path}
				for _, figure := range []float64{s.Rate, s.Achieved, s.Mbps, s.DurationMS.Median, s.DurationMS.P95} {
					cells = append(cells, fmt.Sprint(figure))
				}
				if err := table.Add(append(cells, cmp.Or(s.EndedBy, "valid"))...); err != nil {
					return err
				}
			}
		}
		if err := table.Flush(); err != nil {
			return err
		}
		term.Say(w, "")
		for _, fact := range report.CapacityFacts(c) {
			term.Say(w, "%s: %s", fact.Name, fact.Text)
		}
		term.Say(w, "")
		return nil
	}
}
