// Package stage sets up the work of each command from the config.
package stage

import (
	"cmp"
	"context"
	"fmt"

	"pure.example/pure/internal/env"
	"pure.example/pure/internal/pipe"
	"pure.example/pure/internal/store"
	"pure.example/pure/pkg/browser"
	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/input"
	"pure.example/pure/pkg/pvi"
	"pure.example/pure/pkg/record"
)

// PVI takes the baseline of the records in files. forceFile, if set, lists URLs to keep in
// spite of a bot defence or a login wall.
func PVI(ctx context.Context, e *env.Env, files []string, forceFile string) error {
	client, err := e.NewClient(e.Config.Egress, e.Config.PVI.Timeout, true)
	if err != nil {
		return err
	}
	defer client.Close()
	visible, err := readKeys(ctx, e, forceFile)
	if err != nil {
		return fault.Usagef("--force-visible: %w", err)
	}
	tools := pvi.Tools{Client: client, Visible: visible}
	if tools.Browser, err = browser.New(e.Config.Browser, client.Path); err != nil {
		return err
	}
	defer tools.Browser.Close()
	if e.Config.PVI.MaxAge > 0 {
		if tools.Earlier, err = pvi.NewEarlier(); err != nil {
			return err
		}
		defer tools.Earlier.Close()
		if err := loadBaselines(ctx, e, tools.Earlier); err != nil {
			return err
		}
	}
	stage, err := pvi.New(e.Config.PVI, tools)
	if err != nil {
		return err
	}
	return pipe.Run(ctx, e, pipe.Job{Name: record.StagePVI, Files: files, Stage: pipe.Learning(e, client, stage)})
}

// loadBaselines reads the scope's recent snapshots of pvi, interrupted ones too.
func loadBaselines(ctx context.Context, e *env.Env, earlier *pvi.Earlier) error {
	snaps, err := e.Store.List(e.Config.Scope, store.KindRecords)
	if err != nil {
		return err
	}
	for _, snap := range snaps {
		if snap.Stage != record.StagePVI || e.Now().Sub(snap.At) > e.Config.PVI.MaxAge {
			continue
		}
		if err := e.ReadSnapshot(snap, func(r *record.Record) error { return cmp.Or(ctx.Err(), earlier.Add(r)) }); err != nil {
			return err
		}
	}
	return nil
}

// readKeys returns the keys of the URLs or records in a file.
func readKeys(ctx context.Context, e *env.Env, file string) (map[string]bool, error) {
	keys := map[string]bool{}
	if file == "" {
		return keys, nil
	}
	return keys, input.Each([]string{file}, e.Stdin, func(f *input.File) error {
		for r, err := range record.Read(ctx, input.Text(f), e.Now()) {
			if err != nil {
				return fmt.Errorf("%s: %w", f.Name, err)
			}
			keys[r.Key] = true
		}
		return nil
	})
}
