package discover

import (
	"context"
	"errors"
	"iter"
	"maps"
	"slices"
	"time"

	"pure.example/pure/internal/env"
	"pure.example/pure/internal/pipe"
	"pure.example/pure/pkg/sources/api"
)

// TryServers asks each API that the config sets up for one second of events, and fetches each list
// whose server the config sets. It stores nothing, and yields each one's config key and error.
func TryServers(ctx context.Context, e *env.Env) iter.Seq2[string, error] {
	tries := map[string]func(context.Context, *api.Client) error{}
	for name, events := range eventAPIs {
		tries["api."+name] = func(ctx context.Context, client *api.Client) error {
			now := e.Now()
			err := events(client, ctx, api.Window{From: now.Add(-time.Second), To: now}, firstEventOnly{})
			if errors.Is(err, pipe.ErrEnough) {
				return nil
			}
			return err
		}
	}
	for name, list := range curated {
		tries[list.key] = func(ctx context.Context, client *api.Client) error {
			_, err := downloadList(ctx, client, name, "")
			return err
		}
	}
	try := func(key string) error {
		ctx, cancel := context.WithTimeout(ctx, e.Config.Piepa.Timeout)
		defer cancel()
		client, err := api.New(e.Config.API, e.NewRun())
		if err != nil {
			return err
		}
		return tries[key](ctx, client)
	}
	return func(yield func(string, error) bool) {
		for _, key := range slices.Sorted(maps.Keys(tries)) {
			if e.Config.Sets(key) && !yield(key, try(key)) {
				return
			}
		}
	}
}

// firstEventOnly ends a download at its first event.
type firstEventOnly struct{}

func (firstEventOnly) Write([]byte) (int, error) { return 0, pipe.ErrEnough }
