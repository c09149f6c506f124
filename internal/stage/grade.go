package stage

import (
	"context"

	"pure.example/pure/internal/env"
	"pure.example/pure/internal/grading"
)

// Grade grades the firewall against a pure origin.
func Grade(ctx context.Context, e *env.Env, o grading.Options) error {
	return grading.Grade(ctx, e, o, pvpOptions(e.Config).Timeout)
}
