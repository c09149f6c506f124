package stage

import (
	"context"

	"pure.example/pure/internal/env"
	"pure.example/pure/internal/loadtest"
)

// Capacity finds the firewall's limit against a pure origin.
func Capacity(ctx context.Context, e *env.Env, o loadtest.Options) error {
	return loadtest.Capacity(ctx, e, o, pvpOptions(e.Config).Timeout)
}
