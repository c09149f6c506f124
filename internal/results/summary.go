package results

import (
	"cmp"
	"errors"
	"maps"

	"pure.example/pure/internal/env"
	"pure.example/pure/pkg/plan"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/result"
	"pure.example/pure/pkg/summary"
)

// NewSummary returns a builder for a result of this command.
func NewSummary(e *env.Env) *summary.Builder {
	var subject result.Subject
	setOperator(e, &subject)
	return summary.New(subject, e.Config.MinCoverage)
}

// setOperator fills in who tests, and under which scope, test id and labels.
func setOperator(e *env.Env, s *result.Subject) {
	c := e.Config
	s.Scope, s.Operator, s.TestID, s.Labels = c.Scope, c.Operator, c.TestID, c.LabelMap()
}

// readChecks gives the runs of pvp behind a plan, where the store has them: a plan holds only what worked.
func readChecks(e *env.Env, sum *summary.Builder, take func(*record.Record) error) error {
	sum.KeepFirst = true
	for _, step := range sum.Checks() {
		trails := map[record.Trail]record.Trail{}
		_, err := e.ReadStored(step.Snapshot, func(r *record.Record) (err error) {
			if trails[r.Trail] == "" {
				trails[r.Trail], err = r.Trail.With(step)
			}
			r.Trail = trails[r.Trail]
			return errors.Join(err, take(r))
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// addPlanSubject gives a subject the test id and the labels of a plan, where it has none of its own.
func addPlanSubject(s *result.Subject, m *plan.Manifest) {
	labels := map[string]string{}
	maps.Copy(labels, m.Labels)
	maps.Copy(labels, s.Labels)
	s.TestID, s.Labels = cmp.Or(s.TestID, m.TestID), labels
}

// Complete joins what a run showed with the check of its records.
func Complete(e *env.Env, records record.Stream, plans []*plan.Folder, test *record.TestResult) error {
	sum := NewSummary(e)
	err := record.Each(records, sum.Add)
	if err == nil {
		err = readChecks(e, sum, sum.Add)
	}
	res := sum.Result(nil)
	for _, m := range plans {
		addPlanSubject(&res.Subject, &m.Manifest)
	}
	test.AddTo(res)
	test.Result = res
	return err
}
