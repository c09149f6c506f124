package app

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

	"pure.example/pure/internal/store"
	"pure.example/pure/pkg/diff"
	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/plan"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/report"
	"pure.example/pure/pkg/result"
)

// ReportOptions holds the flags of report that are no settings.
type ReportOptions struct {
	Before, Out, Format string
	ExitCode            bool
}

// Report writes one view of the result of the records, plans and result files in files.
func (a *App) Report(ctx context.Context, files []string, o ReportOptions) error {
	format := cmp.Or(strings.ToLower(o.Format), report.FormatHTML)
	view := report.Views[format]
	if view == nil && format != report.FormatHTML {
		return fault.Usagef("no format is called %q", o.Format).
			WithHint("Use one of %s", strings.Join(ReportFormats(), ", "))
	}
	out := &output{Output: Output{Save: o.Out}, app: a}
	if o.Out == "-" {
		out.Save = ""
	} else if o.Out == "" && view == nil {
		out.Save = record.FileReport
	}
	err := a.Store.Ready()
	if err == nil && out.Save != "" {
		err = canReplace(out.Save)
	}
	if err != nil {
		return err
	}
	run := a.newRun()
	page, err := a.gatherReport(ctx, run, files, o.Before, view == nil)
	if err != nil {
		return a.failed(job{name: "report"}, run, orInterrupted(ctx, err))
	}
	res, hash := page.Result, sha256.New()
	err = out.to(func(w io.Writer) error {
		if view == nil {
			return page.Write(io.MultiWriter(w, hash))
		}
		return view(io.MultiWriter(w, hash), res)
	})
	if err != nil {
		return err
	}
	if out.Save != "" {
		a.sayf("report: %s: %s\nit is in %s", strings.ToUpper(string(res.Verdict)), res.Headline, out.Save)
	}
	if o.ExitCode && res.Verdict != result.Pass {
		err = fault.Unexpectedf("the verdict is %s: %s", res.Verdict, res.Headline).
			WithHint("The report's findings say what to do")
	}
	e := a.stageEntry(job{name: "report"}, run, err)
	e.Output = record.Digest(hash)
	return errors.Join(err, a.Store.Append(e))
}

// ReportFormats lists the values of --format.
func ReportFormats() []string {
	return append(slices.Sorted(maps.Keys(report.Views)), report.FormatHTML)
}

// gatherReport reads the input. Only a page needs a row for each URL.
func (a *App) gatherReport(
	ctx context.Context, run *record.Run, files []string, before string, rows bool,
) (page *report.Page, err error) {
	page = report.New(run.Now)
	sum, records := a.newSummary(), 0
	earlier := a.newRun() // its flags say nothing of the report's own input
	var differ *diff.Differ
	if before != "" {
		if differ, err = a.newDiffer(ctx, earlier, before); err != nil {
			return nil, err
		}
		defer differ.Close()
	}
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
		if err == nil && differ != nil {
			err = differ.Add(r)
		}
		return err
	}
	var results []*result.Result
	source := a.newSource(run)
	source.takeResult = func(r io.Reader) error {
		res, test, err := report.ReadResult(r)
		if err != nil {
			return err
		}
		results, page.Test = append(results, res), cmp.Or(page.Test, test)
		return checkScope(cmp.Or(res.Subject.Scope, run.Scope), run.Scope)
	}
	err = record.Each(source.records(ctx, files), take)
	if err == nil && len(plans) > 0 {
		err = a.readChecks(sum, take)
	}
	if err == nil && differ != nil {
		page.Comparison, err = differ.Finish()
	}
	if err != nil {
		return nil, err
	}
	page.Result = sum.Result(run.Report().Flags)
	if records == 0 {
		page.Result, results = results[0], results[1:]
	}
	for _, section := range plans {
		if err := addPlan(page, section); err != nil {
			return nil, err
		}
	}
	for _, res := range results {
		page.Result.Merge(res)
	}
	if c := page.Comparison; c != nil {
		page.Result.Changes = c.Section()
		page.Result.Conclude(c.Findings(a.Config.MinCoverage)...)
	}
	for _, in := range earlier.Report().Inputs {
		run.AddInput(in)
	}
	for _, flag := range earlier.Report().Flags {
		run.Flag(flag)
	}
	if !rows {
		return page, nil
	}
	return page, a.addAudit(page)
}

// addAudit adds the audit trail's head, and what anonymity withheld, which is in no record.
func (a *App) addAudit(page *report.Page) error {
	var last store.Entry
	for e, err := range a.Store.Entries() {
		if err != nil {
			return err
		}
		last = e
		if e.Scope == a.Config.Scope && e.Event == record.StageDiscover {
			page.AddDiscovery(e.Output, e.Counts)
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
