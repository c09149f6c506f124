package app

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/go-json-experiment/json"

	"pure.example/pure/internal/store"
	"pure.example/pure/pkg/plan"
	"pure.example/pure/pkg/pvp"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/report"
)

// Report writes the records in files as one HTML page. With before, the page is a comparison.
func (a *App) Report(ctx context.Context, files []string, before, out string) error {
	if err := errors.Join(canReplace(out), a.Store.Ready()); err != nil {
		return err
	}
	run := a.newRun()
	page, err := a.gatherReport(ctx, run, files, before)
	if err != nil {
		return a.failed(job{name: "report"}, run, orInterrupted(ctx, err))
	}
	hash := sha256.New()
	if err := replaceFile(out, func(w io.Writer) error { return page.Write(io.MultiWriter(w, hash)) }); err != nil {
		return err
	}
	e := a.stageEntry(job{name: "report"}, run, nil)
	e.Output = record.Digest(hash)
	a.sayf("report: %s\nit is in %s", page.Verdict().Headline, out)
	return a.Store.Append(e)
}

func (a *App) gatherReport(ctx context.Context, run *record.Run, files []string, before string) (page *report.Page, err error) {
	c := a.Config
	page = report.New(c.Scope, c.TestID, c.LabelMap(), run.Now)
	take := page.Add
	earlier := a.newRun() // its flags say nothing of the page's own input
	var differ *pvp.Differ
	if before != "" {
		if differ, err = a.newDiffer(ctx, earlier, before); err != nil {
			return nil, err
		}
		defer differ.Close()
		take = func(r *record.Record) error { return errors.Join(page.Add(r), differ.Add(r)) }
	}
	var planned *record.Plan
	err = record.Each(a.newSource(run).records(ctx, files), func(r *record.Record) error {
		if planned == nil && r.Plan != nil && r.Plan.Dir != "" {
			planned = r.Plan
		}
		return take(r)
	})
	if err == nil && planned != nil && plan.IsFolder(planned.Dir) {
		if err = addPlan(page, planned); err == nil && page.Plan != nil {
			err = a.readChecks(page.Plan, take)
		}
	}
	if err == nil && differ != nil {
		page.Comparison, err = differ.Finish()
	}
	if err != nil {
		return nil, err
	}
	page.Flags = run.Report().Flags
	for _, in := range earlier.Report().Inputs {
		run.AddInput(in)
	}
	for _, flag := range earlier.Report().Flags {
		run.Flag(flag)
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
		if last = e; e.Scope == page.Scope && e.Event == record.StageDiscover {
			page.AddDiscovery(e.Output, e.Counts)
		}
	}
	if last.Seq > 0 {
		page.AuditHead = fmt.Sprintf("entry %d, %s", last.Seq, last.Hash)
	}
	return nil
}

// addPlan adds a plan's manifest and last result to the page, if its folder still holds it.
func addPlan(page *report.Page, section *record.Plan) error {
	folder, err := plan.Open(section.Dir)
	if err != nil || folder.ID != section.ID {
		return err
	}
	if err := folder.Verify(); err != nil {
		return err
	}
	page.Plan = &folder.Manifest
	var result record.TestResult
	switch text, err := os.ReadFile(filepath.Join(folder.Dir, record.FileResult)); {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return err
	case json.Unmarshal(text, &result) != nil:
		return fmt.Errorf("the %s in %s is damaged\nRemove it, or run the test again", record.FileResult, folder.Dir)
	case result.Plan == folder.ID:
		page.Result = &result
	}
	return nil
}

// readChecks gives the runs of pvp behind a plan, where the store has them: a plan holds only what worked.
func (a *App) readChecks(m *plan.Manifest, take func(*record.Record) error) error {
	for _, step := range slices.Backward(m.Provenance.Steps) {
		if step.Stage != record.StagePVP {
			continue
		}
		if found, err := a.readStored(step.Snapshot, take); err != nil || found && step.Shard == nil { // an earlier run has been replaced
			return err
		}
	}
	return nil
}
