package results

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/go-json-experiment/json"

	"pure.example/pure/internal/env"
	"pure.example/pure/internal/pipe"
	"pure.example/pure/internal/store"
	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/plan"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/report"
	"pure.example/pure/pkg/result"
	"pure.example/pure/pkg/summary"
)

// gatherer reads the input of report into a page.
type gatherer struct {
	env  *env.Env
	run  *record.Run
	page *report.Page
	rows bool // the page itself is written, and needs a row for each URL

	sum     *summary.Builder
	base    *baseRun
	records int
	plans   []record.Plan
	results []*result.Result
}

// gather reads files, and compares their records with the run that before names, if it names one.
func (g *gatherer) gather(ctx context.Context, files []string, before string) error {
	g.sum = NewSummary(g.env)
	g.base = &baseRun{env: g.env, name: before, run: g.env.NewRun(), take: g.page.AddChange}
	defer g.base.close()
	if err := g.read(ctx, files); err != nil {
		return err
	}
	if err := g.conclude(); err != nil {
		return err
	}
	told := g.base.run.Report()
	for _, in := range told.Inputs {
		g.run.AddInput(in)
	}
	for _, flag := range told.Flags {
		g.run.Flag(flag)
	}
	if !g.rows {
		return nil
	}
	return addAudit(g.env, g.page)
}

func (g *gatherer) read(ctx context.Context, files []string) error {
	take := func(r *record.Record) error { return g.takeRecord(ctx, r) }
	source := pipe.NewSource(g.env, g.run)
	source.TakeResult = g.takeResult
	err := record.Each(source.Records(ctx, files), take)
	if err == nil && len(g.plans) > 0 {
		err = readChecks(g.env, g.sum, take)
	}
	if err == nil {
		g.page.Comparison, err = g.base.finish()
	}
	return err
}

func (g *gatherer) takeRecord(ctx context.Context, r *record.Record) error {
	g.records++
	if r.Plan != nil && !slices.ContainsFunc(g.plans, func(p record.Plan) bool { return p.ID == r.Plan.ID }) {
		g.plans = append(g.plans, *r.Plan)
	}
	err := g.sum.Add(r)
	if err == nil && g.rows {
		err = g.page.Add(r)
	}
	if err == nil {
		err = g.base.add(ctx, r)
	}
	return err
}

func (g *gatherer) takeResult(r io.Reader) error {
	res, test, err := report.ReadResult(r)
	if err != nil {
		return err
	}
	g.results, g.page.Test = append(g.results, res), cmp.Or(g.page.Test, test)
	return pipe.CheckScope(cmp.Or(res.Subject.Scope, g.run.Scope), g.run.Scope)
}

// conclude joins all that was read into the page's result, and places that in the history.
func (g *gatherer) conclude() error {
	page, others, told := g.page, g.results, g.run.Report()
	page.Result = g.sum.Result(told.Flags)
	if g.records == 0 && len(others) > 0 {
		page.Result, others = others[0], others[1:]
	}
	for _, section := range g.plans {
		if err := addPlan(page, section); err != nil {
			return err
		}
	}
	for _, res := range others {
		page.Result.Merge(res)
	}
	// The history is read after the input, since the stages that wrote the input add to it until then.
	history, err := readHistory(g.env)
	if err != nil {
		return err
	}
	if c := page.Comparison; c != nil {
		page.Result.Changes = c.Section()
		page.Result.Changes.Before, err = g.base.storedSubject(history)
		if err != nil {
			return err
		}
		page.Result.Conclude(c.Findings(g.env.Config.MinCoverage)...)
	}
	page.History, err = placeInHistory(g.env, history, page.Result, g.sum.Checks(), told.Inputs)
	return err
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
	text, err := os.ReadFile(filepath.Join(folder.Dir, record.FileResult))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	var test record.TestResult
	if err := json.Unmarshal(text, &test); err != nil {
		return fault.Errorf("the %s in %s is damaged", record.FileResult, folder.Dir).
			WithHint("Remove it, or run the test again")
	}
	if test.Plan == folder.ID {
		page.Test = cmp.Or(page.Test, &test)
		test.AddTo(page.Result)
	}
	return nil
}
