package bench

import (
	"context"

	"pure.example/pure/internal/env"
	"pure.example/pure/pkg/record"
	"pure.example/pure/pkg/watch"
)

// decryptWatcher stops a test whose hosts change their decrypt mode.
type decryptWatcher struct{ *test }

func newDecryptWatcher(_ *env.Env, t *test) (watcher, error) {
	return decryptWatcher{t}, record.Each(t.usable(), func(r *record.Record) error {
		t.decrypt.Add(r)
		return nil
	})
}

// newDecryptTest samples as the engine connects: to an inline firewall, that is bound to no interface.
func newDecryptTest(e *env.Env, expect string) (*watch.Test, error) {
	path := e.Config.DUT
	if path.Proxy == "" {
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
	if w.decrypt.Isolated = w.isolation != nil; w.decrypt.Isolated {
		for _, target := range w.isolation.Local.Hosts {
			armed[target.Host] = true
		}
	}
	return w.decrypt.Before(ctx, func(host string) bool { return armed[host] || w.isolation == nil })
}

func (w decryptWatcher) During(ctx context.Context) error { return w.decrypt.During(ctx) }

func (w decryptWatcher) After(ctx context.Context, own error) error {
	if own != nil {
		return own
	}
	return w.decrypt.After(ctx)
}
