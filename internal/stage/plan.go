package stage

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"pure.example/pure/internal/bench"
	"pure.example/pure/internal/config"
	"pure.example/pure/internal/env"
	"pure.example/pure/internal/pipe"
	"pure.example/pure/internal/store"
	"pure.example/pure/internal/term"
	"pure.example/pure/pkg/engine"
	"pure.example/pure/pkg/fetch"
	"pure.example/pure/pkg/plan"
	"pure.example/pure/pkg/record"
)

// Plan makes a plan of the records in files, stores it, and writes it into dir. It arms a
// plan whose records have just come through `piepa apply`.
func Plan(ctx context.Context, e *env.Env, files []string, dir string) error {
	c := e.Config
	if err := c.Plan.Check(); err != nil {
		return err
	}
	absolute, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	archive, err := record.NewSpool()
	if err != nil {
		return err
	}
	defer archive.Close()
	b := &plan.Builder{
		Options: c.Plan, Production: c.Mode == config.ModeProduction, Rules: e.Rules, Policy: c.Policy,
		Scripts: engine.Scripts(c.Plan.Runners), Dir: absolute, Archive: archive,
		Manifest: plan.Manifest{Mode: c.Mode, TestID: c.TestID, Labels: c.LabelMap(), UserAgent: fetch.UserAgent},
		Settings: c.Values("plan", "persona_prefixes", "allow_nets", "allow_replay", "internal_suffixes", "expect"),
	}
	defer b.Close()
	pipe.LimitMemory()
	var arming bench.Arming
	defer func() {
		if arming.Isolation != nil {
			arming.Isolation.Close()
		}
	}()
	return pipe.Run(ctx, e, pipe.Job{
		Name: record.StagePlan, Files: files, Screen: pipe.Screened,
		Stage: func(ctx context.Context, in record.Stream, run *record.Run) record.Stream {
			return record.Then(arming.Watch(b.Stage(ctx, in, run)), func() (err error) {
				run.Notef("plan %s is in %s", term.ShortID(b.Manifest.ID), dir)
				err = plan.CanWrite(dir, b.Scripts)
				if err == nil {
					arming.Isolation, err = bench.Resume(ctx, e, &b.Manifest, run)
				}
				return err
			})
		},
		Items: func(step record.Step) []store.Item { return []store.Item{planItem(&b.Manifest, step, archive)} },
		Stored: func(entry *store.Entry) error {
			content, err := archive.Open()
			if err != nil {
				return err
			}
			err = plan.Write(dir, content, receipt(b.Manifest.ID, entry))
			if err != nil {
				return errors.Join(err,
					fmt.Errorf("the plan is stored: pure plan export %s --out DIR", term.ShortID(b.Manifest.ID)))
			}
			if arming.Isolation == nil {
				return nil
			}
			return bench.Arm(ctx, e, arming.Isolation, absolute, b.Manifest.ID, arming.Hosts)
		},
	})
}

// planItem describes a plan to the store, with the snapshots that pruning must keep for it.
func planItem(m *plan.Manifest, own record.Step, archive *record.Spool) store.Item {
	snap := store.Snapshot{Step: m.Step(), Kind: store.KindPlan, Needs: []string{own.Snapshot}}
	snap.At = own.At
	for _, step := range m.Provenance.Steps {
		snap.Needs = append(snap.Needs, step.Snapshot)
	}
	return store.Item{Snapshot: snap, Content: archive}
}
