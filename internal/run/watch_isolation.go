package run

import (
	"context"
	"errors"
	"time"

	"pure.example/pure/internal/config"
	"pure.example/pure/internal/pipe"
	"pure.example/pure/pkg/fault"
)

// isolationWatcher stops a test whose isolation breaks or expires.
type isolationWatcher struct{ *test }

func newIsolationWatcher(t *test) (watcher, error) {
	if t.env.Config.Mode == config.ModeLab {
		return nil, nil
	}
	return isolationWatcher{t}, nil
}

// Before checks nothing, since the isolation has just been verified.
func (w isolationWatcher) Before(context.Context) error { return nil }

func (w isolationWatcher) During(ctx context.Context) error {
	errExpired := fault.Unexpectedf("the isolation has expired").WithHint("Give a longer --for")
	limit := time.Duration(w.Isolation.For) * time.Second
	for _, armed := range w.Isolation.Armed {
		limit = max(armed.Expires.Sub(w.env.Now()), time.Nanosecond)
	}
	if limit > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, limit, errExpired)
		defer cancel()
	}
	if err := w.Isolation.Watch(ctx); err != nil || !errors.Is(context.Cause(ctx), errExpired) {
		return err
	}
	return errExpired
}

func (w isolationWatcher) After(ctx context.Context, own error) error {
	if own == nil && ctx.Err() == nil {
		own = w.Isolation.Check(ctx, false)
		if ctx.Err() != nil {
			return pipe.ErrStopped
		}
	}
	if own != nil {
		w.Isolation.NoteBroken(own)
	}
	return own
}
