package app

import (
	"cmp"
	"context"
	"fmt"

	"pure.example/pure/internal/store"
	"pure.example/pure/pkg/browser"
	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/input"
	"pure.example/pure/pkg/pvi"
	"pure.example/pure/pkg/record"
)

// PVI takes the baseline of the records in files. forceFile, if set, lists URLs to keep in
// spite of a bot defence or a login wall.
func (a *App) PVI(ctx context.Context, files []string, forceFile string) error {
	client, err := a.newClient(a.Config.Egress, a.Config.PVI.Timeout, true)
	if err != nil {
		return err
	}
	defer client.Close()
	visible, err := a.readKeys(ctx, forceFile)
	if err != nil {
		return fault.Usagef("--force-visible: %w", err)
	}
	tools := pvi.Tools{Client: client, Visible: visible}
	if tools.Browser, err = browser.New(a.Config.Browser, client.Path); err != nil {
		return err
	}
	defer tools.Browser.Close()
	if a.Config.PVI.MaxAge > 0 {
		if tools.Earlier, err = pvi.NewEarlier(); err != nil {
			return err
		}
		defer tools.Earlier.Close()
		if err := a.loadBaselines(ctx, tools.Earlier); err != nil {
			return err
		}
	}
	stage, err := pvi.New(a.Config.PVI, tools)
	if err != nil {
		return err
	}
	return a.Pipe(ctx, record.StagePVI, files, a.learning(client, stage))
}

// loadBaselines reads the scope's recent snapshots of pvi, interrupted ones too.
func (a *App) loadBaselines(ctx context.Context, earlier *pvi.Earlier) error {
	snaps, err := a.Store.List(a.Config.Scope, store.KindRecords)
	if err != nil {
		return err
	}
	for _, snap := range snaps {
		if snap.Stage != record.StagePVI || a.now().Sub(snap.At) > a.Config.PVI.MaxAge {
			continue
		}
		if err := a.readSnapshot(snap, func(r *record.Record) error { return cmp.Or(ctx.Err(), earlier.Add(r)) }); err != nil {
			return err
		}
	}
	return nil
}

// readKeys returns the keys of the URLs or records in a file.
func (a *App) readKeys(ctx context.Context, file string) (map[string]bool, error) {
	keys := map[string]bool{}
	if file == "" {
		return keys, nil
	}
	return keys, input.Each([]string{file}, a.Stdin, func(f *input.File) error {
		for r, err := range record.Read(ctx, input.Text(f), a.now()) {
			if err != nil {
				return fmt.Errorf("%s: %w", f.Name, err)
			}
			keys[r.Key] = true
		}
		return nil
	})
}
