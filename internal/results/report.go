// Package results joins records, plans and the store into a result, for report, diff and run.
package results

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"io"
	"maps"
	"slices"
	"strings"

	"pure.example/pure/internal/env"
	"pure.example/pure/internal/pipe"
	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/platform"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/report"
	"pure.example/pure/pkg/result"
)

// ReportOptions holds the flags of report that are no settings.
type ReportOptions struct {
	Before, Out, Format       string
	ExitCode, OnlyNew, NoURLs bool
}

// format checks the options, and returns the format that they ask for.
func (o ReportOptions) format() (string, error) {
	format := cmp.Or(strings.ToLower(o.Format), report.FormatHTML)
	switch {
	case !slices.Contains(ReportFormats(), format):
		return "", unknownFormat(o.Format)
	case o.NoURLs && format != report.FormatHTML:
		return "", fault.Usagef("--no-urls is for the HTML page").WithHint("Leave out --format")
	case o.OnlyNew && format != report.FormatText && format != report.FormatMarkdown:
		return "", fault.Usagef("--only-new needs --format text or markdown").
			WithHint("In JSON, each finding has the keys new and first_seen")
	}
	return format, nil
}

// Report writes one view of the result of the records, plans and result files in files.
func Report(ctx context.Context, e *env.Env, files []string, o ReportOptions) error {
	format, err := o.format()
	if err != nil {
		return err
	}
	isPage := format == report.FormatHTML
	to := env.Output{Save: o.Out}
	if o.Out == "-" {
		to.Save = ""
	} else if o.Out == "" && isPage {
		to.Save = record.FileReport
	}
	out, err := pipe.NewWriter(e, to)
	if err == nil {
		err = e.Store.Ready()
	}
	if err != nil {
		return err
	}
	pipe.LimitMemory()
	run := e.NewRun()
	page := report.New(run.Now)
	defer page.Close()
	input := gatherer{env: e, run: run, page: page, rows: isPage}
	err = input.gather(ctx, files, o.Before)
	if err != nil {
		return pipe.Failed(e, "report", run, pipe.OrInterrupted(ctx, err))
	}
	res, hash := page.Result, sha256.New()
	page.NoURLs = o.NoURLs
	if o.OnlyNew {
		res = newsOf(res)
	}
	err = out.To(func(w io.Writer) error {
		w = io.MultiWriter(w, hash)
		switch {
		case isPage:
			return page.Write(w)
		case o.OnlyNew && len(res.Findings) == 0: // cron then sends no mail
			return nil
		}
		return writeView(out, w, format, res)
	})
	if err == nil && format == report.FormatPrometheus && out.Save != "" {
		err = platform.MakeReadable(out.Save) // node_exporter runs as another user, and the file names no site
	}
	if err != nil {
		return pipe.Failed(e, "report", run, err)
	}
	if out.Save != "" {
		e.Sayf("report: %s\nit is in %s", report.VerdictLine(res), out.Save)
	}
	decisive := slices.ContainsFunc(res.Findings, func(f result.Finding) bool { return f.Severity.Decisive() })
	if o.ExitCode && decisive {
		err = VerdictError(res)
	}
	entry := pipe.AuditEntry(e, "report", run, err)
	entry.Output = record.Digest(hash)
	return errors.Join(err, e.Store.Append(entry))
}

// newsOf returns res with only the findings that a nightly job should tell of. The verdict stays that of all.
func newsOf(res *result.Result) *result.Result {
	news := *res
	news.Findings = slices.DeleteFunc(slices.Clone(res.Findings), func(f result.Finding) bool { return !f.IsNews() })
	return &news
}

// ReportFormats lists the values of --format.
func ReportFormats() []string {
	return append(slices.Sorted(maps.Keys(report.Views)), report.FormatHTML)
}

// writeView writes res to w, which leads to out, in the colours that out wants. format is a key of report.Views.
func writeView(out *pipe.Writer, w io.Writer, format string, res *result.Result) error {
	view := report.Views[format]
	switch format {
	case report.FormatText:
		return out.Styled(w, func(w io.Writer) error { return view(w, res) })
	case report.FormatJSON:
		w = out.JSON(w)
	}
	return view(w, res)
}

func unknownFormat(format string) error {
	return fault.Usagef("no format is called %q", format).WithHint("Use one of %s", strings.Join(ReportFormats(), ", "))
}
