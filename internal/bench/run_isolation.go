package bench

import (
	"context"
	"errors"
	"time"

	"pure.example/pure/internal/config"
	"pure.example/pure/internal/env"
	"pure.example/pure/internal/pipe"
	"pure.example/pure/pkg/fault"
)

// isolationWatcher stops a test whose isolation breaks or expires.
type isolationWatcher struct {
	*test
	env *env.Env
}

func newIsolationWatcher(e *env.Env, t *test) (watcher, error) {
	if e.Config.Mode == config.ModeLab {
		return nil, nil
	}
	return isolationWatcher{t, e}, nil
}

// Before has nothing to add: apply has just read everything back.
func (w isolationWatcher) Before(context.Context) error { return nil }

func (w isolationWatcher) During(ctx context.Context) error {
	errExpired := fault.Unexpectedf("the isolation has expired").WithHint("Give a longer --for")
	limit := time.Duration(w.isolation.For) * time.Second
	for _, armed := range w.isolation.Armed {
		limit = max(armed.Expires.Sub(w.env.Now()), time.Nanosecond)
	}
	if limit > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, limit, errExpired)
		defer cancel()
	}
	if err := w.isolation.Watch(ctx); err != nil || !errors.Is(context.Cause(ctx), errExpired) {
		return err
	}
	return errExpired
}

func (w isolationWatcher) After(ctx context.Context, own error) error {
	if own == nil && ctx.Err() == nil {
		if own = w.isolation.Check(ctx, false); ctx.Err() != nil {
			return pipe.ErrStopped
		}
	}
	if own != nil {
		w.isolation.NoteBroken(own)
	}
	return own
}
