package run

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"pure.example/pure/internal/pipe"
	"pure.example/pure/internal/results"
	"pure.example/pure/internal/store"
	"pure.example/pure/internal/term"
	"pure.example/pure/pkg/engine"
	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/plan"
	"pure.example/pure/pkg/platform"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/report"
	"pure.example/pure/pkg/verbose"
)

const (
	eventRunEnded = "run-ended"
	maxSummary    = 4 << 20
)

// summaryVariables tell k6 and the Playwright script where their summary goes.
var summaryVariables = []string{"K6_SUMMARY_EXPORT", "PURE_SUMMARY"}

// engineSummary returns what the engine wrote to file, if that is JSON. A user who has asked for
// the summary in the environment gets a copy.
func engineSummary(file string) (jsontext.Value, error) {
	text, err := os.ReadFile(file)
	if err != nil || len(text) == 0 {
		return nil, nil
	}
	for _, name := range summaryVariables {
		if wanted := os.Getenv(name); wanted != "" {
			err = errors.Join(err, platform.WriteFile(wanted, text))
		}
	}
	if len(text) > maxSummary || !jsontext.Value(text).IsValid() {
		text = nil
	}
	return text, err
}

// removeOldResults keeps an earlier verdict from being taken for this run's, should this run be killed.
func (t *test) removeOldResults() error {
	for _, folder := range t.Plans {
		if err := plan.RemoveResult(folder.Dir); err != nil {
			return err
		}
	}
	return nil
}

// conclude judges the test, stores and reports its result, and returns the error of the whole run.
func (t *test) conclude(ctx context.Context, res record.TestResult, loadErr, restoreErr error) error {
	summary, copyErr := engineSummary(t.summaryFile)
	t.load.Summary = engine.ParseSummary(summary)
	res.Engine, res.Expect = summary, t.decrypt.Expect
	res.Verdict, res.Reason, res.Timeline = t.decrypt.Result()
	err := errors.Join(t.reference.Conclude(&res, t.load, t.decrypt.Watch(), loadErr), restoreErr, copyErr)
	err = errors.Join(err, results.Complete(t.env, t.Records(), t.Plans, &res))
	res.Exit = fault.ExitCode(err)
	verbose.Log("test verdict", "verdict", res.Verdict, "exit", res.Exit)

	err = errors.Join(err, t.saveResult(res))
	t.writeReports(ctx)
	t.env.Sayf("run: the test is %s\n%s", res.Verdict, report.Brief(res.Result))
	return err
}

// saveResult puts a result into the store, the audit trail and each plan's folder. The command
// line is left out, since it may hold a secret.
func (t *test) saveResult(res record.TestResult) error {
	e := t.env
	entry := e.NewEntry(eventRunEnded)
	entry.Flags = t.decrypt.Client.Path.Flags()
	detail := struct {
		Isolation string          `json:"isolation"`
		Verdict   string          `json:"verdict"`
		Reason    string          `json:"reason,omitzero"`
		Expect    record.Mode     `json:"expect"`
		Timeline  []record.Sample `json:"timeline"`
	}{"", res.Verdict, res.Reason, res.Expect, res.Timeline}
	if t.Isolation != nil {
		detail.Isolation, entry.TestID = t.Isolation.ID, cmp.Or(t.Isolation.TestID, entry.TestID)
	}
	folders := t.Plans
	if len(folders) == 0 {
		folders = []*plan.Folder{{}} // records with no plan have a result too
	}
	var items []store.Item
	var storeErr, folderErr error
	entry.Detail, storeErr = json.Marshal(detail)
	for _, folder := range folders {
		res.Plan, entry.TestID = folder.ID, cmp.Or(entry.TestID, folder.TestID)
		text, err := json.Marshal(res, jsontext.WithIndent("  "))
		text = append(text, '\n')
		if err == nil && folder.Dir != "" {
			err = platform.WriteFile(filepath.Join(folder.Dir, record.FileResult), text)
		}
		folderErr = errors.Join(folderErr, err)
		item, err := resultItem(entry, res, text)
		storeErr = errors.Join(storeErr, err)
		if err == nil {
			defer item.Content.Close()
			items, entry.Output = append(items, item), item.Snapshot.Snapshot
		}
	}
	entry.Exit = cmp.Or(res.Exit, fault.ExitCode(folderErr))
	if err := errors.Join(storeErr, e.Store.Put(entry, items...)); err != nil {
		term.Say(e.Stderr, "run: warning: the audit trail is incomplete: %v", err)
	}
	return folderErr
}

// writeReports puts a report into each plan's folder. Its failure changes nothing about the test.
func (t *test) writeReports(ctx context.Context) {
	for _, folder := range t.Plans {
		o := results.ReportOptions{Out: filepath.Join(folder.Dir, record.FileReport)}
		if err := results.Report(context.WithoutCancel(ctx), t.env, []string{folder.Dir}, o); err != nil {
			term.Say(t.env.Stderr, "run: warning: no report was written: %v", err)
		}
	}
}

func resultItem(entry *store.Entry, res record.TestResult, text []byte) (store.Item, error) {
	spool, err := record.NewSpool()
	if err != nil {
		return store.Item{}, err
	}
	if _, err := spool.Write(text); err != nil {
		spool.Close()
		return store.Item{}, err
	}
	step := record.Step{Stage: stageRun, Snapshot: spool.Digest(), At: entry.At, Scope: entry.Scope, Exit: res.Exit}
	about := map[string]string{"plan": res.Plan, "verdict": res.Verdict, pipe.AboutLine: pipe.LineOf(res.Result)}
	return store.Item{Content: spool, Snapshot: store.Snapshot{Step: step, Kind: store.KindFile, About: about}}, nil
}
