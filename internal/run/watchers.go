package run

import (
	"context"
	"errors"
	"slices"
	"sync"

	"pure.example/pure/internal/pipe"
)

// watcher checks something that must hold for the whole of a test.
type watcher interface {
	// Before may keep the load from starting. The bench is isolated by then.
	Before(context.Context) error
	// During runs beside the load until its context ends. An error stops the load.
	During(context.Context) error
	// After gives the verdict, before the bench is restored. It is called whenever Before was, with
	// the error of its own Before or During, if any. Its context has ended if the user interrupted.
	After(ctx context.Context, own error) error
}

// watcherTable lists what a run watches. Each function is called after the gates and before the bench
// is touched, so it may refuse the run. It returns nil where it has nothing to watch.
var watcherTable = []func(*test) (watcher, error){
	newIsolationWatcher,
	newDecryptWatcher,
}

// supervise runs the load between the watchers' checks. A watcher's verdict replaces the error of
// a load that it has stopped.
func supervise(ctx context.Context, watching []watcher, load func(context.Context) error) error {
	errs := make([]error, len(watching))
	failed := func(err error) bool { return err != nil }
	for i, w := range watching {
		errs[i] = w.Before(ctx)
		if errs[i] != nil {
			watching = watching[:i+1]
			break
		}
	}
	var loadErr error
	if !slices.ContainsFunc(errs, failed) && ctx.Err() == nil {
		running, stop := context.WithCancel(ctx)
		var group sync.WaitGroup
		for i, w := range watching {
			group.Go(func() {
				errs[i] = w.During(running)
				if errs[i] != nil {
					stop()
				}
			})
		}
		loadErr = load(running)
		if running.Err() != nil {
			loadErr = nil
		}
		stop()
		group.Wait()
	}
	if ctx.Err() != nil {
		loadErr = pipe.ErrStopped
	}
	for i, w := range watching {
		errs[i] = w.After(ctx, errs[i])
	}
	if ctx.Err() != nil && !slices.ContainsFunc(errs, failed) { // the last checks were cut short
		loadErr = pipe.ErrStopped
	}
	return errors.Join(append(errs, loadErr)...)
}
