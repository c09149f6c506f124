package results

import (
	"cmp"
	"errors"
	"io"
	"slices"
	"strings"
	"time"

	"pure.example/pure/internal/env"
	"pure.example/pure/internal/pipe"
	"pure.example/pure/internal/term"
	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/report"
	"pure.example/pure/pkg/result"
)

// Answer is where a command that asks one question gives its result: a view of it, or else its records.
type Answer struct {
	env    *env.Env
	format string // empty for records
	out    *pipe.Writer
}

// OpenAnswer checks --format and --out before the work is done. Without either, a terminal gets text and
// anything else gets records.
func OpenAnswer(e *env.Env, format, out string) (*Answer, error) {
	a := &Answer{env: e, format: strings.ToLower(format)}
	wantsRecords := e.Output.Form != "" || e.Output.Save != ""
	if out != "" || term.IsTerminal(e.Stdout) && !wantsRecords {
		a.format = cmp.Or(a.format, report.FormatText)
	}
	switch {
	case a.format == "":
		return a, nil
	case !slices.Contains(ReportFormats(), a.format):
		return nil, unknownFormat(format)
	case wantsRecords && out == "" && e.Output.Save == "":
		return nil, fault.Usagef("--format and -o both want standard output").WithHint("Add --out FILE or --save FILE")
	case out == "-":
		out = ""
	}
	var err error
	a.out, err = pipe.NewWriter(e, env.Output{Save: out})
	return a, err
}

// Give writes the answer, and returns exit 5 unless the verdict is pass. In text, details follow the verdict.
func (a *Answer) Give(held *pipe.Held, res *result.Result, details func(io.Writer) error) error {
	var err error
	if a.format == "" || a.env.Output.Form != "" || a.env.Output.Save != "" {
		err = held.Write()
	}
	if a.format != "" {
		err = errors.Join(err, a.out.To(func(w io.Writer) error { return a.write(w, held, res, details) }))
	}
	return cmp.Or(err, VerdictError(res))
}

func (a *Answer) write(w io.Writer, held *pipe.Held, res *result.Result, details func(io.Writer) error) error {
	switch a.format {
	case report.FormatText:
		return a.out.Styled(w, func(w io.Writer) error { return report.Compact(w, res, details) })
	case report.FormatHTML:
		page := report.New(a.env.Now())
		defer page.Close()
		page.Result = res
		if err := record.Each(held.Records(), page.Add); err != nil {
			return err
		}
		return page.Write(w)
	}
	return writeView(a.out, w, a.format, res)
}

// VerdictError returns the error that gives exit 5, or nil if the verdict is pass.
func VerdictError(res *result.Result) error {
	if res.Verdict == result.Pass {
		return nil
	}
	return fault.Unexpectedf("the verdict is %s: %s", res.Verdict, res.Headline).WithHint("The findings say what to do")
}

// Finish completes the subject of a result that rests on no records, and gives its exit code to the command's step.
func Finish(e *env.Env, res *result.Result, began time.Time, step *record.Step) *result.Result {
	s := &res.Subject
	setOperator(e, s)
	s.Began, s.Ended = began, e.Now()
	step.Ended, step.Exit = s.Ended, fault.ExitCode(VerdictError(res))
	return res
}
