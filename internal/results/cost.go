package results

import (
	"context"
	"io"

	"pure.example/pure/internal/env"
	"pure.example/pure/internal/pipe"
	"pure.example/pure/pkg/diff"
	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/result"
)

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
