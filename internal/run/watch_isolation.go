package run

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"pure.example/pure/internal/config"
	"pure.example/pure/internal/pipe"
	"pure.example/pure/pkg/fault"
	"pure.example/pure/pkg/piepa"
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
	if len(w.Isolation.Armed) > 0 {
		limit = max(expiry(w.Isolation.Armed, w.command).Sub(w.env.Now()), time.Nanosecond)
	}
	if limit > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, limit, errExpired)
		defer cancel()
	}
	err := w.Isolation.Watch(ctx)
	if err != nil || !errors.Is(context.Cause(ctx), errExpired) {
		return err
	}
	return errExpired
}

// expiry returns when the plans that a command runs stop being armed. Those are the plans whose
// folders it names or, if it names none, all.
func expiry(armed []piepa.Armed, command []string) time.Time {
	words := strings.Fields(strings.Join(command, " ")) // a shell's line is one argument
	named := slices.DeleteFunc(slices.Clone(armed), func(a piepa.Armed) bool {
		return !slices.ContainsFunc(slices.Concat(command, words), func(word string) bool {
			path, err := filepath.Abs(word)
			return err == nil && (path == a.Dir || filepath.Dir(path) == a.Dir && strings.Contains(word, "/"))
		})
	})
	if len(named) == 0 {
		named = armed
	}
	return slices.MinFunc(named, func(a, b piepa.Armed) int { return a.Expires.Compare(b.Expires) }).Expires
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
