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
	info, missing := os.Stat(file)
	if missing != nil || !info.Mode().IsRegular() {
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

func notAGrade() error {
	return fault.Usagef("a grading can be compared only with another").
		WithHint("Give two files from pure grade --format json")
}

// diffGrades prints what changed since a grading.
func diffGrades(ctx context.Context, e *env.Env, was *result.Grade, newFile string) error {
	is, err := readResult(ctx, e, newFile)
	if err != nil {
		return err
	}
	if is.Grade == nil {
		return notAGrade()
	}
	lines, found := diff.Grades(was, is.Grade)
	return printChanges(e, lines, found)
}

// printChanges gives and audits the comparison of two results.
func printChanges(e *env.Env, lines []string, found []result.Finding) error {
	for i := range lines {
		lines[i] = record.Escape(lines[i])
	}
	err := e.Answer("%s", strings.Join(lines, "\n"))
	for _, f := range found {
		hint := strings.TrimPrefix(f.Evidence+"; "+f.Remedy, "; ")
		err = errors.Join(err, fault.Unexpectedf("%s", f.Title).WithHint("%s", hint))
	}
	return errors.Join(err, e.Store.Append(pipe.AuditEntry(e, "diff", e.NewRun(), err)))
}
