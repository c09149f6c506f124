// Package results joins records, plans and the store into a result, for report, diff and run.
package results

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"pure.example/pure/internal/env"
	"pure.example/pure/internal/pipe"
	"pure.example/pure/internal/store"
	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/plan"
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

// Report writes one view of the result of the records, plans and result files in files.
func Report(ctx context.Context, e *env.Env, files []string, o ReportOptions) error {
	format := cmp.Or(strings.ToLower(o.Format), report.FormatHTML)
	view := report.Views[format]
	if view == nil && format != report.FormatHTML {
		return unknownFormat(o.Format)
	}
	switch {
	case o.NoURLs && view != nil:
		return fault.Usagef("--no-urls is for the HTML page").WithHint("Leave out --format")
	case o.OnlyNew && format != "text" && format != "markdown":
		return fault.Usagef("--only-new needs --format text or markdown").
			WithHint("In JSON, each finding has the keys new and first_seen")
	}
	to := env.Output{Save: o.Out}
	if o.Out == "-" {
		to.Save = ""
	} else if o.Out == "" && view == nil {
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
	err = gatherReport(ctx, e, run, page, files, o.Before, view == nil)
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
		case view == nil:
			return page.Write(w)
		case o.OnlyNew && len(res.Findings) == 0: // cron then sends no mail
			return nil
		case format == "text":
			return out.Styled(w, func(w io.Writer) error { return view(w, res) })
		case format == report.FormatJSON:
			w = out.JSON(w)
		}
		return view(w, res)
	})
	if err == nil && format == report.FormatPrometheus && out.Save != "" {
		err = platform.MakeReadable(out.Save) // node_exporter runs as another user, and the file names no site
	}
	if err != nil {
		return pipe.Failed(e, "report", run, err)
	}
	if out.Save != "" {
		e.Sayf("report: %s: %s\nit is in %s", strings.ToUpper(string(res.Verdict)), res.Headline, out.Save)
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

// gatherReport reads the input into page. Only a page needs a row for each URL.
func gatherReport(
	ctx context.Context, e *env.Env, run *record.Run, page *report.Page, files []string, before string, rows bool,
) (err error) {
	sum, records := NewSummary(e), 0
	base := &baseRun{env: e, name: before, run: e.NewRun(), take: page.AddChange}
	defer base.close()
	var plans []record.Plan
	take := func(r *record.Record) error {
		records++
		if r.Plan != nil && !slices.ContainsFunc(plans, func(p record.Plan) bool { return p.ID == r.Plan.ID }) {
			plans = append(plans, *r.Plan)
		}
		err := sum.Add(r)
		if err == nil && rows {
			err = page.Add(r)
		}
		if err == nil {
			err = base.add(ctx, r)
		}
		return err
	}
	var results []*result.Result
	source := pipe.NewSource(e, run)
	source.TakeResult = func(r io.Reader) error {
		res, test, err := report.ReadResult(r)
		if err != nil {
			return err
		}
		results, page.Test = append(results, res), cmp.Or(page.Test, test)
		return pipe.CheckScope(cmp.Or(res.Subject.Scope, run.Scope), run.Scope)
	}
	err = record.Each(source.Records(ctx, files), take)
	if err == nil && len(plans) > 0 {
		err = readChecks(e, sum, take)
	}
	if err == nil {
		page.Comparison, err = base.finish()
	}
	if err != nil {
		return err
	}
	page.Result = sum.Result(run.Report().Flags)
	if records == 0 {
		page.Result, results = results[0], results[1:]
	}
	for _, section := range plans {
		if err := addPlan(page, section); err != nil {
			return err
		}
	}
	for _, res := range results {
		page.Result.Merge(res)
	}
	if c := page.Comparison; c != nil {
		page.Result.Changes = c.Section()
		page.Result.Changes.Before = base.subject
		page.Result.Conclude(c.Findings(e.Config.MinCoverage)...)
	}
	page.History, err = placeInHistory(e, page.Result, sum.Checks(), run.Report().Inputs)
	if err != nil {
		return err
	}
	for _, in := range base.run.Report().Inputs {
		run.AddInput(in)
	}
	for _, flag := range base.run.Report().Flags {
		run.Flag(flag)
	}
	if !rows {
		return nil
	}
	return addAudit(e, page)
}

// addAudit adds the audit trail's head, and what anonymity withheld, which is in no record.
func addAudit(e *env.Env, page *report.Page) error {
	var last store.Entry
	for entry, err := range e.Store.Entries() {
		if err != nil {
			return err
		}
		last = entry
		if entry.Scope == e.Config.Scope && entry.Event == record.StageDiscover {
			page.AddDiscovery(entry.Output, entry.Counts)
		}
	}
	if last.Seq > 0 {
		page.AuditHead = fmt.Sprintf("entry %d, %s", last.Seq, last.Hash)
	}
	return nil
}

// addPlan adds a plan's manifest and last run to the page, if its folder still holds it.
func addPlan(page *report.Page, section record.Plan) error {
	if section.Dir == "" || !plan.IsFolder(section.Dir) {
		return nil
	}
	folder, err := plan.Open(section.Dir)
	if err != nil || folder.ID != section.ID {
		return err
	}
	if err := folder.Verify(); err != nil {
		return err
	}
	page.Plan = cmp.Or(page.Plan, &folder.Manifest)
	addPlanSubject(&page.Result.Subject, &folder.Manifest)
	var test record.TestResult
	switch text, err := os.ReadFile(filepath.Join(folder.Dir, record.FileResult)); {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return err
	case json.Unmarshal(text, &test) != nil:
		return fault.Errorf("the %s in %s is damaged", record.FileResult, folder.Dir).
			WithHint("Remove it, or run the test again")
	case test.Plan == folder.ID:
		page.Test = cmp.Or(page.Test, &test)
		test.AddTo(page.Result)
	}
	return nil
}
