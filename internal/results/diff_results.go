package results

import (
	"context"
	"errors"
	"io"
	"os"
	"strings"

	"pure.example/pure/internal/env"
	"pure.example/pure/internal/pipe"
	"pure.example/pure/pkg/diff"
	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/report"
	"pure.example/pure/pkg/result"
)

// readResult returns the result in a file, or an empty one for any other input. It leaves a pipe unread.
func readResult(ctx context.Context, e *env.Env, file string) (found result.Result, err error) {
	info, statErr := os.Stat(file)
	if statErr != nil || !info.Mode().IsRegular() {
		return found, nil
	}
	source := pipe.NewSource(e, e.NewRun())
	source.TakeResult = func(r io.Reader) error {
		var res *result.Result
		res, err = readOwnResult(e, r)
		if err == nil {
			found = *res
		}
		return err
	}
	// The reader of records reports their errors.
	_ = record.Each(source.Records(ctx, []string{file}), func(*record.Record) error { return pipe.ErrEnough })
	return found, err
}

// readOwnResult reads a result, and refuses one of another scope.
func readOwnResult(e *env.Env, r io.Reader) (*result.Result, error) {
	res, _, err := report.ReadResult(r)
	if err != nil {
		return nil, err
	}
	return res, pipe.CheckScope(res.Subject.Scope, e.Config.Scope)
}

// diffGrades prints what changed since a grading.
func diffGrades(ctx context.Context, e *env.Env, was *result.Grade, newFile string) error {
	is, err := readResult(ctx, e, newFile)
	if err != nil {
		return err
	}
	if is.Grade == nil {
		return fault.Usagef("a grading can be compared only with another").
			WithHint("Give two files from pure grade --format json")
	}
	lines, found := diff.Grades(was, is.Grade)
	return printChanges(e, lines, found)
}

// diffCosts prints what changed since a result with a cost. newFile holds another, or the records of one.
func diffCosts(ctx context.Context, e *env.Env, was *result.Result, newFile string) error {
	var is *result.Result
	run, sum := e.NewRun(), NewSummary(e)
	source := pipe.NewSource(e, run)
	source.TakeResult = func(r io.Reader) (err error) {
		is, err = readOwnResult(e, r)
		return err
	}
	if err := record.Each(source.Records(ctx, []string{newFile}), sum.Add); err != nil {
		return err
	}
	if is == nil {
		is = sum.Result(run.Report().Flags)
	}
	if is.Cost == nil {
		return fault.Usagef("%s holds no cost to compare with", newFile).WithHint("Give two outputs of pure cost")
	}
	lines, found := diff.Costs(was, is)
	return printChanges(e, lines, found)
}

// printChanges gives and audits the comparison of two results.
func printChanges(e *env.Env, lines []string, found []result.Finding) error {
	for i := range lines {
		lines[i] = record.Escape(lines[i])
	}
	err := errors.Join(e.Answer("%s", strings.Join(lines, "\n")), findingsError(found))
	return errors.Join(err, e.Store.Append(pipe.AuditEntry(e, "diff", e.NewRun(), err)))
}
