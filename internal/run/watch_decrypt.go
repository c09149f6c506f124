package run

import (
	"context"

	"pure.example/pure/internal/env"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/watch"
)

// decryptWatcher stops a test whose hosts change their decrypt mode.
type decryptWatcher struct{ *test }

func newDecryptWatcher(t *test) (watcher, error) {
	return decryptWatcher{t}, record.Each(t.usable(), func(r *record.Record) error {
		t.decrypt.Add(r)
		return nil
	})
}

// newDecryptTest takes its samples the way the engine connects. An engine cannot bind to an interface, so
// without a proxy the samples do not either.
func newDecryptTest(e *env.Env, expect string) (*watch.Test, error) {
	path := e.Config.DUT
	if !path.Proxied() {
		path.Interface = ""
	}
	p, err := e.NewProber(path, expect, false)
	if err != nil {
		return nil, err
	}
	return p.NewTest(), nil
}

// Before leaves out the hosts that the isolation did not find clear, as the engines do.
func (w decryptWatcher) Before(ctx context.Context) error {
	armed := map[string]bool{}
	w.decrypt.Isolated = w.Isolation != nil
	if w.decrypt.Isolated {
		for _, target := range w.Isolation.Local.Hosts {
			armed[target.Host] = true
		}
	}
	return w.decrypt.Before(ctx, func(host string) bool { return armed[host] || w.Isolation == nil })
}

func (w decryptWatcher) During(ctx context.Context) error { return w.decrypt.During(ctx) }

func (w decryptWatcher) After(ctx context.Context, own error) error {
	if own != nil {
		return own
	}
	return w.decrypt.After(ctx)
}
